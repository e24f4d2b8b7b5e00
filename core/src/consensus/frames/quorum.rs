//! A quorum is more than half of a view's voters, or exactly half with the oldest among them. Any two overlap.

use crate::Address;

pub(super) fn is_quorum(votes: usize, voters: usize, with_oldest: bool) -> bool {
    votes * 2 > voters || (votes * 2 == voters && with_oldest)
}

/// What a quorum of one view takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Quorum<A> {
    pub(crate) voters: usize,
    oldest: Option<A>,
}

/// Votes so far. The caller sees to it that each comes from a different voter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tally {
    votes: usize,
    with_oldest: bool,
}

impl<A: Address> Quorum<A> {
    /// Takes the seniority of each voter.
    pub(crate) fn of(voters: impl Iterator<Item = (u64, A)> + Clone) -> Self {
        Self { voters: voters.clone().count(), oldest: voters.min().map(|(_, address)| address) }
    }

    pub(crate) fn count(&self, tally: &mut Tally, voter: A) {
        tally.votes += 1;
        tally.with_oldest |= self.oldest == Some(voter);
    }

    pub(crate) fn is_met_by(&self, tally: Tally) -> bool {
        is_quorum(tally.votes, self.voters, tally.with_oldest)
    }
}
