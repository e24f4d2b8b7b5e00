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

/// The manual's Rust blocks, as doctests. They are here because a published crate cannot reach outside its folder.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../docs/own-protocol.md")]
    struct OwnProtocol;

    #[doc = include_str!("../../../docs/scenarios.md")]
    struct Scenarios;

    #[doc = include_str!("../../../docs/hunting.md")]
    struct Hunting;
}
