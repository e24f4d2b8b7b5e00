use quorate_core::Incarnation;
use quorate_sim::{Node, Process};
use serde::{Deserialize, Serialize};

/// An address and a generation, as foca's users write it. One process can go through several.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// Its incarnation only tells the checkers which process is meant.
    pub(crate) process: Process,
    /// Milliseconds at the start, plus one for each renewal, so a restart outranks what came before it.
    pub(crate) generation: u64,
    pub(crate) renews: bool,
}

impl Identity {
    /// Whoever is at `address`. foca accepts an announcement for any identity at its own address.
    pub(crate) fn anyone_at(address: Node) -> Self {
        Self { process: Process::new(address, Incarnation(0)), generation: 0, renews: false }
    }
}

impl foca::Identity for Identity {
    type Addr = Node;

    fn renew(&self) -> Option<Self> {
        self.renews.then(|| Self { generation: self.generation + 1, ..self.clone() })
    }

    fn addr(&self) -> Node {
        self.process.address
    }

    fn win_addr_conflict(&self, adversary: &Self) -> bool {
        self.generation > adversary.generation
    }
}
