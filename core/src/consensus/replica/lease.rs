//! Why two owners never overlap.
//!
//! An owner runs work until `lease` after a reading of its own clock, its stamp, that the leader has confirmed. The
//! leader confirms it once a quorum has answered a round sent after the stamp arrived. That proves that nobody knew a
//! view without the owner when the stamp was taken. Whoever inherits the work counts the failover wait from seeing
//! such a view, so from a later moment, and the wait outlasts the lease even if its clock is fast and the owner's slow.

use std::collections::VecDeque;
use std::time::Duration;

use crate::consensus::Config;
use crate::{Instant, Ratio};

/// The owner's side.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Lease {
    expiry: Instant,
}

impl Lease {
    pub(crate) fn expiry(&self) -> Instant {
        self.expiry
    }

    #[inline]
    pub(crate) fn is_valid(&self, now: Instant) -> bool {
        now < self.expiry
    }

    #[inline]
    pub(crate) fn extend(&mut self, stamp: Instant, now: Instant, config: &Config) {
        self.expiry = self.expiry.max(stamp.min(now) + config.lease);
    }
}

/// The heir's side: for each recent epoch, when every lease that it ended has run out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Failovers {
    running: VecDeque<(u64, Instant)>,
    waited_out: u64,
}

impl Failovers {
    pub(crate) fn saw(&mut self, epoch: u64, now: Instant, config: &Config) {
        self.waited_out(now);
        self.running.push_back((epoch, now + failover_wait(config)));
    }

    /// The latest epoch whose wait is over.
    pub(crate) fn waited_out(&mut self, now: Instant) -> u64 {
        while let Some((epoch, _)) = self.running.pop_front_if(|(_, ends)| now >= *ends) {
            self.waited_out = epoch;
        }
        self.waited_out
    }

    /// When the wait for `epoch` ends, if it is running. It began when this process first saw that or a later one.
    pub(crate) fn ends_at(&self, epoch: u64) -> Option<Instant> {
        self.running.iter().find(|(seen, _)| *seen >= epoch).map(|&(_, ends)| ends)
    }
}

/// `lease` × (1 + d) / (1 − d), and a millisecond for the rounding of clocks.
pub(crate) fn failover_wait(config: &Config) -> Duration {
    let (one, drift) = (u128::from(Ratio::ONE.millionths()), u128::from(config.max_drift.millionths()));
    let micros = (config.lease.as_micros() * (one + drift)).div_ceil(one - drift);
    Duration::from_micros(u64::try_from(micros).unwrap_or(u64::MAX)) + Duration::from_millis(1)
}
