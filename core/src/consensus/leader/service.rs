//! How well each member's lease is kept up, and whose fault it is if badly.
//!
//! A member that goes short while a quorum is well served is at fault, and loses its work. If no quorum is well served,
//! the fault may be the leader's, and it gives way.

use std::time::Duration;

use crate::consensus::frames::Answer;
use crate::{Instant, Timing};

/// A second lapse within this many times `down-after` shows that a member cannot keep its work.
const LAPSE_MEMORY: u32 = 12;
/// Fewer rounds than this say nothing about a link.
const LEAST_ROUNDS: u32 = 6;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Service {
    /// When an answer last showed a lease with time to spare, or the leader began to expect one.
    leased_at: Instant,
    pub(super) has_leased: bool,
    /// Twice the time that it has gone short, less the time that it has not. One outage that is too short for an
    /// eviction is then too short to cost it its work, but frequent ones add up.
    pub(super) arrears: Duration,
    /// The count of lapses that it last reported, and when that last grew.
    lapses: Option<u8>,
    lapsed_at: Option<Instant>,
    /// The rounds since the leader last judged itself, and those that renewed the lease at the first attempt.
    rounds: u32,
    served: u32,
    /// The latest round that had to be sent to it again.
    pub(super) repeated: u64,
    /// The percentage of rounds that served it, when the leader last judged itself.
    pub(super) score: u32,
}

impl Service {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            leased_at: now,
            has_leased: false,
            arrears: Duration::ZERO,
            lapses: None,
            lapsed_at: None,
            rounds: 0,
            served: 0,
            repeated: 0,
            score: 100,
        }
    }

    #[inline]
    pub(super) fn on_round(&mut self) {
        self.rounds = self.rounds.saturating_add(1);
    }

    #[inline]
    pub(super) fn on_answer(&mut self, answer: &Answer, now: Instant, timing: &Timing) {
        if answer.is_leased {
            (self.leased_at, self.has_leased) = (now, true);
            self.served = self.served.saturating_add(u32::from(answer.round != self.repeated));
        }
        // Answers may come out of order, so only a count that is ahead is news.
        let known = *self.lapses.get_or_insert(answer.lapses);
        if answer.lapses.wrapping_sub(known).cast_signed() > 0 {
            self.lapses = Some(answer.lapses);
            if self.lapsed_at.replace(now).is_some_and(|at| now.since(at) < timing.down_after * LAPSE_MEMORY) {
                self.arrears = self.arrears.max(timing.down_after * 2 + timing.heartbeat * 2);
            }
        }
    }

    /// The leader itself was paused for `lost`. That is not the member's fault, but it is bad service.
    pub(super) fn on_pause(&mut self, lost: Duration, timing: &Timing) {
        self.leased_at += lost;
        let missed = lost.as_micros() / timing.heartbeat.as_micros().max(1);
        self.rounds = self.rounds.saturating_add(u32::try_from(missed).unwrap_or(u32::MAX));
    }

    pub(super) fn goes_short(&self, now: Instant, timing: &Timing) -> bool {
        now.since(self.leased_at) > timing.heartbeat * 3
    }

    /// `elapsed` has passed, and a quorum was well served.
    pub(super) fn account(&mut self, elapsed: Duration, now: Instant, timing: &Timing) {
        self.arrears = match self.goes_short(now, timing) {
            true => (self.arrears + elapsed * 2).min(timing.down_after * 4),
            false => self.arrears.saturating_sub(elapsed),
        };
    }

    /// Its work should run elsewhere.
    pub(super) fn is_failing(&self, timing: &Timing) -> bool {
        self.arrears >= timing.down_after * 2
    }

    /// It has had the time to give its work up, too.
    pub(super) fn is_hopeless(&self, timing: &Timing) -> bool {
        self.arrears >= timing.down_after * 4
    }

    /// Scores the rounds since the last call.
    pub(super) fn close_period(&mut self) {
        let (rounds, served) = (std::mem::take(&mut self.rounds), std::mem::take(&mut self.served));
        self.score = if rounds < LEAST_ROUNDS { 100 } else { served.saturating_mul(100) / rounds };
    }

    pub(super) fn is_well_served(&self) -> bool {
        self.score > 50
    }
}
