//! The two sides of a split as the deciding member sees them, and the order in which the rules apply.

use super::Decision;
use crate::parts::downing::{Side, Verdict};
use crate::vector_clock::bits::Bits;
use crate::vector_clock::convergence::accusations;
use crate::vector_clock::document::{Document, Record};
use crate::vector_clock::{Config, marks};
use crate::{Address, Downing};

/// Members are named by their positions in the document.
#[derive(Clone)]
pub(super) struct Split<'a, A> {
    pub(super) config: &'a Config<A>,
    pub(super) members: &'a [Record<A>],
    pub(super) seen: &'a Bits,
    /// Observer and subject, neither of them exiting or down.
    pub(super) accusations: Vec<(usize, usize)>,
    me: usize,
    unreachable: Bits,
}

impl<'a, A: Address> Split<'a, A> {
    pub(super) fn new(config: &'a Config<A>, document: &'a Document<A>, seen: &'a Bits, me: usize) -> Self {
        let members = &document.members[..];
        let staying = |index: usize| !members[index].is_outgoing();
        let accusations = accusations(document).filter(|&(observer, subject)| staying(observer) && staying(subject));
        Self { config, members, seen, accusations: Vec::new(), me, unreachable: Bits::default() }.with(accusations)
    }

    /// The same members under other accusations.
    pub(super) fn with(&self, accusations: impl Iterator<Item = (usize, usize)>) -> Self {
        let accusations: Vec<_> = accusations.collect();
        let unreachable =
            accusations.iter().map(|&(_, subject)| subject).filter(|&subject| subject != self.me).collect();
        Self { accusations, unreachable, ..*self }
    }

    pub(super) fn side(&self, index: usize) -> Side {
        Side::of(!self.unreachable.contains(index))
    }

    /// Under `lease-majority`, this is what the holder of the lease decides.
    pub(super) fn decide(&self) -> Decision<A> {
        if self.config.gossip.downing == Downing::DownAll || self.outgrew_its_quorum() {
            return self.down_all(marks::SPLIT_DOWNS_ALL);
        }
        let indirect = self.indirectly_connected();
        if !indirect.is_empty() {
            return self.decide_around(&indirect);
        }
        let (verdict, reason) = match self.verdict() {
            Verdict::DownUnreachable if !self.wins_at_worst() => (Verdict::DownAll, marks::SECOND_CHECK_FAILED),
            Verdict::DownUnreachable => (Verdict::DownUnreachable, marks::SPLIT_WON),
            Verdict::DownReachable => (Verdict::DownReachable, marks::SPLIT_LOST),
            Verdict::DownAll => (Verdict::DownAll, marks::SPLIT_DOWNS_ALL),
        };
        self.down(reason, |index| verdict.downs(self.side(index)))
    }

    /// What a member that did not get the lease decides.
    pub(super) fn concede(&self) -> Decision<A> {
        let rest = self.apart_from(&self.indirectly_connected());
        self.down(marks::SPLIT_LOST, |index| rest.side(index) == Side::Reachable)
    }

    pub(super) fn down_all(&self, reason: &'static str) -> Decision<A> {
        self.down(reason, |_| true)
    }

    /// Joining members go down with their side. Exiting ones are left to finish.
    pub(super) fn down(&self, reason: &'static str, doomed: impl Fn(usize) -> bool) -> Decision<A> {
        let victims = self.members.iter().enumerate().filter(|(index, record)| !record.is_outgoing() && doomed(*index));
        Decision { victims: victims.map(|(_, record)| record.id).collect(), reason }
    }
}
