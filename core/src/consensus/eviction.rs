//! How the leader judges silence.
//!
//! A member's silence may be the leader's own fault: a blackout, a pause, a bad network card. So it counts towards
//! eviction only while a quorum answers, and whoever misses a round is pinged ten times a heartbeat. A leader that
//! loses frames at random is then far likelier to lose its quorum than to miss one member throughout.

use std::sync::Arc;
use std::time::Duration;

use super::agenda::Draft;
use super::context::Context;
use super::leader::Leader;
use super::marks;
use super::message::Body;
use super::replica::{Replica, Role};
use super::report::Reporter;
use super::view::{AgreedView, Exit, Version};
use crate::parts::detector::Watch;
use crate::{Address, Instant, MemberId, Timing};

const PINGS_PER_HEARTBEAT: u32 = 10;
/// Pongs alone keep a member in for this many times `down-after`. One that no view reaches can run no work.
const PATIENCE_WITH_PONGS: u32 = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Silence {
    watch: Watch,
    pub(super) is_silent: bool,
    /// Eviction needs both: a time on the leader's clock, and one on the clock that runs while a quorum answers.
    evict_at: Instant,
    evict_at_backed: Duration,
    /// On the second clock, when it must have answered a round.
    answer_by_backed: Duration,
}

impl Silence {
    pub(super) fn new<A: Address>(cx: &Context<'_, A>, backed: Duration) -> Self {
        let (watch, allowed) = (Watch::start(cx.now, cx.timing()), cx.timing().down_after);
        Self {
            watch,
            is_silent: false,
            evict_at: cx.now + allowed,
            evict_at_backed: backed + allowed,
            answer_by_backed: backed + allowed * PATIENCE_WITH_PONGS,
        }
    }

    fn allow(&mut self, now: Instant, backed: Duration, allowed: Duration) {
        (self.evict_at, self.evict_at_backed) = (now + allowed, backed + allowed);
    }

    #[inline]
    pub(super) fn answered(&mut self, backed: Duration, timing: &Timing) {
        self.answer_by_backed = backed + timing.down_after * PATIENCE_WITH_PONGS;
    }

    /// It has missed a round.
    pub(super) fn is_late<A: Address>(&self, cx: &Context<'_, A>) -> bool {
        self.is_silent || cx.now > self.watch.last_heard() + cx.timing().heartbeat
    }

    fn is_overdue(&self, now: Instant, backed: Duration) -> bool {
        (self.is_silent && now >= self.evict_at && backed >= self.evict_at_backed) || backed >= self.answer_by_backed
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
        self.late.clear();
        for (index, peer) in self.peers.iter_mut().enumerate() {
            peer.silence.is_silent |= peer.silence.watch.is_suspect(cx.now);
            if peer.needs_pings(cx) {
                self.late.push(index);
                if peer.silence.is_overdue(cx.now, self.rounds.backed()) {
                    self.agenda.touch();
                }
            }
        }
        if !self.late.is_empty() {
            self.ping_at.get_or_insert(cx.now + cx.timing().heartbeat / PINGS_PER_HEARTBEAT);
        }
        let silent = self.peers.iter().filter(|peer| peer.silence.is_silent).map(|peer| peer.id);
        if !silent.clone().eq(self.silent.0.iter().copied()) {
            self.silent = (Arc::new(silent.collect()), self.rounds.upcoming());
            reporter.only_unreachable(cx, view, &self.silent.0);
        }
    }

    pub(super) fn ping_the_late(&mut self, cx: &mut Context<'_, A>, view: &AgreedView<A>) {
        if self.ping_at.take_if(|at| cx.now >= *at).is_none() {
            return;
        }
        let mut late = std::mem::take(&mut self.late);
        late.retain(|&index| self.peers[index].needs_pings(cx));
        for &index in &late {
            cx.send(view, self.peers[index].id, Body::Ping(cx.now));
            self.ping_indirectly(cx, view, index);
        }
        self.ping_at = (!late.is_empty()).then(|| cx.now + cx.timing().heartbeat / PINGS_PER_HEARTBEAT);
        self.late = late;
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
    /// An answer to a round of an earlier view shows only that the sender is alive.
    pub(super) fn on_stale_answer(&mut self, cx: &Context<'_, A>, sender: MemberId<A>) {
        if let Role::Leader(leader) = &mut self.role
            && let Some(index) = leader.position(sender)
        {
            leader.heard(cx, index);
        }
    }

    pub(super) fn on_pong(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, version: Version, pinged: Instant) {
        let Role::Leader(leader) = &mut self.role else { return };
        let Some(index) = leader.position(sender) else { return };
        if version == self.view.version {
            leader.peers[index].epoch = version.epoch;
        }
        let was_late = leader.peers[index].silence.is_late(cx);
        leader.follow_pong(cx, index, pinged);
        // Pongs to a new leader's early pings must not hide that no round gets through, or no detour would begin.
        if was_late || leader.peers[index].answered > 0 {
            leader.heard(cx, index);
        }
        if was_late {
            let news = leader.peers[index].missing_news(&self.view, &self.last_delta);
            leader.repeat_round(cx, &self.view, sender, news);
        }
    }
}
