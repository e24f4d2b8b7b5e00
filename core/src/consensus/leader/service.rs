//! How well each member's lease is kept up, and whose fault it is if badly.
//!
//! A member that goes short while a quorum is well served is at fault, and loses its work. If no quorum is well served,
//! the fault may be the leader's, and it gives way.

use std::time::Duration;

use crate::consensus::frames::Answer;
use crate::{Instant, Timing};

/// With arrears of this many times `down-after`, a member is asked for its work.
const FAILING: u32 = 2;
/// A second lapse within this many times `down-after` shows that a member cannot keep its work.
const LAPSE_MEMORY: u32 = 12;
/// The weight of one round in a score.
const ROUND: u32 = 256;
/// A new member's first lease takes a few rounds, which do not count against its link for this many heartbeats.
const WARM_UP: u32 = 6;

/// A few rounds take no longer than this, however long `down-after` is.
pub(super) fn last_chance(timing: &Timing) -> Duration {
    (timing.down_after * 3).min(timing.heartbeat * 30)
}

/// Arrears that are soon paid off if the member keeps a lease, and soon cost it its work if not.
pub(super) fn nearly_failing(timing: &Timing) -> Duration {
    timing.down_after * FAILING * 3 / 4
}

/// The arrears at which a member that has kept its work is evicted.
fn hopeless(timing: &Timing) -> Duration {
    timing.down_after * FAILING + last_chance(timing)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Service {
    /// When an answer last showed a lease with time to spare, or the leader began to expect one.
    leased_at: Instant,
    pub(super) has_leased: bool,
    /// Twice the time that it has gone short, less the time that it has not. One outage that is too short for an
    /// eviction is then too short to cost it its work, but frequent ones add up.
    pub(super) arrears: Duration,
    /// The count of lapses that it last reported, and whether that has grown since the last review.
    lapses: Option<u8>,
    pub(super) has_lapsed: bool,
    /// Its lease has lapsed since the last review, or nearly.
    pub(super) has_run_low: bool,
    /// When it last had a lapse that was its own fault.
    lapsed_at: Option<Instant>,
    /// The recent rounds, and those that renewed the lease at the first attempt. Both fade with every review.
    rounds: u32,
    served: u32,
    /// The latest round that had to be sent to it again.
    pub(super) repeated: u64,
    /// The percentage of recent rounds that served it, as of the last review.
    pub(super) score: u32,
}

impl Service {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            leased_at: now,
            has_leased: false,
            arrears: Duration::ZERO,
            lapses: None,
            has_lapsed: false,
            has_run_low: false,
            lapsed_at: None,
            rounds: 8 * ROUND,
            served: 8 * ROUND,
            repeated: 0,
            score: 100,
        }
    }

    #[inline]
    pub(super) fn on_round(&mut self, now: Instant, timing: &Timing) {
        if self.has_leased || now.since(self.leased_at) > timing.heartbeat * WARM_UP {
            self.rounds = self.rounds.saturating_add(ROUND);
        }
    }

    /// Returns whether the answer tells of a new lapse.
    #[inline]
    pub(super) fn on_answer(&mut self, answer: &Answer, now: Instant) -> bool {
        self.has_run_low |= self.has_leased && !answer.is_leased;
        if answer.is_leased {
            (self.leased_at, self.has_leased) = (now, true);
            if answer.round != self.repeated {
                self.served = self.rounds.min(self.served.saturating_add(ROUND));
            }
        }
        // Answers may come out of order, so only a count that is ahead is news.
        let is_news = answer.lapses.wrapping_sub(*self.lapses.get_or_insert(answer.lapses)).cast_signed() > 0;
        if is_news {
            (self.lapses, self.has_lapsed, self.has_run_low) = (Some(answer.lapses), true, true);
            self.served /= 2;
        }
        is_news
    }

    pub(super) fn inherit(&mut self, arrears: Duration, timing: &Timing) {
        self.arrears = self.arrears.max(arrears.min(hopeless(timing)));
    }

    /// The leader itself was paused for `lost`, which is not the member's fault.
    pub(super) fn on_pause(&mut self, lost: Duration) {
        self.leased_at += lost;
    }

    /// A review is due.
    #[inline]
    pub(super) fn rescore(&mut self) {
        self.has_run_low = false;
        self.score = (u64::from(self.served) * 100 / u64::from(self.rounds.max(1))) as u32;
        (self.rounds, self.served) = (self.rounds - self.rounds / 8, self.served - self.served / 8);
    }

    #[inline]
    pub(super) fn goes_short(&self, now: Instant, timing: &Timing) -> bool {
        now > self.leased_at + timing.heartbeat * 3
    }

    /// Whether there is nothing to account for, and no doubt that it is well served.
    #[inline]
    pub(super) fn is_in_order(&self, now: Instant, timing: &Timing) -> bool {
        self.is_served_well() && !self.has_lapsed && self.arrears.is_zero() && !self.goes_short(now, timing)
    }

    pub(super) fn is_served_well(&self) -> bool {
        self.score > 75
    }

    pub(super) fn is_served_badly(&self) -> bool {
        self.score <= 50
    }

    /// `elapsed` has passed, and a quorum did not go short.
    pub(super) fn account(&mut self, elapsed: Duration, now: Instant, timing: &Timing) {
        self.arrears = match self.goes_short(now, timing) {
            true => (self.arrears + elapsed * 2).min(hopeless(timing)),
            false => self.arrears.saturating_sub(elapsed),
        };
    }

    /// Deals with a lapse since the last review. It is the member's fault only if a quorum is served well.
    pub(super) fn judge_lapse(&mut self, is_own_fault: bool, now: Instant, timing: &Timing) {
        if std::mem::take(&mut self.has_lapsed)
            && is_own_fault
            && self.lapsed_at.replace(now).is_some_and(|at| now.since(at) < timing.down_after * LAPSE_MEMORY)
        {
            self.arrears = self.arrears.max(timing.down_after * FAILING + timing.heartbeat * 2);
        }
    }

    /// Its work should run elsewhere.
    pub(super) fn is_failing(&self, timing: &Timing) -> bool {
        self.arrears >= timing.down_after * FAILING
    }

    /// It has had the time to give its work up, too.
    pub(super) fn is_hopeless(&self, timing: &Timing) -> bool {
        self.arrears >= hopeless(timing)
    }
}
