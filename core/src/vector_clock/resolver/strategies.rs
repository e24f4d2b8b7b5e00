//! Whom each strategy counts, how it breaks ties, and its second check.

use super::split::Split;
use crate::parts::downing::{Side, Sides, Verdict};
use crate::vector_clock::document::Record;
use crate::{Address, Downing, Status};

impl<A: Address> Split<'_, A> {
    pub(super) fn verdict(&self) -> Verdict {
        let settings = &self.config.gossip;
        let counted = self.counted(|record, _| record.is_full());
        match settings.downing {
            Downing::KeepMajority => self.keep_majority(&counted, counted.first().copied()),
            Downing::StaticQuorum => self.sides(&counted).static_quorum(settings.quorum_size.unwrap_or(u32::MAX)),
            Downing::KeepOldest => self.keep_oldest(&counted),
            Downing::KeepReferee => self.keep_referee(&counted),
            Downing::LeaseMajority => Verdict::DownUnreachable,
            Downing::DownAll | Downing::None | Downing::Timeout => Verdict::DownAll,
        }
    }

    /// The second check. The other side's document may be one step ahead: joining here and up there, or leaving here
    /// and exiting there. A winner that would not win in that case cannot rule out that both sides claim victory.
    pub(super) fn wins_at_worst(&self) -> bool {
        let verdict = match self.config.gossip.downing {
            Downing::KeepMajority => {
                let lowest_up = self.counted(|record, _| record.status == Status::Up).first().copied();
                let at_worst = self.counted(|record, side| match side {
                    Side::Reachable => record.status == Status::Up,
                    Side::Unreachable => !record.is_outgoing(),
                });
                self.keep_majority(&at_worst, lowest_up)
            }
            Downing::KeepOldest => {
                let joiners_count = self.config.gossip.down_if_alone;
                let at_worst = self
                    .counted(|record, _| record.status == Status::Up || (joiners_count && record.awaits_promotion()));
                self.keep_oldest(&at_worst)
            }
            _ => Verdict::DownUnreachable,
        };
        verdict == Verdict::DownUnreachable
    }

    /// With more than 2Q − 1 members, both sides could have a quorum.
    pub(super) fn outgrew_its_quorum(&self) -> bool {
        let quorum = self.config.gossip.quorum_size.filter(|_| self.config.gossip.downing == Downing::StaticQuorum);
        quorum.is_some_and(|size| self.counted(|record, _| record.is_full()).len() as u64 >= u64::from(size) * 2)
    }

    pub(super) fn is_minority(&self) -> bool {
        let counted = self.counted(|record, _| record.is_full());
        self.keep_majority(&counted, counted.first().copied()) == Verdict::DownReachable
    }

    fn keep_majority(&self, counted: &[usize], tie_breaker: Option<usize>) -> Verdict {
        let Some(tie_breaker) = tie_breaker else { return Verdict::DownAll };
        self.sides(counted).keep_majority().unwrap_or(Verdict::keep(self.side(tie_breaker)))
    }

    fn keep_oldest(&self, counted: &[usize]) -> Verdict {
        let oldest = counted.iter().min_by_key(|&&index| self.members[index].seniority());
        let Some(&oldest) = oldest else { return Verdict::DownAll };
        self.sides(counted).keep_oldest(self.side(oldest), self.config.gossip.down_if_alone)
    }

    fn keep_referee(&self, counted: &[usize]) -> Verdict {
        let settings = &self.config.gossip;
        let is_referee = |record: &Record<A>| Some(record.id.address) == settings.referee.0 && !record.is_outgoing();
        let Some(referee) = self.members.iter().position(is_referee) else { return Verdict::DownAll };
        self.sides(counted).keep_referee(self.side(referee), settings.referee_minimum)
    }

    /// The members with the downing role that `counts` picks, lowest address first.
    fn counted(&self, counts: impl Fn(&Record<A>, Side) -> bool) -> Vec<usize> {
        let has_role = |index: &usize| self.config.gossip.counts(&self.members[*index].profile);
        (0..self.members.len())
            .filter(has_role)
            .filter(|&index| counts(&self.members[index], self.side(index)))
            .collect()
    }

    fn sides(&self, counted: &[usize]) -> Sides {
        counted.iter().map(|&index| self.side(index)).collect()
    }
}
