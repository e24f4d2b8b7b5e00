//! How the leader judges silence.
//!
//! A member's silence may be the leader's own fault: a blackout, a pause, a bad network card. So it counts towards
//! eviction only while a quorum answers, and the silent are pinged ten times as often as the rest are heard.

use std::sync::Arc;
use std::time::Duration;

use super::agenda::Draft;
use super::context::Context;
use super::leader::Leader;
use super::marks;
use super::message::Body;
use super::replica::{Replica, Role};
use super::report::Reporter;
use super::view::{AgreedView, Exit};
use crate::parts::detector::Watch;
use crate::{Address, Instant, MemberId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Silence {
    watch: Watch,
    pub(super) is_silent: bool,
    /// Eviction needs both: a time on the leader's clock, and one on the clock that runs while a quorum answers.
    evict_at: Instant,
    evict_at_backed: Duration,
}

impl Silence {
    pub(super) fn new<A: Address>(cx: &Context<'_, A>, backed: Duration) -> Self {
        let (watch, allowed) = (Watch::start(cx.now, cx.timing()), cx.timing().down_after);
        Self { watch, is_silent: false, evict_at: cx.now + allowed, evict_at_backed: backed + allowed }
    }

    fn allow(&mut self, now: Instant, backed: Duration, allowed: Duration) {
        (self.evict_at, self.evict_at_backed) = (now + allowed, backed + allowed);
    }

    fn is_overdue(&self, now: Instant, backed: Duration) -> bool {
        self.is_silent && now >= self.evict_at && backed >= self.evict_at_backed
    }
}

impl<A: Address> Leader<A> {
    #[inline]
    pub(super) fn heard(&mut self, cx: &Context<'_, A>, index: usize) {
        let silence = &mut self.peers[index].silence;
        silence.watch.heard(cx.now, cx.timing());
        silence.allow(cx.now, self.rounds.backed(), cx.timing().down_after);
        // Its lease is about to run out.
        if std::mem::take(&mut silence.is_silent) {
            self.rounds.hurry();
        }
    }

    pub(super) fn excuse_everyone(&mut self, cx: &Context<'_, A>) {
        self.rounds.excuse_quorum(cx.now);
        for peer in &mut self.peers {
            peer.silence.watch.excuse(cx.now, cx.timing());
            peer.silence.allow(cx.now, self.rounds.backed(), cx.timing().down_after);
        }
    }

    /// The leader before this one had been silent for `silence` when this one took office.
    pub(super) fn backdate_silence(&mut self, cx: &Context<'_, A>, member: MemberId<A>, silence: Duration) {
        if let Some(index) = self.position(member) {
            let allowed = cx.timing().down_after.saturating_sub(silence);
            self.peers[index].silence.allow(cx.now, self.rounds.backed(), allowed);
        }
    }

    /// Brings the list of the silent up to date, ahead of a round.
    pub(super) fn survey(&mut self, cx: &mut Context<'_, A>, view: &AgreedView<A>, reporter: &mut Reporter<A>) {
        for peer in &mut self.peers {
            peer.silence.is_silent |= peer.silence.watch.is_suspect(cx.now);
        }
        let silent = self.peers.iter().filter(|peer| peer.silence.is_silent).map(|peer| peer.id);
        if !silent.clone().eq(self.silent.0.iter().copied()) {
            self.silent = (Arc::new(silent.collect()), self.rounds.upcoming());
            reporter.only_unreachable(cx, view, &self.silent.0);
            self.ping_at = (!self.silent.0.is_empty()).then(|| cx.now + cx.timing().heartbeat / 10);
        }
    }

    pub(super) fn ping_the_silent(&mut self, cx: &mut Context<'_, A>, view: &AgreedView<A>) {
        if self.ping_at.is_some_and(|at| cx.now >= at) {
            self.ping_at = Some(cx.now + cx.timing().heartbeat / 10);
            for &member in Arc::clone(&self.silent.0).iter() {
                cx.send(view, member, Body::Ping);
                self.ping_indirectly(cx, view, member);
            }
        }
    }

    pub(super) fn draft_evictions(&self, cx: &mut Context<'_, A>, draft: &mut Draft<'_, A>) {
        for peer in self.peers.iter().filter(|peer| peer.silence.is_overdue(cx.now, self.rounds.backed())) {
            if draft.remove(peer.id, Exit::Evicted) {
                cx.out.mark(marks::EVICTION);
            }
        }
    }

    /// A leader that is declared down names its successor in the same view.
    pub(super) fn draft_downs(&self, cx: &mut Context<'_, A>, draft: &mut Draft<'_, A>) {
        for &member in &self.agenda.downed {
            if member != cx.me() && draft.remove(member, Exit::Downed) {
                cx.out.mark(marks::OPERATOR_DOWN);
            }
        }
        if !self.agenda.downed.contains(&cx.me()) {
            return;
        }
        if draft.is_alone() {
            draft.close_cluster(cx, Exit::Downed);
        } else if let Some(successor) = self.successor(cx, draft, |entry| entry.is_voter())
            && draft.remove(cx.me(), Exit::Downed)
        {
            draft.delta.leader = successor;
        }
    }
}

impl<A: Address> Replica<A> {
    /// A pong, or an answer that comes too late to count for anything else.
    pub(super) fn on_sign_of_life(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, is_pong: bool) {
        if let Role::Leader(leader) = &mut self.role
            && let Some(index) = leader.position(sender)
        {
            if is_pong {
                leader.follow_pong(cx, index);
            }
            leader.heard(cx, index);
        }
    }
}
