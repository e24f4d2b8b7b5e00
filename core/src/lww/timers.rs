use crate::Instant;

/// Timers that are due at the same instant fire in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Timer {
    Start,
    SeedRetry,
    Gossip,
    /// Heartbeats, then the failure check.
    Heartbeat,
    Sweep,
    WeaklyUp,
    Found,
    Departure,
}

const ALL: [Timer; 8] = {
    use Timer::*;
    [Start, SeedRetry, Gossip, Heartbeat, Sweep, WeaklyUp, Found, Departure]
};

/// Each timer fires once. A periodic one is set again by its rule, so after a pause its period starts afresh.
#[derive(Clone, Debug)]
pub(super) struct Timers {
    due: [Instant; ALL.len()],
    earliest: Instant,
}

impl Timers {
    pub(super) fn starting(now: Instant) -> Self {
        let mut timers = Self { due: [Instant::MAX; ALL.len()], earliest: Instant::MAX };
        timers.set(Timer::Start, now);
        timers
    }

    #[inline]
    pub(super) fn earliest(&self) -> Instant {
        self.earliest
    }

    #[inline]
    pub(super) fn set(&mut self, timer: Timer, at: Instant) {
        self.due[timer as usize] = at;
        self.earliest = self.due.into_iter().fold(Instant::MAX, Instant::min);
    }

    /// Takes the timer that has been due longest.
    #[inline]
    pub(super) fn pop_due(&mut self, now: Instant) -> Option<Timer> {
        if now < self.earliest || self.earliest == Instant::MAX {
            return None;
        }
        let timer = ALL[self.due.iter().position(|&at| at == self.earliest)?];
        self.set(timer, Instant::MAX);
        Some(timer)
    }
}
