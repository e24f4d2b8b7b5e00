//! Clusters are the world's, not the protocol's. Each founding starts one, and a process belongs to the cluster of the
//! first node that lists it and that it lists in turn. Clusters that stand in for each other are one deployment.

use std::collections::BTreeSet;

use quorate_core::{Founding, Status};

use super::{Ledger, Pid};
use crate::Time;

/// Numbered in order of founding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cluster(u32);

/// The clusters that serve the same users. Only a founding on purpose, with `found: true`, starts another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Deployment(u32);

#[derive(Default)]
pub(super) struct Clusters {
    /// By cluster: its deployment, and how it was founded.
    founded: Vec<(Deployment, Founding)>,
    /// By deployment: when its first process started, from time zero on.
    began: Vec<Time>,
    /// It called itself up in this step. Whether it is alone shows only once the step has reported its members.
    maybe_founder: Option<Pid>,
    newly_affiliated: Vec<Pid>,
    /// Ended processes, each with a newcomer that it listed. Its last frames may still reach that newcomer.
    invitations: BTreeSet<(Pid, Pid)>,
}

impl Ledger {
    pub(in crate::judge) fn clusters(&self) -> impl Iterator<Item = Cluster> + use<> {
        (0..self.clusters.founded.len() as u32).map(Cluster)
    }

    pub(in crate::judge) fn clusters_of(&self, deployment: Deployment) -> impl Iterator<Item = Cluster> {
        self.clusters().filter(move |cluster| self.clusters.founded[cluster.0 as usize].0 == deployment)
    }

    /// Whether seeds founded it by agreement.
    pub(in crate::judge) fn is_agreed(&self, cluster: Cluster) -> bool {
        self.clusters.founded[cluster.0 as usize].1 == Founding::Agreed
    }

    pub(in crate::judge) fn deployments(&self) -> impl Iterator<Item = Deployment> + use<> {
        (0..self.clusters.began.len() as u32).map(Deployment)
    }

    /// A process that is not heading for any cluster belongs to the first deployment.
    pub(in crate::judge) fn deployment(&self, pid: Pid) -> Deployment {
        let founded = self[pid].home().and_then(|cluster| self.clusters.founded.get(cluster.0 as usize));
        founded.map(|&(deployment, _)| deployment).unwrap_or_default()
    }

    pub(super) fn began(&self, deployment: Deployment) -> Time {
        self.clusters.began.get(deployment.0 as usize).copied().unwrap_or(Time::ZERO)
    }

    pub(in crate::judge) fn take_affiliated(&mut self) -> Option<Pid> {
        self.clusters.newly_affiliated.pop()
    }

    pub(super) fn place_newcomer(&mut self, at: Time, pid: Pid) {
        let is_apart = self[pid].founding == Founding::Alone && !self.clusters.founded.is_empty();
        if is_apart || self.clusters.began.is_empty() {
            self.clusters.began.push(at.max(Time::ZERO));
        }
        if self[pid].founding == Founding::Alone {
            return self.found(at, pid);
        }
        let seeds = self[pid].seeds.iter().filter_map(|&seed| self.latest_at(seed));
        let first_cluster = (self[pid].initial && self.terms.initial_nodes > 0).then_some(Cluster(0));
        self[pid].heading_for = seeds.filter_map(|seed| self[seed].home()).next().or(first_cluster);
    }

    #[inline]
    pub(super) fn notice_listing(&mut self, at: Time, by: Pid, member: Pid, status: Status) {
        match (self[by].member_of(), self[member].member_of()) {
            (None, None) if by == member && status == Status::Up => self.clusters.maybe_founder = Some(by),
            (Some(cluster), None) if self.has_listed(member, by) => self.affiliate(at, member, cluster),
            (None, Some(cluster)) if self.has_listed(member, by) => self.affiliate(at, by, cluster),
            _ => {}
        }
    }

    pub(super) fn notice_founder(&mut self, at: Time) {
        let Some(pid) = self.clusters.maybe_founder.take() else { return };
        let record = &self[pid];
        let only_joins =
            record.founding == Founding::Never && record.seeds.iter().any(|&seed| seed != record.id.address);
        if record.cluster.is_none() && !only_joins && record.listed().all(|(member, _)| member == pid) {
            self.found(at, pid);
        }
    }

    /// `pid` is ending, and its view is about to be dropped.
    pub(super) fn remember_invitations(&mut self, pid: Pid) {
        let newcomers = self[pid].listed().map(|(other, _)| other).filter(|&other| self[other].cluster.is_none());
        let invitations: Vec<_> = newcomers.map(|newcomer| (pid, newcomer)).collect();
        self.clusters.invitations.extend(invitations);
    }

    fn found(&mut self, at: Time, pid: Pid) {
        let (cluster, founding) = (Cluster(self.clusters.founded.len() as u32), self[pid].founding);
        let newest = Deployment(self.clusters.began.len().saturating_sub(1) as u32);
        let deployment = if founding == Founding::Alone { newest } else { self.deployment(pid) };
        self.clusters.founded.push((deployment, founding));
        self.affiliate(at, pid, cluster);
    }

    fn affiliate(&mut self, at: Time, first: Pid, cluster: Cluster) {
        self[first].cluster = Some((cluster, at));
        let mut pending = vec![first];
        while let Some(pid) = pending.pop() {
            self.clusters.newly_affiliated.push(pid);
            let listed = self[pid].listed().map(|(other, _)| other);
            let mutual: Vec<Pid> =
                listed.filter(|&other| self[other].cluster.is_none() && self.has_listed(other, pid)).collect();
            for &other in &mutual {
                self[other].cluster = Some((cluster, at));
            }
            pending.extend(mutual);
        }
    }

    /// Without incarnations, listing an address is listing whoever is there.
    #[inline]
    fn has_listed(&self, by: Pid, member: Pid) -> bool {
        if !self[by].knows_others && self.terms.capabilities.incarnations && by != member {
            return false;
        }
        let listed = |member: Pid| self[by].sees(member).status().is_some();
        listed(member)
            || self.clusters.invitations.contains(&(by, member))
            || !self.terms.capabilities.incarnations
                && self.processes_at(self[member].id.address).iter().any(|&other| self[by].sees(other).is_listed())
    }
}
