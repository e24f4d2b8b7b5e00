//! The two sides of a split as the deciding member sees them, and the order in which the rules apply.

use super::Decision;
use super::indirect::{Sorting, sort_out, sort_out_as_pekko};
use crate::parts::downing::{Side, Verdict};
use crate::vector_clock::bits::Bits;
use crate::vector_clock::convergence::accusations;
use crate::vector_clock::document::{Document, Record};
use crate::vector_clock::leader_choice::choose_leader;
use crate::vector_clock::{Config, marks};
use crate::{Address, Downing};

/// Members are named by their positions in the document.
pub(super) struct Split<'a, A> {
    pub(super) config: &'a Config<A>,
    pub(super) members: &'a [Record<A>],
    sorting: Sorting,
}

impl<'a, A: Address> Split<'a, A> {
    /// `heard` has `me` and all others that are known to have seen the accusations as they stand.
    pub(super) fn new(config: &'a Config<A>, document: &'a Document<A>, heard: &Bits, me: usize) -> Self {
        let members = &document.members[..];
        let staying = |index: usize| !members[index].is_outgoing();
        let accusations: Vec<_> =
            accusations(document).filter(|&(observer, subject)| staying(observer) && staying(subject)).collect();
        let sorting = if config.heed_silent_accusers {
            sort_out_as_pekko(&accusations, heard, me)
        } else {
            sort_out(&accusations, heard)
        };
        Self { config, members, sorting }
    }

    pub(super) fn side(&self, index: usize) -> Side {
        Side::of(!self.sorting.unreachable.contains(index))
    }

    pub(super) fn is_clean(&self) -> bool {
        self.sorting.indirect.is_empty()
    }

    /// The one member that decides for this side: its leader, passing over the indirectly connected if it can.
    ///
    /// An accused member takes itself for leader too. If both asked for the lease, the one refused would down the side.
    pub(super) fn decider(&self) -> Option<usize> {
        let leader_without = |excluded: &Bits| choose_leader(self.members, excluded, excluded);
        let mut doomed = self.sorting.unreachable.clone();
        doomed.unite(&self.sorting.indirect);
        let survivor = leader_without(&doomed).filter(|&index| self.members[index].is_full());
        survivor.or_else(|| leader_without(&self.sorting.unreachable))
    }

    /// Under `lease-majority`, this is what the holder of the lease decides.
    pub(super) fn decide(&self) -> Decision<A> {
        if self.config.gossip.downing == Downing::DownAll || self.outgrew_its_quorum() || self.sorting.tangled {
            return self.down_all(marks::SPLIT_DOWNS_ALL);
        }
        if self.sorting.unreachable.is_empty() {
            return self.win();
        }
        match self.verdict() {
            Verdict::DownUnreachable if self.wins_at_worst() => self.win(),
            Verdict::DownUnreachable => self.down_all(marks::SECOND_CHECK_FAILED),
            Verdict::DownReachable => self.concede(),
            Verdict::DownAll => self.down_all(marks::SPLIT_DOWNS_ALL),
        }
    }

    fn win(&self) -> Decision<A> {
        let reason = if self.is_clean() { marks::SPLIT_WON } else { marks::INDIRECTLY_CONNECTED };
        self.down(reason, |index| self.side(index) == Side::Unreachable || self.sorting.indirect.contains(index))
    }

    pub(super) fn concede(&self) -> Decision<A> {
        self.down(marks::SPLIT_LOST, |index| self.side(index) == Side::Reachable)
    }

    pub(super) fn down_all(&self, reason: &'static str) -> Decision<A> {
        self.down(reason, |_| true)
    }

    /// Joining members go down with their side. Exiting ones are left to finish.
    fn down(&self, reason: &'static str, doomed: impl Fn(usize) -> bool) -> Decision<A> {
        let victims = self.members.iter().enumerate().filter(|(index, record)| !record.is_outgoing() && doomed(*index));
        Decision { victims: victims.map(|(_, record)| record.id).collect(), reason }
    }
}
