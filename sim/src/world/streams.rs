use quorate_core::Rng;

use crate::Node;

/// Each purpose has its own random stream, so that removing one step disturbs the rest of a run little.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Forming,
    Clocks,
    Drops,
    LeaseStore,
    Disk(Node),
    /// The identity and frames of the `nth` process on a node.
    Process {
        node: Node,
        nth: u32,
    },
}

impl Stream {
    pub(super) fn of(self, seed: u64) -> Rng {
        let number = match self {
            Self::Forming => 0,
            Self::Clocks => 1,
            Self::Drops => 2,
            Self::LeaseStore => 3,
            Self::Disk(node) => 1 << 31 | u64::from(node.0),
            Self::Process { node, nth } => (u64::from(node.0) + 1) << 32 | u64::from(nth),
        };
        // The top bits keep the world's streams apart from the generator's.
        Rng::new(seed, 0b101 << 61 | number)
    }
}
