//! Whether the run ended at rest, so that its last state can be judged.

use quorate_core::settings::format_duration;
use quorate_core::{FrameKind, Ratio};

use super::severity::{Severity, is_bearable};
use super::{Premises, on_slowest_clock};
use crate::judge::ledger::{Deployment, Fired, Pid};
use crate::judge::terms::Provenance;
use crate::scenario::Action;

/// Sound processes that are enough to run a cluster at the end: a majority of one, or else all the seeds.
pub(in crate::judge) struct Core {
    pub(in crate::judge) deployment: Deployment,
    pub(in crate::judge) members: Vec<Pid>,
}

impl Premises<'_> {
    /// Runs an end check on each core. If a deployment has none, the run has not shown that the check held.
    pub(in crate::judge) fn each_core(&self, mut check: impl FnMut(&Core)) -> Result<(), String> {
        self.had_time_to_settle()?;
        let mut judged = self.ledger.deployments().next().map(drop).ok_or_else(|| "no node ran".to_owned());
        for deployment in self.ledger.deployments() {
            let cores = self.cores(deployment);
            if cores.is_empty() {
                judged = judged.and(Err(self.why_no_core(deployment)));
            }
            cores.into_iter().for_each(|members| check(&Core { deployment, members }));
        }
        judged
    }

    /// A check that needs a sound majority has not held in a run that lost it for good.
    pub(in crate::judge) fn ends_with_enough(&self) -> Result<(), String> {
        if let Some((_, reason)) = &self.reckless_recover {
            return Err(reason.clone());
        }
        let lost = self.ledger.deployments().find(|&deployment| self.cores(deployment).is_empty());
        lost.map_or(Ok(()), |deployment| Err(self.why_no_core(deployment)))
    }

    fn cores(&self, deployment: Deployment) -> Vec<Vec<Pid>> {
        let (ledger, end) = (self.ledger, self.horizon);
        let is_clear = |pid: &Pid| !self.health[pid.index()].suspect.contains(end);
        let clusters = ledger.clusters_of(deployment).filter(|&cluster| self.had_majority(cluster, end));
        let mut cores: Vec<Vec<Pid>> = clusters
            .map(|cluster| {
                let members = ledger.running().filter(|&pid| ledger[pid].member_of() == Some(cluster));
                members.filter(|pid| self.sound[pid.index()].contains(end)).collect()
            })
            .collect();
        if cores.iter().all(Vec::is_empty) {
            let seeds = self.seeds.iter().filter(|it| it.deployment == deployment && it.all_sound.contains(end));
            cores
                .extend(seeds.map(|it| it.processes.iter().copied().filter(|&pid| ledger[pid].is_running()).collect()));
        }
        // A design may have sided against those that a lasting fault touches, so they are no standard for the rest.
        cores.retain(|core| core.is_empty() || core.iter().any(is_clear));
        cores.iter_mut().for_each(|core| core.retain(is_clear));
        cores
    }

    fn why_no_core(&self, deployment: Deployment) -> String {
        let times = self.ledger.clusters_of(deployment).filter_map(|cluster| self.majorities.get(&cluster));
        match times.filter_map(|times| times.iter().last()).map(|(_, until)| until).max() {
            Some(until) if until > self.horizon => "a lasting fault touches every sound member".to_owned(),
            Some(until) => format!("the sound lost their majority at {until}"),
            None => "the sound were never a majority".to_owned(),
        }
    }

    fn had_time_to_settle(&self) -> Result<(), String> {
        self.health_is_known()?;
        if let Some((_, reason)) = &self.reckless_recover {
            return Err(reason.clone());
        }
        let (ledger, grace) = (self.ledger, format_duration(self.grace));
        if let Provenance::Simulation { settle } = ledger.terms.source
            && settle < self.grace
        {
            return Err(format!("`settle` is {}, and the grace is {grace}", format_duration(settle)));
        }
        let longest_leave = on_slowest_clock(ledger, ledger.terms.capabilities.timing.leave_deadline);
        let leaves_over = ledger.all().filter_map(|pid| {
            let deadline = ledger[pid].asked_to_leave? + longest_leave;
            Some(ledger[pid].ended.as_ref().map_or(deadline, |(at, _)| deadline.min(*at)))
        });
        match leaves_over.max() {
            Some(over) if over + self.grace > self.horizon => {
                Err(format!("`settle` ends within the grace of a leave, which is {grace}"))
            }
            _ => Ok(()),
        }
    }

    pub(in crate::judge) fn health_is_known(&self) -> Result<(), String> {
        if let Provenance::Logs { settled: false, .. } = self.ledger.terms.source {
            return Err("logs do not show that the cluster had come to rest".to_owned());
        }
        self.network_is_bearable()
    }

    pub(super) fn network_is_bearable(&self) -> Result<(), String> {
        let (network, timing) = (&self.ledger.terms.network, &self.ledger.terms.capabilities.timing);
        if !is_bearable(Ratio::ZERO, *network.latency.end(), timing) {
            return Err("the latency reaches half a `heartbeat`, or half of `phi-pause`".to_owned());
        }
        if !is_bearable(Ratio::ZERO, self.ledger.terms.disk_latency, timing) {
            return Err("the latency of the disks reaches half a `heartbeat`".to_owned());
        }
        if !is_bearable(network.loss, *network.latency.end(), timing) {
            return Err("the network loses more than 5% of frames, or more than the timeouts allow for".to_owned());
        }
        Ok(())
    }

    /// The outages that are still in force at the end.
    fn lasting(&self) -> impl Iterator<Item = &Fired> {
        let lasts = |grade: &Severity| matches!(*grade, Severity::Outage((_, until)) if until > self.horizon);
        self.ledger.history.steps.iter().zip(&self.grades).filter(move |(_, grade)| lasts(grade)).map(|(step, _)| step)
    }

    /// Tells whether frames pass both ways between two processes at the end.
    pub(in crate::judge) fn contact(&self) -> impl Fn(Pid, Pid) -> bool {
        let lasting: Vec<_> = self.lasting().filter_map(|step| step.reach.as_ref()).collect();
        move |one, other| {
            let (one, other) = (self.ledger[one].id.address, self.ledger[other].id.address);
            !lasting.iter().any(|reach| reach.links(one, other) || reach.links(other, one))
        }
    }

    /// A link that half works for good can make any detector flicker, so the views have no state to settle in.
    pub(in crate::judge) fn views_can_settle(&self) -> Result<(), String> {
        let half_works = |step: &&Fired| match step.action {
            Action::Drop { rate, .. } => rate.is_some_and(|rate| rate < Ratio::ONE),
            Action::Delay { .. } => true,
            _ => false,
        };
        let first = self.lasting().find(half_works);
        first.map_or(Ok(()), |step| Err(format!("nothing ends the loss or delay that began at {}", step.at)))
    }

    /// When `work` frames were being lost or held up, so that a finished release could look like a slow one.
    pub(in crate::judge) fn work_frames_fail(&self) -> super::Spans {
        let steps = self.ledger.history.steps.iter();
        let on_work = steps.filter(|step| step.reach.as_ref().is_some_and(|it| it.may_single_out(FrameKind::Work)));
        on_work.map(|step| (step.at, step.until)).collect()
    }
}
