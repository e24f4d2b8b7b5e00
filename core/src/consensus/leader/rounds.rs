//! The leader's numbered rounds. One round is at once a heartbeat, a proposal, a commit and a lease renewal.
//!
//! Every round from a proposal's first on brings it to each voter that has not accepted it. So the proposal is decided
//! exactly when one of those rounds has been answered by a quorum.

use std::collections::VecDeque;
use std::time::Duration;

use crate::consensus::context::Context;
use crate::consensus::frames::{Quorum, Tally};
use crate::{Address, Instant, Timing};

/// A stamp takes one round to fetch, one to back, and one to return.
const ROUNDS_TO_RENEW_A_LEASE: u8 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Rounds {
    latest: Sent,
    /// Rounds of this view that no quorum has answered yet, oldest first.
    open: VecDeque<(Sent, Tally)>,
    /// The latest round that a quorum answered, and when it had.
    quorate: u64,
    quorate_at: Instant,
    /// How long that took.
    pub(super) round_trip: Duration,
    /// The time up to which `quorum_time` and `deficit` are counted.
    counted_until: Instant,
    /// Whether that round belongs to this view.
    pub(super) settled: bool,
    /// How many answers to the latest round are still expected.
    pub(super) awaited: usize,
    /// A clock that runs only while a quorum answers.
    quorum_time: Duration,
    /// By how much the time without a quorum has lately outweighed the time with one.
    deficit: Duration,
    /// The leader has been paused since a quorum last answered.
    was_paused: bool,
    /// How many more rounds go out as soon as the one before is answered.
    early_rounds: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Sent {
    number: u64,
    at: Instant,
}

impl Rounds {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            latest: Sent { number: 0, at: now },
            open: VecDeque::new(),
            quorate: 0,
            counted_until: now,
            quorate_at: now,
            round_trip: Duration::ZERO,
            settled: false,
            awaited: 0,
            quorum_time: Duration::ZERO,
            deficit: Duration::ZERO,
            was_paused: false,
            early_rounds: ROUNDS_TO_RENEW_A_LEASE,
        }
    }

    /// Answers given in one view say nothing about a quorum of the next.
    pub(super) fn enter_view(&mut self) {
        self.open.clear();
        self.settled = false;
    }

    pub(super) fn latest(&self) -> u64 {
        self.latest.number
    }

    pub(super) fn upcoming(&self) -> u64 {
        self.latest.number + 1
    }

    pub(super) fn quorate(&self) -> u64 {
        self.quorate
    }

    pub(super) fn quorum_time(&self) -> Duration {
        self.quorum_time
    }

    pub(super) fn next_beat(&self, timing: &Timing) -> Instant {
        self.latest.at + timing.heartbeat
    }

    /// Whether a round should go out ahead of time. It helps no lease until a quorum has answered the one before.
    pub(super) fn in_a_hurry(&self) -> bool {
        self.early_rounds > 0 && self.open.is_empty()
    }

    pub(super) fn hurry(&mut self) {
        self.early_rounds = ROUNDS_TO_RENEW_A_LEASE;
    }

    /// The leader was paused for `lost`, which counts neither as time with a quorum nor as time without.
    pub(super) fn on_pause(&mut self, lost: Duration) {
        self.counted_until += lost;
        // It has read all that came during the first, so a stutter must not keep a deaf leader in office.
        if !std::mem::replace(&mut self.was_paused, true) {
            self.quorate_at += lost;
        }
    }

    /// Whether it has had no quorum for long, or keeps missing more rounds than it makes.
    pub(super) fn has_lost_quorum(&self, now: Instant, timing: &Timing) -> bool {
        now.since(self.quorate_at) + self.deficit >= timing.unreachable_after
    }

    /// When the leader knows who answers: once all have, or a moment after a quorum did.
    pub(super) fn answered_at(&self, timing: &Timing) -> Option<Instant> {
        let complete = self.awaited == 0 && self.open.is_empty();
        self.settled.then(|| if complete { self.quorate_at } else { self.quorate_at + timing.heartbeat / 10 })
    }

    pub(super) fn begin<A: Address>(&mut self, now: Instant, quorum: &Quorum<A>, me: A) {
        self.latest = Sent { number: self.upcoming(), at: now };
        self.early_rounds -= u8::from(self.in_a_hurry());
        self.open.push_back((self.latest, Tally::default()));
        self.count(quorum, me, self.latest.number - 1, self.latest.number);
    }

    /// An answer to one round also stands for the rounds before it, back to the voter's `previous` answer.
    pub(super) fn count<A: Address>(&mut self, quorum: &Quorum<A>, voter: A, previous: u64, round: u64) {
        for (sent, tally) in &mut self.open {
            if previous < sent.number && sent.number <= round {
                quorum.count(tally, voter);
            }
        }
    }

    /// Closes the rounds that a quorum has answered, and says when the latest of them was sent.
    pub(super) fn close<A: Address>(&mut self, cx: &Context<A>, quorum: &Quorum<A>) -> Option<Instant> {
        let index = self.open.iter().rposition(|&(_, tally)| quorum.is_met_by(tally))?;
        let (sent, _) = self.open.drain(..=index).next_back()?;
        let gap = sent.at.since(self.counted_until);
        self.counted_until = self.counted_until.max(sent.at);
        let quorum_time = gap.min(cx.timing().heartbeat);
        self.quorum_time += quorum_time;
        self.deficit = (self.deficit + (gap - quorum_time)).saturating_sub(quorum_time);
        (self.quorate, self.quorate_at, self.settled) = (sent.number, cx.now, true);
        (self.round_trip, self.was_paused) = (cx.now.since(sent.at), false);
        Some(sent.at)
    }
}
