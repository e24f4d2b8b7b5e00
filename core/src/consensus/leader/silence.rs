//! How the leader judges silence.
//!
//! A member's silence may be the leader's own fault: a blackout, a pause, a bad network card. So it counts towards
//! eviction only while a quorum answers, and whoever misses a round is pinged ten times a heartbeat. A leader that
//! loses frames at random is then far likelier to lose its quorum than to miss one member throughout.

use std::time::Duration;

use super::service::last_chance;
use crate::consensus::context::Context;
use crate::parts::detector::Watch;
use crate::{Address, Instant, Timing};

/// For how long pongs alone keep a member in. One that no view reaches can run no work.
fn patience_with_pongs(timing: &Timing) -> Duration {
    timing.down_after + last_chance(timing)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Silence {
    watch: Watch,
    pub(super) is_silent: bool,
    /// It has been heard since the last check that found it late.
    was_prompt: bool,
    /// Eviction needs both: a time on the leader's clock, and one on the clock that runs while a quorum answers.
    evict_at: Instant,
    evict_at_quorum_time: Duration,
    /// On the second clock, when it must have answered a round.
    answer_by_quorum_time: Duration,
}

impl Silence {
    pub(super) fn new<A: Address>(cx: &Context<A>, quorum_time: Duration) -> Self {
        let (watch, allowed) = (Watch::start_bounded(cx.now, cx.timing()), cx.timing().down_after);
        Self {
            watch,
            is_silent: false,
            was_prompt: false,
            evict_at: cx.now + allowed,
            evict_at_quorum_time: quorum_time + allowed,
            answer_by_quorum_time: quorum_time + patience_with_pongs(cx.timing()),
        }
    }

    fn allow(&mut self, now: Instant, quorum_time: Duration, allowed: Duration) {
        (self.evict_at, self.evict_at_quorum_time) = (now + allowed, quorum_time + allowed);
    }

    #[inline]
    pub(super) fn answered(&mut self, quorum_time: Duration, timing: &Timing) {
        self.answer_by_quorum_time = quorum_time + patience_with_pongs(timing);
    }

    /// It has missed a round.
    pub(super) fn is_late<A: Address>(&self, cx: &Context<A>) -> bool {
        self.is_silent || cx.now > self.watch.last_heard() + cx.timing().heartbeat
    }

    pub(super) fn last_heard(&self) -> Instant {
        self.watch.last_heard()
    }

    pub(super) fn is_overdue(&self, now: Instant, quorum_time: Duration) -> bool {
        (self.is_silent && now >= self.evict_at && quorum_time >= self.evict_at_quorum_time)
            || quorum_time >= self.answer_by_quorum_time
    }

    /// Returns whether the member had been silent.
    #[inline]
    pub(super) fn heard<A: Address>(&mut self, cx: &Context<A>, quorum_time: Duration) -> bool {
        self.watch.heard(cx.now, cx.timing());
        self.allow(cx.now, quorum_time, cx.timing().down_after);
        self.was_prompt = true;
        std::mem::take(&mut self.is_silent)
    }

    /// The leader was paused for `lost`, so it could not have heard the member then.
    pub(super) fn on_pause(&mut self, lost: Duration) {
        self.watch.postpone(lost);
        self.evict_at += lost;
    }

    /// How much of its silence counts towards an eviction.
    pub(super) fn counted(&self, now: Instant, quorum_time: Duration, timing: &Timing) -> Duration {
        let left = self.evict_at.since(now).max(self.evict_at_quorum_time.saturating_sub(quorum_time));
        timing.down_after.saturating_sub(left)
    }

    /// The leader before had counted `silence`. That leader may have been at fault, so the member still gets a heartbeat.
    pub(super) fn inherit<A: Address>(&mut self, cx: &Context<A>, silence: Duration) {
        let timing = cx.timing();
        let more = silence.min(timing.down_after).saturating_sub(cx.now.since(self.watch.last_heard()));
        if !more.is_zero() {
            self.watch.backdate(more);
            self.allow(cx.now, Duration::ZERO, timing.down_after.saturating_sub(silence).max(timing.heartbeat));
        }
    }

    /// Nobody goes from prompt to silent at one check. A pause between two ticks does not show, and the answer may be unread.
    pub(super) fn check<A: Address>(&mut self, cx: &Context<A>) {
        self.is_silent |= !self.was_prompt && self.watch.is_suspect(cx.now);
        self.was_prompt &= !self.is_late(cx);
    }
}
