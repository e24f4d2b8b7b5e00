//! The processes of a run, and what each running one says of the others.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

use quorate_core::{Founding, Status};

use crate::{Node, Process};

/// A process's place in the views.
pub(super) type Pid = usize;

#[derive(Default)]
pub(super) struct Views {
    pids: BTreeMap<Process, Pid>,
    entries: Vec<Entry>,
    running: BTreeMap<Node, Pid>,
}

#[derive(Default)]
pub(super) struct Entry {
    pub(super) running: bool,
    pub(super) paused: bool,
    pub(super) asked_to_leave: bool,
    /// That of the first cluster that it listed a member of, named by the process that began it.
    pub(super) deployment: Option<Pid>,
    /// How many running processes list it.
    pub(super) listers: usize,
    view: Vec<Option<Status>>,
}

impl Entry {
    pub(super) fn sees(&self, other: Pid) -> Option<Status> {
        self.view.get(other).copied().flatten()
    }

    pub(super) fn lists(&self, other: Pid) -> bool {
        self.sees(other).is_some_and(|status| status != Status::Removed)
    }
}

impl Index<Pid> for Views {
    type Output = Entry;

    fn index(&self, pid: Pid) -> &Entry {
        &self.entries[pid]
    }
}

impl IndexMut<Pid> for Views {
    fn index_mut(&mut self, pid: Pid) -> &mut Entry {
        &mut self.entries[pid]
    }
}

impl Views {
    pub(super) fn pid(&mut self, process: Process) -> Pid {
        *self.pids.entry(process).or_insert_with(|| {
            self.entries.push(Entry::default());
            self.entries.len() - 1
        })
    }

    pub(super) fn running(&self) -> impl ExactSizeIterator<Item = &Entry> {
        self.running.values().map(|&pid| &self[pid])
    }

    pub(super) fn running_at(&self, node: Node) -> Option<Pid> {
        self.running.get(&node).copied()
    }

    pub(super) fn start(&mut self, node: Node, pid: Pid, founding: Founding) {
        self[pid].running = true;
        self[pid].deployment = (founding == Founding::Alone).then_some(pid);
        self.running.insert(node, pid);
    }

    pub(super) fn report(&mut self, by: Pid, member: Pid, status: Status) {
        let (listed, lists) = (self[by].lists(member), status != Status::Removed);
        let view = &mut self[by].view;
        view.resize(view.len().max(member + 1), None);
        view[member] = Some(status);
        self[member].listers = self[member].listers + usize::from(lists) - usize::from(listed);
        self[by].deployment = self[by].deployment.or(self[member].deployment);
    }

    /// Called after a step of `pid`. Whoever is up without having heard of a cluster has founded one, which stands in for
    /// the first unless it was founded on purpose.
    pub(super) fn notice_founder(&mut self, pid: Pid) {
        if self[pid].sees(pid) == Some(Status::Up) {
            self[pid].deployment.get_or_insert(0);
        }
    }

    /// Gives the processes that it listed.
    pub(super) fn stop(&mut self, node: Node, pid: Pid) -> BTreeSet<Pid> {
        let listed: BTreeSet<Pid> = (0..self[pid].view.len()).filter(|&other| self[pid].lists(other)).collect();
        listed.iter().for_each(|&other| self[other].listers -= 1);
        (self[pid].running, self[pid].view) = (false, Vec::new());
        self.running.remove(&node);
        listed
    }
}
