//! Numbers the processes of a run in order of first mention.

use std::collections::BTreeMap;

use quorate_core::Incarnation;

use crate::{Node, Process};

/// A large cluster asks it a hundred million times, so the usual answer comes from one small array.
#[derive(Clone)]
pub(crate) struct Roster<Id> {
    /// By node number: the process that was last mentioned for the first time.
    newest: Vec<Option<(Incarnation, Id)>>,
    all: BTreeMap<Process, Id>,
    /// By node number, oldest first. Addresses beyond the node numbers, which only a confused protocol names, have none.
    by_node: Vec<Vec<Id>>,
}

impl<Id> Default for Roster<Id> {
    fn default() -> Self {
        Self { newest: Vec::new(), all: BTreeMap::new(), by_node: Vec::new() }
    }
}

impl<Id: Copy> Roster<Id> {
    #[inline]
    pub(crate) fn find(&self, process: Process) -> Option<Id> {
        match self.newest.get(process.address.index()) {
            Some(&Some((incarnation, id))) if incarnation == process.incarnation => Some(id),
            _ => self.find_older(process),
        }
    }

    #[inline(never)]
    fn find_older(&self, process: Process) -> Option<Id> {
        self.all.get(&process).copied()
    }

    pub(crate) fn add(&mut self, process: Process, id: Id) {
        self.all.insert(process, id);
        if process.address.0 <= Node::MAX_NUMBER {
            let place = process.address.index();
            let length = self.newest.len().max(place + 1);
            self.newest.resize(length, None);
            self.by_node.resize(length, Vec::new());
            self.newest[place] = Some((process.incarnation, id));
            self.by_node[place].push(id);
        }
    }

    /// Oldest first.
    pub(crate) fn at(&self, node: Node) -> &[Id] {
        self.by_node.get(node.index()).map_or(&[], Vec::as_slice)
    }

    /// Each node up to the highest that was mentioned, with its processes.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = (Node, &[Id])> {
        (0..).map(Node).zip(self.by_node.iter().map(Vec::as_slice))
    }
}
