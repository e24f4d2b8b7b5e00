//! The members that the leader has removed, and has yet to tell that they may stop.

use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Body, Delta, Exit};
use crate::{Address, Instant, MemberId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Farewells<A> {
    /// Each with how and when it was removed.
    owed: Vec<(MemberId<A>, Exit, Instant)>,
}

impl<A: Address> Farewells<A> {
    pub(super) fn new() -> Self {
        Self { owed: Vec::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.owed.is_empty()
    }

    pub(super) fn add(&mut self, decided: &Delta<A>, now: Instant) {
        self.owed.extend(decided.removed.iter().map(|&(id, exit)| (id, exit, now)));
    }

    pub(super) fn on_goodbye(&mut self, sender: MemberId<A>) {
        self.owed.retain(|&(id, ..)| id != sender);
    }

    /// A quorum of `view` has it. A leaver is told until it says goodbye, or has been silent for too long.
    #[inline]
    pub(super) fn send(&mut self, cx: &mut Context<A>, view: &AgreedView<A>) {
        // A leader that is leaving too must not wait until its own leave has failed.
        let can_wait = cx.local.departure.is_none_or(|departure| cx.now < departure.revoke_at);
        self.owed.retain(|&(id, exit, removed_at)| {
            cx.send(view, id, Body::Farewell(exit));
            let waited = cx.now.since(removed_at);
            // Where farewells are lost, a leaver must still learn that it has no leader to watch any more.
            if exit == Exit::Left && waited >= cx.config().retry() {
                cx.send(view, id, Body::Hint);
            }
            exit == Exit::Left && can_wait && waited < cx.timing().unreachable_after
        });
    }
}
