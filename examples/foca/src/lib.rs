//! The published `foca` crate, unchanged, as a Quorate protocol.

mod adapter;
mod config;
mod identity;

use quorate_sim::Design;

/// The mark for each time that foca learns it was declared down, and comes back under a new identity.
pub const FORCED_REJOIN: &str = "forced-rejoin";

/// foca with its LAN preset.
pub fn design() -> Design {
    Design::of::<adapter::Adapter>("foca", "The foca crate: SWIM with suspicion, and no leader or agreed view.")
}
