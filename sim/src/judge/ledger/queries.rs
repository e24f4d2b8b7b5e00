//! Questions that the checkers ask of the ledger.

use std::collections::BTreeMap;

use quorate_core::{Item, Status, StopReason};

use super::{Entry, Ledger, Pid};
use crate::{Ending, FinalView, Node, NodeState, Time};

impl Ledger {
    pub(in crate::judge) fn all(&self) -> impl Iterator<Item = Pid> + use<> {
        (0..self.records.len() as u32).map(Pid)
    }

    pub(in crate::judge) fn running(&self) -> impl Iterator<Item = Pid> + Clone + '_ {
        self.running.iter().copied()
    }

    pub(super) fn processes_at(&self, node: Node) -> &[Pid] {
        self.roster.at(node)
    }

    /// The last process that started on `node`.
    pub(in crate::judge) fn latest_at(&self, node: Node) -> Option<Pid> {
        self.processes_at(node).iter().rev().copied().find(|&pid| self[pid].started.is_some())
    }

    /// The process that ran on `node` at the moment `at`.
    pub(in crate::judge) fn running_at(&self, node: Node, at: Time) -> Option<Pid> {
        let pids = self.processes_at(node);
        let begun = pids.partition_point(|&pid| self[pid].started.is_none_or(|started| started <= at));
        let latest = pids[..begun].iter().copied().rfind(|&pid| self[pid].started.is_some())?;
        self[latest].ended.as_ref().is_none_or(|(ended, _)| *ended > at).then_some(latest)
    }

    /// The process that `pid` made way for when its cluster was gone, unless a step came between the two.
    pub(in crate::judge) fn moved_over_as(&self, pid: Pid) -> Option<Pid> {
        let Some((stopped, Ending::Stopped(StopReason::Superseded { .. }))) = self[pid].ended else { return None };
        let node = self[pid].id.address;
        let next = *self.processes_at(node).iter().find(|&&it| it != pid && self[it].started >= Some(stopped))?;
        let between = stopped..=self[next].started?;
        let mut steps = self.history.steps.iter();
        (!steps.any(|step| step.action.node() == Some(node) && between.contains(&step.at))).then_some(next)
    }

    /// Whether `node` is a seed of `pid`, or the address of anyone that it has ever listed.
    pub(in crate::judge) fn knows_address(&self, pid: Pid, node: Node) -> bool {
        self[pid].seeds.contains(&node)
            || self.processes_at(node).iter().any(|&it| self[pid].sees(it).status().is_some())
    }

    pub(in crate::judge) fn holders(&self, item: Item) -> &[Pid] {
        self.holders.get(&item).map_or(&[], Vec::as_slice)
    }

    /// The items that `pid` holds, and has not been asked to release.
    pub(in crate::judge) fn kept_by(&self, pid: Pid) -> impl Iterator<Item = Item> + '_ {
        self[pid].held.iter().filter(|(_, held)| held.release_asked.is_none()).map(|(&item, _)| item)
    }

    /// Whether any process on `node` has ended without having left.
    pub(in crate::judge) fn has_crashed(&self, node: Node) -> bool {
        let mut endings = self.processes_at(node).iter().filter_map(|&pid| self[pid].ended.as_ref());
        endings.any(|(_, ending)| *ending != Ending::Stopped(StopReason::Left))
    }

    pub(in crate::judge) fn leads_itself(&self, pid: Pid) -> bool {
        self[pid].is_running() && self[pid].leader == Some(pid)
    }

    pub(in crate::judge) fn is_up_to_itself(&self, pid: Pid) -> bool {
        self[pid].sees(pid).status() == Some(Status::Up)
    }

    /// Whether `pid` has the role that the work is bound to.
    pub(in crate::judge) fn may_work(&self, pid: Pid) -> bool {
        self.terms.work.role(Item(0)).is_none_or(|role| self[pid].roles.iter().any(|has| has == role))
    }

    /// `n3`, or `n3 (process 2)` for the second process at that address.
    pub(in crate::judge) fn name(&self, pid: Pid) -> String {
        let node = self.terms.node_name(self[pid].id.address);
        match self[pid].predecessors {
            0 => node,
            earlier => format!("{node} (process {})", earlier + 1),
        }
    }

    pub(in crate::judge) fn final_states(&self) -> BTreeMap<Node, NodeState> {
        let latest = self.roster.nodes().filter_map(|(node, _)| self.latest_at(node));
        // Equal views are worked out and kept once, or 10,000 of them would take most of a run's memory.
        let mut views: BTreeMap<&[Entry], FinalView> = BTreeMap::new();
        let mut state = |pid: Pid| match &self[pid].ended {
            Some((_, ending)) => NodeState::Ended(ending.clone()),
            None => {
                let view = views.entry(&self[pid].view).or_insert_with(|| self.final_view(pid));
                let leader = self[pid].leader.map(|leader| self[leader].id.address);
                NodeState::Running(FinalView { leader, ..view.clone() })
            }
        };
        latest.map(|pid| (self[pid].id.address, state(pid))).collect()
    }

    /// Without its leader.
    fn final_view(&self, pid: Pid) -> FinalView {
        let (mut members, mut unreachable) = (Vec::with_capacity(self.running.len()), Vec::new());
        for (node, pids) in self.roster.nodes() {
            let Some(entry) = pids.iter().rev().map(|&member| self[pid].sees(member)).find(|entry| entry.is_listed())
            else {
                continue;
            };
            members.extend(entry.status().map(|status| (node, status)));
            unreachable.extend((!entry.is_reachable()).then_some(node));
        }
        FinalView { leader: None, members: members.into(), unreachable }
    }
}
