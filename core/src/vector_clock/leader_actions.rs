//! What a leader does: all of it as one new version, and all but weakly-up only on convergence.

use std::sync::Arc;

use super::document::{Document, Record};
use super::marks;
use super::membership::Membership;
use super::message::Purpose;
use super::process::{Ending, Step};
use super::work::place;
use crate::{Address, Event, Instant, MemberId, Status};

/// Ends an era early, so that tombstones stay bounded even if no member lives for a whole `tombstone-life`.
const MOST_TOMBSTONES_PER_ERA: usize = 1000;

/// The waits that a leader's actions depend on. Every member keeps them, since any may come to lead.
#[derive(Clone, Debug)]
pub(super) struct LeaderClocks<A> {
    /// Since when this member has led without convergence.
    stalled_since: Option<Instant>,
    era: (u32, Instant),
    /// When each leaver was first seen as one, sorted by leaver.
    leavers: Vec<(MemberId<A>, Instant)>,
}

impl<A: Address> LeaderClocks<A> {
    pub(super) fn new(now: Instant) -> Self {
        Self { stalled_since: None, era: (0, now), leavers: Vec::new() }
    }

    pub(super) fn observe(&mut self, document: &Document<A>, now: Instant) {
        if self.era.0 != document.tombstones.era() {
            self.era = (document.tombstones.era(), now);
        }
        let leavers =
            document.members.iter().filter(|record| matches!(record.status, Status::Leaving | Status::Exiting));
        self.leavers = leavers.map(|record| (record.id, self.leaving_since(record.id).unwrap_or(now))).collect();
    }

    fn leaving_since(&self, id: MemberId<A>) -> Option<Instant> {
        self.leavers.binary_search_by_key(&id, |leaver| leaver.0).ok().map(|index| self.leavers[index].1)
    }
}

impl<A: Address> Membership<A> {
    pub(super) fn lead(&mut self, step: &mut Step<A>) {
        // After a pause, the seen set may vouch for a version that the others have long left behind.
        if !self.outlook.leads() || self.heartbeats.is_catching_up(step.now) {
            self.leader_clocks.stalled_since = None;
        } else if self.outlook.is_converged(&self.seen) {
            self.leader_clocks.stalled_since = None;
            self.act_on_convergence(step);
        } else {
            let since = *self.leader_clocks.stalled_since.get_or_insert(step.now);
            if self.config.gossip.weakly_up_after.is_some_and(|wait| step.now >= since + wait) {
                self.let_joiners_in_weakly(step);
            }
        }
    }

    fn act_on_convergence(&mut self, step: &mut Step<A>) {
        if self.document.members.len() == 1 && self.is_removable(0, step.now) {
            return self.leave_as_last_member(step);
        }
        let promoted = self.members_that(|_, record| record.awaits_promotion());
        let exiting = self.members_that(|_, record| record.status == Status::Leaving);
        let removed = self.members_that(|index, _| index != self.outlook.me && self.is_removable(index, step.now));

        let mut next = Document::clone(&self.document);
        next.promote(&promoted);
        exiting.iter().for_each(|&id| next.advance(id, Status::Exiting));
        next.remove(&removed);
        if self.era_is_over(step.now) {
            let before = next.tombstones.len();
            next.tombstones.start_era();
            if next.tombstones.len() < before {
                step.out.mark(marks::TOMBSTONES_PRUNED);
            }
        }
        let workers = place(&self.plan, &mut next);
        if next == *self.document {
            return;
        }
        let silent = |&id: &MemberId<A>| self.document.index_of(id).is_some_and(|at| self.outlook.accused.contains(at));
        if removed.iter().any(|id| silent(id) && next.tombstones.say_it_left(*id)) {
            step.out.mark(marks::SILENT_LEAVER_REMOVED);
        }
        promoted.iter().for_each(|&member| step.out.event(Event::Promoted { member, decision: None }));
        self.edit(step, |document| *document = next);
        self.tell(exiting.into_iter().chain(removed), Purpose::Gossip, step);
        self.tell(workers, Purpose::HandOver, step);
    }

    /// Convergence on exiting or down is not enough: the member must have stopped, or have nothing left to hand over.
    fn is_removable(&self, index: usize, now: Instant) -> bool {
        let Record { id, status, .. } = self.document.members[index];
        let silent = self.outlook.accused.contains(index);
        match status {
            Status::Down => silent,
            // It may be suspected wrongly in mid-hand-over. By its own deadline it has revoked what it held.
            Status::Exiting if self.document.tokens.iter().any(|token| token.owner == Some(id)) => {
                let patience = self.config.timing.leave_deadline - self.config.timing.down_after;
                silent && self.leader_clocks.leaving_since(id).is_some_and(|since| now >= since + patience)
            }
            Status::Exiting => silent || self.seen.contains(index),
            _ => false,
        }
    }

    fn era_is_over(&self, now: Instant) -> bool {
        let tombstones = &self.document.tombstones;
        (tombstones.len() > 0 && now >= self.leader_clocks.era.1 + self.config.tombstone_life)
            || tombstones.laid_this_era() >= MOST_TOMBSTONES_PER_ERA
    }

    fn leave_as_last_member(&mut self, step: &mut Step<A>) {
        step.out.mark(marks::LAST_MEMBER_LEFT);
        let mut removal = self.snapshot();
        Arc::make_mut(&mut removal.document).remove(&[self.id()]);
        removal.seen = Arc::default();
        self.ending = Some(Ending::Left(removal));
    }

    fn let_joiners_in_weakly(&mut self, step: &mut Step<A>) {
        let waiting =
            |index, record: &Record<A>| record.status == Status::Joining && !self.outlook.accused.contains(index);
        let joiners = self.members_that(waiting);
        if !joiners.is_empty() {
            step.out.mark(marks::WEAKLY_UP);
            self.edit(step, |document| joiners.into_iter().for_each(|id| document.advance(id, Status::WeaklyUp)));
        }
    }

    fn members_that(&self, test: impl Fn(usize, &Record<A>) -> bool) -> Vec<MemberId<A>> {
        let members = self.document.members.iter().enumerate();
        members.filter(|(index, record)| test(*index, record)).map(|(_, record)| record.id).collect()
    }
}
