//! A quorum is more than half of a view's voters, or exactly half with the oldest among them. Any two overlap.
//!
//! In an anchored cluster a quorum must also include a seed. So the cluster cannot outlive its seeds, and seeds that
//! belong to no cluster know that it is safe to found one.

use crate::Address;

/// What a quorum of one view takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Quorum<A> {
    pub(crate) voters: usize,
    oldest: Option<A>,
    /// The voters that are seeds, in order, if the cluster is anchored.
    anchors: Option<Vec<A>>,
}

/// Votes so far. The caller sees to it that each comes from a different voter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tally {
    pub(super) votes: usize,
    pub(super) with_oldest: bool,
    /// It includes a seed, or needs none.
    pub(super) with_anchor: bool,
}

impl Tally {
    pub(super) fn is_quorum_of(self, voters: usize) -> bool {
        self.with_anchor && (self.votes * 2 > voters || (self.votes * 2 == voters && self.with_oldest))
    }
}

impl<A: Address> Quorum<A> {
    /// Takes the seniority of each voter.
    pub(crate) fn of(voters: impl Iterator<Item = (u64, A)> + Clone, anchors: Option<Vec<A>>) -> Self {
        Self { voters: voters.clone().count(), oldest: voters.min().map(|(_, address)| address), anchors }
    }

    pub(crate) fn is_anchored(&self) -> bool {
        self.anchors.is_some()
    }

    pub(crate) fn anchors(&self) -> Option<&[A]> {
        self.anchors.as_deref()
    }

    /// False for a cluster's final view, after which nothing can be decided.
    pub(crate) fn is_possible(&self) -> bool {
        self.voters > 0 && self.anchors.as_ref().is_none_or(|anchors| !anchors.is_empty())
    }

    #[inline]
    pub(crate) fn count(&self, tally: &mut Tally, voter: A) {
        tally.votes += 1;
        tally.with_oldest |= self.oldest == Some(voter);
        tally.with_anchor =
            tally.with_anchor || self.anchors.as_ref().is_none_or(|anchors| anchors.binary_search(&voter).is_ok());
    }

    #[inline]
    pub(crate) fn is_met_by(&self, tally: Tally) -> bool {
        tally.is_quorum_of(self.voters)
    }

    /// Whether these different voters are a quorum.
    pub(crate) fn is_formed_by(&self, voters: impl Iterator<Item = A>) -> bool {
        let mut tally = Tally::default();
        voters.for_each(|voter| self.count(&mut tally, voter));
        self.is_met_by(tally)
    }
}
