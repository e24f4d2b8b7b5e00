//! Clusters are the world's, not the protocol's. Each founding starts one, and a process belongs to the cluster of the
//! first node that lists it and that it lists in turn.

use std::collections::BTreeSet;

use quorate_core::{Founding, Status};

use super::{Ledger, Pid};
use crate::Time;

/// Numbered in order of founding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cluster(u32);

#[derive(Default)]
pub(super) struct Clusters {
    founded: u32,
    /// It called itself up in this step. Whether it is alone shows only once the step has reported its members.
    maybe_founder: Option<Pid>,
    newly_affiliated: Vec<Pid>,
    /// Ended processes, each with a newcomer that it listed. Its last frames may still reach that newcomer.
    invitations: BTreeSet<(Pid, Pid)>,
}

impl Ledger {
    pub(in crate::judge) fn clusters(&self) -> impl Iterator<Item = Cluster> + use<> {
        (0..self.clusters.founded).map(Cluster)
    }

    pub(in crate::judge) fn take_affiliated(&mut self) -> Option<Pid> {
        self.clusters.newly_affiliated.pop()
    }

    pub(super) fn place_newcomer(&mut self, at: Time, pid: Pid) {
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
        self.clusters.founded += 1;
        self.affiliate(at, pid, Cluster(self.clusters.founded - 1));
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
    fn has_listed(&self, by: Pid, member: Pid) -> bool {
        let listed = |member: Pid| self[by].sees(member).status().is_some();
        listed(member)
            || self.clusters.invitations.contains(&(by, member))
            || !self.terms.capabilities.incarnations
                && self.processes_at(self[member].id.address).iter().any(|&other| self[by].sees(other).is_listed())
    }
}
