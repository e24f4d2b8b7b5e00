use std::net::SocketAddr;

use quorate_core::settings::{Configure, Setting};
use quorate_core::{ConfigError, consensus, vector_clock};

/// The membership design that a node runs, with its settings. All members of a cluster run the same design.
///
/// [`Configure::set`] changes a setting by name. The typed fields are in [`quorate_core`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Design {
    /// Each view is decided by a quorum of the one before, and work is leased and fenced. The default.
    Consensus(consensus::Config),
    /// Gossip with vector clocks and a downing strategy. Work follows the view, with no leases.
    VectorClock(vector_clock::Config<SocketAddr>),
}

impl Default for Design {
    fn default() -> Self {
        Self::Consensus(consensus::Config::default())
    }
}

impl Configure for Design {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        match self {
            Self::Consensus(config) => config.settings(),
            Self::VectorClock(config) => config.settings(),
        }
    }

    fn validate(&self) -> Result<(), ConfigError> {
        for setting in self.clone().settings() {
            let value = setting.text();
            if matches!((setting.name(), value.as_str()), ("ownership", "lease") | ("downing", "lease-majority")) {
                let reason = format!("{value} needs an external lease store, which only the simulator has");
                return Err(ConfigError::invalid(setting.name(), reason));
            }
        }
        match self {
            Self::Consensus(config) => config.validate(),
            Self::VectorClock(config) => config.validate(),
        }
    }
}
