//! Why two owners never overlap.
//!
//! An owner runs work until `lease` after a reading of its own clock, its stamp, that the leader has confirmed. The
//! leader confirms it once a quorum has answered a round sent after the stamp arrived. That proves that nobody knew a
//! view without the owner when the stamp was taken. Whoever inherits the work counts the failover wait from seeing
//! such a view, so from a later moment, and the wait outlasts the lease even if its clock is fast and the owner's slow.

use std::collections::VecDeque;
use std::time::Duration;

use super::Config;
use crate::{Instant, Ratio};

/// One member's stamps, on their way through the leader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Stamps {
    arrived: Option<Instant>,
    /// Stamps, each with the first round that was sent after it arrived. A slow leader has several rounds open, and if
    /// stamps took turns, each would wait two round trips and leases would lapse.
    waiting: VecDeque<(Instant, u64)>,
    confirmed: Option<Instant>,
}

impl Stamps {
    #[inline]
    pub(super) fn arrived(&mut self, stamp: Instant) {
        self.arrived = self.arrived.max(Some(stamp));
    }

    /// A quorum has answered the round `quorate`, and the round `outgoing` is about to be sent.
    #[inline]
    pub(super) fn advance(&mut self, quorate: u64, outgoing: u64) {
        while let Some((stamp, _)) = self.waiting.pop_front_if(|(_, round)| *round <= quorate) {
            self.confirmed = self.confirmed.max(Some(stamp));
        }
        if let Some(stamp) = self.arrived.take() {
            self.waiting.push_back((stamp, outgoing));
        }
    }

    pub(super) fn confirmed(&self) -> Option<Instant> {
        self.confirmed
    }
}

/// The owner's side.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Lease {
    expiry: Instant,
}

impl Lease {
    pub(super) fn expiry(&self) -> Instant {
        self.expiry
    }

    #[inline]
    pub(super) fn is_valid(&self, now: Instant) -> bool {
        now < self.expiry
    }

    #[inline]
    pub(super) fn extend(&mut self, stamp: Instant, now: Instant, config: &Config) {
        self.expiry = self.expiry.max(stamp.min(now) + config.lease);
    }
}

/// The heir's side: for each recent epoch, when every lease that it ended has run out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Failovers {
    running: VecDeque<(u64, Instant)>,
    waited_out: u64,
}

impl Failovers {
    pub(super) fn saw(&mut self, epoch: u64, now: Instant, config: &Config) {
        self.waited_out(now);
        self.running.push_back((epoch, now + failover_wait(config)));
    }

    /// The latest epoch whose wait is over.
    pub(super) fn waited_out(&mut self, now: Instant) -> u64 {
        while let Some((epoch, _)) = self.running.pop_front_if(|(_, ends)| now >= *ends) {
            self.waited_out = epoch;
        }
        self.waited_out
    }

    /// When the wait for `epoch` ends, if it is running. It began when this process first saw that or a later one.
    pub(super) fn ends_at(&self, epoch: u64) -> Option<Instant> {
        self.running.iter().find(|(seen, _)| *seen >= epoch).map(|&(_, ends)| ends)
    }
}

/// `lease` × (1 + d) / (1 − d), and a millisecond for the rounding of clocks.
fn failover_wait(config: &Config) -> Duration {
    let (one, drift) = (u128::from(Ratio::ONE.millionths()), u128::from(config.max_drift.millionths()));
    let micros = (config.lease.as_micros() * (one + drift)).div_ceil(one - drift);
    Duration::from_micros(u64::try_from(micros).unwrap_or(u64::MAX)) + Duration::from_millis(1)
}
