use quorate_core::consensus::Consensus;
use quorate_core::lww::Lww;
use quorate_core::seen_set::SeenSet;
use quorate_core::settings::normalize_name;
use quorate_core::vector_clock::VectorClock;

use super::Design;
use crate::Node;

impl Design {
    /// The designs that Quorate ships, from the status quo to its own.
    pub fn builtins() -> Vec<Self> {
        vec![
            Self::of_cloneable::<Lww<Node>>(
                "lww",
                "The status quo: the higher version wins, and leaders act on their local view.",
            ),
            Self::of_cloneable::<SeenSet<Node>>(
                "seen-set",
                "lww with the leave handshake, and leaders that wait for a quorum to echo their records.",
            ),
            Self::of_cloneable::<VectorClock<Node>>(
                "vector-clock",
                "The Akka and Pekko model: leaders act once gossip has converged.",
            ),
            Self::default(),
        ]
    }

    /// The built-in design called `name`.
    pub fn builtin(name: &str) -> Option<Self> {
        let name = normalize_name(name);
        Self::builtins().into_iter().find(|design| design.name() == name)
    }
}

/// `consensus`.
impl Default for Design {
    fn default() -> Self {
        Self::of_cloneable::<Consensus<Node>>(
            "consensus",
            "Quorate's own: each view is decided by a quorum of the one before.",
        )
    }
}
