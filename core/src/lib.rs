//! Cluster membership, graceful leave and work hand-off as pure state machines.

pub mod consensus;
pub mod lww;
mod parts;
mod protocol;
mod rng;
pub mod seen_set;
pub mod settings;
pub mod vector_clock;
mod vocabulary;
mod wire;

pub use parts::gossip_settings::{Downing, GossipSettings, Ownership, Referee};
pub use protocol::{Inspect, Protocol};
pub use rng::Rng;
pub use settings::ConfigError;
pub use settings::timing::{Detector, Timing};
pub use vocabulary::*;
pub use wire::{DecodeError, Wire};
