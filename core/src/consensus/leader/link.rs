//! Whether a member's link is good enough for a quorum to depend on its vote.
//!
//! A seed that is slow or loses frames would otherwise promote joiners until it needed one, lose its quorum, and found again for ever.

use std::time::Duration;

use crate::{Instant, Timing};

/// A member that has missed a round must answer this many in a row.
const STREAK: u8 = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Link {
    pub(super) since: Instant,
    /// How long its last pong took, or else its first answer.
    round_trip: Option<Duration>,
    next_round: u64,
    /// How many more rounds it must answer without a gap.
    owed: u8,
}

impl Link {
    pub(super) fn new(now: Instant, first_round: u64) -> Self {
        Self { since: now, round_trip: None, next_round: first_round, owed: 0 }
    }

    pub(super) fn on_answer(&mut self, round: u64, was_repeated: bool, now: Instant) {
        self.round_trip.get_or_insert(now.since(self.since));
        if round >= self.next_round {
            self.owed = if round == self.next_round && !was_repeated { self.owed.saturating_sub(1) } else { STREAK };
            self.next_round = round + 1;
        }
    }

    pub(super) fn on_pong(&mut self, round_trip: Duration) {
        self.round_trip = Some(round_trip);
    }

    /// A leader that needed its vote would step aside before that came.
    pub(super) fn is_too_slow(&self, timing: &Timing) -> bool {
        self.round_trip.is_some_and(|round_trip| round_trip + timing.heartbeat / 5 >= timing.unreachable_after)
    }

    pub(super) fn is_dependable(&self, timing: &Timing) -> bool {
        self.owed == 0 && !self.is_too_slow(timing)
    }
}
