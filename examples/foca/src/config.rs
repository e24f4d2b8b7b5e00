use std::num::NonZeroU32;

use quorate_core::settings::{Configure, Setting};
use quorate_core::{Capabilities, ConfigError};

#[derive(Clone)]
pub(crate) struct Config {
    cluster_size: u32,
    notify_down_members: bool,
    pub(crate) rejoin: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { cluster_size: 5, notify_down_members: true, rejoin: true }
    }
}

impl Configure for Config {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting::new("cluster-size", "The size that foca's LAN preset is tuned for.", &mut self.cluster_size),
            Setting::new("notify-down-members", "Tell a sender that it is down.", &mut self.notify_down_members),
            Setting::new("rejoin", "Once down, renew the identity instead of stopping.", &mut self.rejoin),
        ]
    }

    fn validate(&self) -> Result<(), ConfigError> {
        if self.cluster_size == 0 { Err(ConfigError::invalid("cluster-size", "it must be at least 1")) } else { Ok(()) }
    }
}

impl Config {
    pub(crate) fn for_foca(&self) -> foca::Config {
        let preset = foca::Config::new_lan(NonZeroU32::new(self.cluster_size).unwrap_or(NonZeroU32::MIN));
        foca::Config { notify_down_members: self.notify_down_members, ..preset }
    }

    pub(crate) fn capabilities(&self) -> Capabilities {
        let (foca, mut capabilities) = (self.for_foca(), Capabilities::default());
        capabilities.graceful_leave = true;
        capabilities.incarnations = true;
        // At the soonest, a member is suspected when the round in which it missed a probe ends.
        capabilities.timing.heartbeat = foca.probe_rtt;
        capabilities.timing.unreachable_after = foca.probe_period;
        capabilities.timing.down_after = foca.probe_period + foca.suspect_to_down_after;
        capabilities
    }
}
