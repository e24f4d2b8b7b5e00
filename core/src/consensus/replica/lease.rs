//! Why two owners never overlap.
//!
//! An owner runs work until `lease` after a reading of its own clock, its stamp, that the leader has confirmed. The
//! leader confirms it once a quorum has answered a round sent after the stamp arrived. So the leader that removes an
//! owner knows a moment after which no stamp of it will ever be confirmed (`leader/stamps.rs`). The failover wait counts
//! from there, and outlasts the lease even if every clock that measures a part of it is fast and the owner's is slow.

use std::collections::VecDeque;
use std::time::Duration;

use crate::consensus::Config;
use crate::consensus::frames::Grant;
use crate::{Instant, Ratio};

/// Whether a lease that ends at `expiry` would outlast the loss of the next round. The shortest lease can be down to
/// two heartbeats when it arrives, and must still do.
#[inline]
pub(crate) fn is_ample(expiry: Instant, now: Instant, config: &Config) -> bool {
    expiry > now + (config.timing.heartbeat * 2).min(config.lease / 4)
}

/// The owner's side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lease {
    expiry: Instant,
    /// When it was last extended, or the process began to wait for its first.
    renewed_at: Instant,
    /// Since when it has been valid without a break.
    unbroken_since: Instant,
    /// When it last came back after a time without a quorum, and the time before.
    regained_at: [Instant; 2],
}

impl Lease {
    pub(crate) fn new(now: Instant) -> Self {
        Self { expiry: Instant::ZERO, renewed_at: now, unbroken_since: now, regained_at: [Instant::ZERO; 2] }
    }

    pub(crate) fn expiry(&self) -> Instant {
        self.expiry
    }

    #[inline]
    pub(crate) fn renewed_at(&self) -> Instant {
        self.renewed_at
    }

    #[inline]
    pub(crate) fn unbroken_since(&self) -> Instant {
        self.unbroken_since
    }

    pub(crate) fn was_regained_twice_since(&self, then: Instant) -> bool {
        self.regained_at[1] > then
    }

    #[inline]
    pub(crate) fn is_valid(&self, now: Instant) -> bool {
        now < self.expiry
    }

    /// When it would end if `stamp` were confirmed.
    #[inline]
    pub(crate) fn expiry_with(&self, stamp: Instant, now: Instant, config: &Config) -> Instant {
        self.expiry.max(stamp.min(now) + config.lease)
    }

    #[inline]
    pub(crate) fn extend(&mut self, stamp: Instant, now: Instant, config: &Config) {
        let expiry = self.expiry_with(stamp, now, config);
        if !self.is_valid(now) {
            self.unbroken_since = now;
            let outlasted_a_takeover =
                now.since(self.renewed_at) > config.timing.unreachable_after + config.timing.heartbeat * 4;
            if now < expiry && self.expiry > Instant::ZERO && outlasted_a_takeover {
                self.regained_at = [now, self.regained_at[0]];
            }
        }
        if expiry > self.expiry {
            (self.expiry, self.renewed_at) = (expiry, now);
        }
    }
}

/// The waiting side: when this process first saw each recent epoch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Failovers {
    seen: VecDeque<(u64, Instant)>,
    /// It saw this epoch more than a whole failover wait ago.
    pub(crate) waited_out: u64,
}

impl Failovers {
    pub(crate) fn saw(&mut self, epoch: u64, now: Instant, config: &Config) {
        let whole_wait = config.failover_wait();
        while let Some((epoch, _)) = self.seen.pop_front_if(|(_, at)| now >= *at + whole_wait) {
            self.waited_out = epoch;
        }
        self.seen.push_back((epoch, now));
    }

    /// When the first of the waits ends that keep `grants` without an owner.
    pub(crate) fn next_end<A>(&self, grants: &[Grant<A>], now: Instant, config: &Config) -> Option<Instant> {
        let waits = grants.iter().filter(|grant| grant.owner.is_none()).map(|grant| self.wait_left(grant, now, config));
        waits.filter(|left| !left.is_zero()).min().map(|left| now + left)
    }

    /// Whether `grant` has no wait, or one that was over by the moment `at`.
    pub(crate) fn was_over_by<A>(&self, grant: &Grant<A>, at: Option<Instant>, config: &Config) -> bool {
        grant.wait == Ratio::ZERO || at.is_some_and(|at| self.wait_left(grant, at, config).is_zero())
    }

    /// For how much longer an earlier owner may run the item of `grant`.
    pub(crate) fn wait_left<A>(&self, grant: &Grant<A>, now: Instant, config: &Config) -> Duration {
        if grant.wait == Ratio::ZERO || grant.epoch <= self.waited_out {
            return Duration::ZERO;
        }
        // The grant was decided before this process saw its epoch, or a later one.
        let Some(&(_, seen_at)) = self.seen.iter().find(|(epoch, _)| *epoch >= grant.epoch) else {
            return config.failover_wait();
        };
        (seen_at + grant.wait.of(config.failover_wait())).since(now)
    }
}
