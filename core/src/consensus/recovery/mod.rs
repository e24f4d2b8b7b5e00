//! An operator's way out when the quorum is gone for good: a view that no quorum decided.
//!
//! The process polls the members, catches up with the newest view among them, and keeps those who answer. It is safe
//! only if the others really have stopped, and that is for the operator to know.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::context::Context;
use super::frames::{AgreedView, Body, Delta, Entry, Exit, Grant, Version, Votes};
use super::marks;
use crate::{Address, Instant, MemberId, Ratio, Refusal, Status};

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

/// How far the poll has come.
#[must_use]
pub(super) enum Progress<A> {
    Polling,
    /// A recovery would make a second cluster, now or once the seeds are back.
    Refused(Refusal),
    /// The view of the survivors, and what made it.
    Recovered(Arc<AgreedView<A>>, Arc<Delta<A>>),
}

impl<A: Address> Recovery<A> {
    pub(super) fn new(cx: &Context<A>, generation: u64) -> Self {
        Self {
            generation,
            survivors: BTreeSet::new(),
            votes: Votes::new(),
            newest: Version::default(),
            poll_at: cx.now,
            ends_at: cx.now + cx.timing().unreachable_after,
        }
    }

    pub(super) fn start_over(&mut self, cx: &Context<A>) {
        *self = Self::new(cx, self.generation);
    }

    pub(super) fn heard_of(&mut self, version: Version) {
        self.newest = self.newest.max(version);
    }

    pub(super) fn next_tick(&self) -> Instant {
        self.poll_at.min(self.ends_at)
    }

    pub(super) fn tick(&mut self, cx: &mut Context<A>, view: &AgreedView<A>) -> Progress<A> {
        if cx.now >= self.ends_at {
            if self.newest <= view.version {
                return self.recover(cx, view);
            }
            self.start_over(cx);
        }
        if cx.now < self.poll_at {
            return Progress::Polling;
        }
        self.poll_at = cx.now + cx.config().retry();
        for entry in view.members.iter() {
            if entry.id != cx.me() {
                cx.send(view, entry.id, Body::Census);
            }
        }
        // Any address may be a new process's by now, in this cluster or in its successor.
        let addresses =
            view.members.iter().map(|entry| entry.id.address).chain(cx.local.seeds.others().iter().copied());
        addresses.collect::<BTreeSet<A>>().into_iter().for_each(|address| cx.enquire(view, address));
        self.on_present(cx, view, cx.me(), false)
    }

    pub(super) fn on_present(
        &mut self,
        cx: &Context<A>,
        view: &AgreedView<A>,
        sender: MemberId<A>,
        has_quorum: bool,
    ) -> Progress<A> {
        self.survivors.insert(sender);
        // Early in the poll, a survivor may not have noticed the loss yet.
        let quorum_elsewhere = has_quorum && cx.now + cx.timing().unreachable_after / 2 >= self.ends_at;
        if self.votes.add(sender, &view.members) || quorum_elsewhere {
            Progress::Refused(Refusal::QuorumAnswers)
        } else {
            Progress::Polling
        }
    }

    fn recover(&self, cx: &mut Context<A>, old: &AgreedView<A>) -> Progress<A> {
        let me = cx.me();
        let mut delta = Delta::after(old);
        let epoch = delta.version.epoch;
        (delta.version.era, delta.leader) = (next_era(old.version.era, me), me);
        for entry in old.members.iter() {
            if entry.id != me && !self.survivors.contains(&entry.id) {
                delta.removed.push((entry.id, Exit::Evicted));
            } else if entry.id == me && !entry.is_voter() {
                delta.changed.push(Entry { since: epoch, ..entry.with_status(Status::Up) });
            }
        }
        // The lost members may have granted anything to anyone, so every item waits.
        delta.grants = old.work.items.items().map(|item| (item, Grant::unowned(epoch, Ratio::ONE))).collect();
        delta.generation = self.generation.max(old.generation.saturating_add(1));
        let view = delta.apply(old);
        if !view.members.quorum.is_possible() {
            return Progress::Refused(Refusal::NoSeed);
        }
        cx.out.mark(marks::RECOVERY);
        Progress::Recovered(Arc::new(view), Arc::new(delta))
    }
}

/// The low half comes from the recovering process, so that of two rival recoveries one outranks the other.
fn next_era<A>(era: u32, me: MemberId<A>) -> u32 {
    (era | 0xffff).saturating_add(1) | u32::from(me.incarnation.0 as u16)
}
