use std::time::Duration;

use crate::settings::timing::{check_at_least, check_period};
use crate::settings::{Configure, Setting};
use crate::{ConfigError, Ratio, Timing};

/// The settings of [`Consensus`](super::Consensus).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Config {
    /// The thresholds that every design has.
    pub timing: Timing,
    /// How long an owner may run work on one confirmation: 6 s. All members must have the same.
    ///
    /// Work rides out the loss of the leader if this exceeds `unreachable_after` by four heartbeats. A longer lease
    /// makes failover slower by as much.
    pub lease: Duration,
    /// How far a clock's rate may be from true: 0.1. All members must have the same.
    pub max_drift: Ratio,
    /// How many removed members a view remembers: 1,024. A joiner that waits through more removals must start again.
    pub tombstones: u32,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            timing: Timing::default(),
            lease: Duration::from_secs(6),
            max_drift: Ratio::from_percent(10),
            tombstones: 1024,
        }
    }
}

impl Config {
    /// How soon an unanswered request is repeated.
    pub(super) fn retry(&self) -> Duration {
        self.timing.heartbeat / 5
    }

    /// How long after its last stamp an owner may still be running, on any clock: `lease` × (1 + d) / (1 − d), and a
    /// millisecond for the rounding of clocks.
    pub(super) fn failover_wait(&self) -> Duration {
        let (one, drift) = (u128::from(Ratio::ONE.millionths()), u128::from(self.max_drift.millionths()));
        let micros = (self.lease.as_micros() * (one + drift)).div_ceil(one - drift);
        Duration::from_micros(u64::try_from(micros).unwrap_or(u64::MAX)) + Duration::from_millis(1)
    }
}

impl Configure for Config {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        let mut settings = self.timing.settings();
        settings.extend([
            Setting::new("lease", "How long an owner may run work on one confirmation.", &mut self.lease),
            Setting::new("max-drift", "How far a clock's rate may be from true.", &mut self.max_drift),
            Setting::new("tombstones", "How many removed members a view remembers.", &mut self.tombstones),
        ]);
        settings
    }

    fn validate(&self) -> Result<(), ConfigError> {
        self.timing.validate()?;
        check_period("lease", self.lease)?;
        // A stamp is two heartbeats old when it is confirmed, and the next confirmation comes a heartbeat later.
        let least = ("six times `heartbeat`", self.timing.heartbeat * 6);
        check_at_least(("lease", self.lease), least, "a few lost frames would stop work")?;
        if self.max_drift >= Ratio::ONE {
            return Err(ConfigError::invalid("max-drift", format!("{} must be below 1", self.max_drift)));
        }
        Ok(())
    }
}
