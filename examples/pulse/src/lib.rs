//! A small protocol of your own under Quorate.

mod invariant;
mod protocol;

pub use invariant::PromptRemoval;
pub use protocol::{Config, Message, Pulse};
use quorate_sim::Design;

/// The protocol, judged by the built-in invariants and by its own.
pub fn design() -> Design {
    Design::of::<Pulse>("pulse", "Everyone beats to everyone, and drops whoever falls silent.")
        .with_invariant(PromptRemoval::default)
}
