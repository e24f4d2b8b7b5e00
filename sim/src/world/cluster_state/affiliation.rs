//! Which deployment a process is in, since each has leases of its own. Each founding starts a cluster, and a process
//! belongs to the cluster of the first node that lists it and that it lists in turn.

use quorate_core::{Founding, Status};

use super::{ClusterId, ClusterState, DeploymentId, EVER_LISTED, LISTED};
use crate::{Node, Process};

impl ClusterState {
    /// A process that is not heading for any cluster belongs to the first.
    pub(in crate::world) fn deployment_of(&self, process: Process) -> DeploymentId {
        self.deployment(self.find(process).and_then(|process| self.cluster_of(process)))
    }

    fn deployment(&self, cluster: Option<ClusterId>) -> DeploymentId {
        cluster.and_then(|cluster| self.deployments.get(cluster as usize).copied()).unwrap_or(0)
    }

    /// Its cluster, or else the one that it set out to join.
    fn cluster_of(&self, process: usize) -> Option<ClusterId> {
        self.ties[process].cluster.or(self.processes[process].heading_for)
    }

    pub(super) fn place_newcomer(&mut self, newcomer: usize, seeds: &[Node], founding: Founding) {
        if founding == Founding::Alone {
            return self.found(newcomer, self.deployments.len());
        }
        let latest = |&seed: &Node| self.roster.at(seed).iter().copied().rfind(|&it| self.processes[it].started);
        let of_seeds = seeds.iter().filter_map(latest).find_map(|seed| self.cluster_of(seed));
        self.processes[newcomer].heading_for =
            of_seeds.or((!self.any_step_fired && self.initial_nodes > 0).then_some(0));
    }

    #[inline]
    pub(super) fn notice_listing(&mut self, by: usize, member: usize, status: Status) {
        match (self.ties[by].cluster, self.ties[member].cluster) {
            (None, None) if by == member && status == Status::Up => self.maybe_founder = Some(by),
            (Some(cluster), None) if self.has_listed(member, by) => self.affiliate(member, cluster),
            (None, Some(cluster)) if self.has_listed(member, by) => self.affiliate(by, cluster),
            _ => {}
        }
    }

    pub(in crate::world) fn notice_founder(&mut self) {
        let Some(index) = self.maybe_founder.take() else { return };
        let process = &self.processes[index];
        if self.ties[index].cluster.is_none() && !process.only_joins && self.listed(index).all(|member| member == index)
        {
            self.found(index, self.deployment(process.heading_for));
        }
    }

    /// The last frames of a process that ends may still reach the newcomers that it listed.
    pub(super) fn keep_only_invitations(&mut self, ending: usize) {
        let mut view = Vec::new();
        for newcomer in self.listed(ending).filter(|&other| self.ties[other].cluster.is_none()) {
            view.resize(newcomer, 0);
            view.push(EVER_LISTED);
        }
        self.processes[ending].view = view;
    }

    fn found(&mut self, founder: usize, deployment: DeploymentId) {
        self.deployments.push(deployment);
        self.affiliate(founder, self.deployments.len() as ClusterId - 1);
    }

    fn affiliate(&mut self, first: usize, cluster: ClusterId) {
        let mut pending = vec![first];
        while let Some(next) = pending.pop() {
            if self.ties[next].cluster.replace(cluster).is_none() {
                let is_mutual = |&other: &usize| self.ties[other].cluster.is_none() && self.has_listed(other, next);
                pending.extend(self.listed(next).filter(is_mutual));
            }
        }
    }

    pub(super) fn listed(&self, by: usize) -> impl Iterator<Item = usize> + '_ {
        self.processes[by].view.iter().enumerate().filter(|(_, seen)| *seen & LISTED != 0).map(|(member, _)| member)
    }

    /// Without incarnations, listing an address is listing whoever is there.
    #[inline]
    fn has_listed(&self, by: usize, member: usize) -> bool {
        if !self.ties[by].knows_others && self.incarnations && by != member {
            return false;
        }
        let has = |other: usize, flag: u8| self.processes[by].view.get(other).is_some_and(|seen| seen & flag != 0);
        has(member, EVER_LISTED)
            || !self.incarnations && self.roster.at(self.processes[member].id.address).iter().any(|&it| has(it, LISTED))
    }
}
