use std::time::Duration;

use crate::settings::timing::check_period;
use crate::settings::{Configure, Setting, choices};
use crate::{Address, Capabilities, ConfigError, GossipSettings, Ownership, Timing};

/// The settings of [`Lww`](super::Lww). The defaults are those of actor-ts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config<A> {
    /// Heartbeats, failure detection and the leave deadline.
    pub timing: Timing,
    /// Gossip, downing and ownership.
    pub gossip: GossipSettings<A>,
    /// How a member leaves, and whether it helps others to.
    pub leave: Leave,
    /// Whose acknowledgment a leaver waits for under [`Leave::Handshake`].
    pub leave_acks: LeaveAcks,
    /// How often a joiner dials its seeds: 3 s.
    pub seed_retry: Duration,
    /// A process with no seed but itself founds a cluster, even under [`Founding::Never`](crate::Founding::Never): on.
    pub found_without_seeds: bool,
    /// The wait after which a process that is still not up makes itself so, seeds or no seeds: never.
    pub found_after: Option<Duration>,
    /// A strategy decides nothing until it has counted this many members once: 0.
    ///
    /// Without it, `static-quorum` downs every cluster while it forms.
    pub downing_from: u32,
    /// A member that is evicted for its silence leaves a tombstone, so that gossip cannot bring it back: off.
    pub tombstone_on_eviction: bool,
}

/// How a member leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Leave {
    /// It tells each peer once, drops its work and stops.
    BestEffort,
    /// It repeats itself until acknowledged, releases its work, and waits to be removed.
    Handshake,
}

choices!(Leave { BestEffort => "best-effort", Handshake => "handshake" });

/// Whose acknowledgment ends each announcement of a leave handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LeaveAcks {
    /// Every reachable peer's.
    All,
    /// Any one peer's. The rest may have to wait for gossip.
    One,
}

choices!(LeaveAcks { All => "all", One => "one" });

impl<A> Default for Config<A> {
    fn default() -> Self {
        Self {
            timing: Timing::default(),
            gossip: GossipSettings::default(),
            leave: Leave::BestEffort,
            leave_acks: LeaveAcks::All,
            seed_retry: Duration::from_secs(3),
            found_without_seeds: true,
            found_after: None,
            downing_from: 0,
            tombstone_on_eviction: false,
        }
    }
}

impl<A: Address> Configure for Config<A> {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        let mut settings = self.timing.settings();
        settings.extend(self.gossip.settings());
        settings.extend([
            Setting::new("leave", "How a member leaves.", &mut self.leave),
            Setting::new("leave-acks", "Whose acknowledgment a handshake waits for.", &mut self.leave_acks),
            Setting::new("seed-retry", "How often a joiner dials its seeds.", &mut self.seed_retry),
            Setting::new("found-without-seeds", "A node with no seeds makes itself up.", &mut self.found_without_seeds),
            Setting::new("found-after", "The wait before a joiner makes itself up.", &mut self.found_after),
            Setting::new("downing-from", "The cluster size that switches a strategy on.", &mut self.downing_from),
            Setting::new("tombstone-on-eviction", "An eviction leaves a tombstone.", &mut self.tombstone_on_eviction),
        ]);
        settings
    }

    fn validate(&self) -> Result<(), ConfigError> {
        self.timing.validate()?;
        self.gossip.validate()?;
        check_period("seed-retry", self.seed_retry)?;
        if self.leave == Leave::BestEffort && self.leave_acks == LeaveAcks::One {
            let reason = "nobody acknowledges a best-effort leave, so it needs `leave=handshake`";
            return Err(ConfigError::invalid("leave-acks", reason));
        }
        Ok(())
    }
}

impl<A> Config<A> {
    pub(crate) fn capabilities(&self) -> Capabilities {
        Capabilities {
            agreed_founding: true,
            leader: true,
            graceful_leave: true,
            work: true,
            work_failures: false,
            mixed_work: false,
            even_shards: true,
            fences: self.gossip.ownership == Ownership::Lease,
            incarnations: true,
            timing: self.timing,
            max_drift: self.gossip.drift_bound(),
            lease_slack: self.gossip.lease_slack(),
            lease_store: self.gossip.uses_lease_store(),
            recovery_wait: Some(self.gossip.recovery_wait() + self.seed_retry * 3),
            ..Capabilities::default()
        }
    }
}
