//! An operator's way out when the quorum is gone for good: a view that no quorum decided.
//!
//! The process polls the members, catches up with the newest view among them, and keeps those who answer. It is safe
//! only if the others really have stopped, and that is for the operator to know.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::context::Context;
use super::delta::Delta;
use super::marks;
use super::message::Body;
use super::quorum::Votes;
use super::replica::{Replica, Role};
use super::report::Source;
use super::view::{Entry, Exit, Grant, Version};
use crate::{Address, Effect, Instant, Item, MemberId, Refusal, Status};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Recovery<A> {
    generation: u64,
    survivors: BTreeSet<MemberId<A>>,
    votes: Votes<A>,
    /// The latest view that a survivor has shown.
    newest: Version,
    poll_at: Instant,
    ends_at: Instant,
}

impl<A: Address> Recovery<A> {
    fn new(cx: &Context<'_, A>, generation: u64) -> Self {
        Self {
            generation,
            survivors: BTreeSet::new(),
            votes: Votes::new(),
            newest: Version::default(),
            poll_at: cx.now,
            ends_at: cx.now + cx.timing().unreachable_after,
        }
    }

    pub(super) fn start_over(&mut self, cx: &Context<'_, A>) {
        *self = Self::new(cx, self.generation);
    }

    pub(super) fn heard_of(&mut self, version: Version) {
        self.newest = self.newest.max(version);
    }

    pub(super) fn next_tick(&self) -> Instant {
        self.poll_at.min(self.ends_at)
    }
}

/// The low half comes from the recovering process, so that of two rival recoveries one outranks the other.
fn next_era<A>(era: u32, me: MemberId<A>) -> u32 {
    (era | 0xffff).saturating_add(1) | u32::from(me.incarnation.0 as u16)
}

impl<A: Address> Replica<A> {
    /// Whether a quorum has answered the leader within about the last heartbeat.
    fn has_quorum(&self, cx: &Context<'_, A>) -> bool {
        // A member's stamp is two heartbeats old by the time that it comes back confirmed.
        let half_beats = if matches!(self.role, Role::Leader(_)) { 3 } else { 7 };
        let expiry = self.work.lease.expiry();
        self.work.lease.is_valid(cx.now) && expiry + cx.timing().heartbeat * half_beats / 2 > cx.now + cx.config().lease
    }

    pub(super) fn begin_recovery(&mut self, cx: &mut Context<'_, A>, generation: u64) -> Result<(), Refusal> {
        if self.recovery.is_some() {
            return Err(Refusal::InProgress);
        }
        if self.has_quorum(cx) {
            cx.out.mark(marks::RECOVERY_REFUSED);
            return Err(Refusal::QuorumAnswers);
        }
        self.recovery = Some(Box::new(Recovery::new(cx, generation)));
        Ok(())
    }

    pub(super) fn tick_recovery(&mut self, cx: &mut Context<'_, A>) {
        let Some(recovery) = &mut self.recovery else { return };
        if cx.now >= recovery.ends_at {
            if recovery.newest <= self.view.version {
                return self.recover(cx);
            }
            recovery.start_over(cx);
        }
        if cx.now >= recovery.poll_at {
            recovery.poll_at = cx.now + cx.config().retry();
            for entry in self.view.members.iter() {
                if entry.id != cx.me() {
                    cx.send(&self.view, entry.id, Body::Census);
                }
            }
            self.on_present(cx, cx.me(), false);
        }
    }

    pub(super) fn on_census(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>) {
        // Of two recoveries at once, the one at the higher address gives up. If it only waited, and were then cut off,
        // both would go ahead with the same survivors.
        if self.recovery.is_some() && cx.me() < sender {
            return cx.send(&self.view, sender, Body::Census);
        }
        if self.recovery.take().is_some() {
            cx.out.push(Effect::Refused(Refusal::InProgress));
        }
        cx.send(&self.view, sender, Body::Present { has_quorum: self.has_quorum(cx) });
    }

    pub(super) fn on_present(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, has_quorum: bool) {
        let Some(recovery) = &mut self.recovery else { return };
        recovery.survivors.insert(sender);
        // Early in the poll, a survivor may not have noticed the loss yet.
        let quorum_elsewhere = has_quorum && cx.now + cx.timing().unreachable_after / 2 >= recovery.ends_at;
        if recovery.votes.add(sender, &self.view.members) || quorum_elsewhere {
            self.recovery = None;
            cx.out.mark(marks::RECOVERY_REFUSED);
            cx.out.push(Effect::Refused(Refusal::QuorumAnswers));
        }
    }

    fn recover(&mut self, cx: &mut Context<'_, A>) {
        let Some(recovery) = self.recovery.take() else { return };
        cx.out.mark(marks::RECOVERY);
        let (old, me) = (&self.view, cx.me());
        let mut delta = Delta::after(old);
        let epoch = delta.version.epoch;
        (delta.version.era, delta.leader) = (next_era(old.version.era, me), me);
        for entry in old.members.iter() {
            if entry.id != me && !recovery.survivors.contains(&entry.id) {
                delta.removed.push((entry.id, Exit::Evicted));
            } else if entry.id == me && !entry.is_voter() {
                delta.changed.push(Entry { since: epoch, ..entry.with_status(Status::Up) });
            }
        }
        // The lost members may have granted anything to anyone, so every item waits.
        let orphan = Grant { owner: None, epoch, releasing: false, orphaned: epoch };
        delta.grants = (0..old.grants.len() as u32).map(|item| (Item(item), orphan)).collect();
        let mut view = delta.apply(old);
        view.generation = recovery.generation.max(old.generation.saturating_add(1));
        self.install(cx, Arc::new(view), Source::Decided(Arc::new(delta)));
    }
}
