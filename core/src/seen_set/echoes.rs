use std::collections::{BTreeMap, BTreeSet};

use super::Quorum;
use crate::Address;
use crate::lww::gate::Gate;
use crate::lww::record::{Record, State};
use crate::lww::table::Table;

/// Doubts each record from when it is written until a quorum has shown the same version.
#[derive(Clone, Debug)]
pub(super) struct Echoes<A> {
    quorum: Quorum,
    /// For each doubted record, the peers that have echoed it.
    doubted: BTreeMap<A, BTreeSet<A>>,
}

impl<A: Address> Echoes<A> {
    pub(super) fn new(quorum: Quorum) -> Self {
        Self { quorum, doubted: BTreeMap::new() }
    }
}

impl<A: Address> Gate<A> for Echoes<A> {
    fn changed(&mut self, address: A) {
        self.doubted.insert(address, BTreeSet::new());
    }

    fn shown(&mut self, from: A, records: &[Record<A>], table: &Table<A>) {
        for record in records {
            let Some(peers) = self.doubted.get_mut(&record.address) else { continue };
            let Some(held) = table.get(record.address) else { continue };
            // A node never learns the versions that suspicions of it used up, so with its own record the state counts.
            let is_first_hand = record.address == from || record.address == table.own_address();
            let is_echo = if is_first_hand { record.state == held.state } else { record.version == held.version };
            if is_echo {
                peers.insert(from);
            }
        }
    }

    fn recount(&mut self, table: &Table<A>) -> bool {
        let before = self.doubted.len();
        if before == 0 {
            return false;
        }
        let quorum = self.quorum;
        let votes = |state: State| state.is_full_member() && (quorum == Quorum::Members || state != State::Unreachable);
        let voters = table.records().filter(|record| votes(record.state)).count();
        let own = table.own_address();
        self.doubted.retain(|&address, peers| {
            let echoes = peers.iter().chain([&own]).filter(|&&peer| table.state(peer).is_some_and(votes));
            table.get(address).is_some() && (2 * (peers.len() + 1) <= voters || 2 * echoes.count() <= voters)
        });
        self.doubted.len() < before
    }

    fn doubts(&self) -> impl Iterator<Item = A> {
        self.doubted.keys().copied()
    }
}
