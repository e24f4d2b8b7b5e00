//! Which processes the steps have put in doubt, and for how long.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::GRACE;
use super::cut_off::{CutOff, Present};
use super::severity::Severity;
use super::spans::Spans;
use crate::Time;
use crate::judge::ledger::{Cluster, Fired, Ledger, Moment, Pid};
use crate::scenario::Action;

/// What the steps did to one process.
#[derive(Clone, Default)]
pub(super) struct Standing {
    pub(super) doubts: Vec<Doubt>,
    /// When it left, or was replaced after it had stopped by itself.
    pub(super) dropped_out: Option<Time>,
    /// When a step killed it. No fault touches it after that.
    pub(super) killed: Option<Time>,
    /// Short outages that follow each other closely, from the first's start to the last's end.
    streak: Option<(Time, Time)>,
}

#[derive(Clone, Copy)]
pub(super) struct Doubt {
    pub(super) from: Time,
    pub(super) fault_ends: Time,
    /// The fault was in force when the process started, so the rest of the cluster cannot have come to rely on it.
    pub(super) from_birth: bool,
}

impl Standing {
    pub(super) fn is_sound(&self) -> bool {
        self.doubts.is_empty() && self.dropped_out.is_none()
    }
}

/// Each process's standing, and when there were faults that put someone in doubt.
pub(super) fn assess(ledger: &Ledger, grades: &[Severity]) -> (Vec<Standing>, Spans) {
    let standings = ledger.all().map(|_| Standing::default()).collect();
    let mut replay = Replay { ledger, standings, present: BTreeMap::new(), in_force: Vec::new() };
    for &moment in &ledger.history.moments {
        match moment {
            Moment::Start(at, pid) => replay.start(at, pid),
            Moment::Stop(pid) => _ = replay.present.entry(ledger[pid].home()).or_default().remove(&pid),
            Moment::Step(index) => replay.step(&ledger.history.steps[index], grades[index]),
        }
    }
    let mut standings = replay.standings;
    let trouble: Spans =
        standings.iter().flat_map(|standing| &standing.doubts).map(|doubt| (doubt.from, doubt.fault_ends)).collect();
    for (pid, standing) in ledger.all().zip(&mut standings) {
        let Some(left) = ledger[pid].asked_to_leave else { continue };
        if let Some((_, fault_ends)) = trouble.last_touching(left - GRACE, left + GRACE) {
            standing.doubts.push(Doubt { from: left, fault_ends: fault_ends.max(left), from_birth: false });
        }
    }
    (standings, trouble)
}

struct Replay<'a> {
    ledger: &'a Ledger,
    standings: Vec<Standing>,
    present: BTreeMap<Option<Cluster>, BTreeSet<Pid>>,
    in_force: Vec<InForce<'a>>,
}

struct InForce<'a> {
    fault: &'a Fired,
    length: Duration,
    /// Decided for each cluster when the fault first meets it.
    cut_off: BTreeMap<Option<Cluster>, CutOff>,
}

impl<'a> Replay<'a> {
    fn start(&mut self, at: Time, pid: Pid) {
        self.present.entry(self.ledger[pid].home()).or_default().insert(pid);
        let mut in_force = std::mem::take(&mut self.in_force);
        in_force.retain(|force| force.fault.until > at);
        for force in &mut in_force {
            self.meet(force, at, pid, true);
        }
        self.in_force = in_force;
    }

    fn step(&mut self, step: &'a Fired, severity: Severity) {
        let at = step.at;
        match (&step.action, step.target, severity) {
            (Action::Crash { .. } | Action::Restart(_) | Action::Down { .. }, Some(pid), _) if step.target_ran => {
                let standing = &mut self.standings[pid.index()];
                standing.doubts.push(Doubt { from: at, fault_ends: at, from_birth: false });
                standing.killed = (!matches!(step.action, Action::Down { .. })).then_some(at);
            }
            (Action::Leave { .. } | Action::Restart(_) | Action::Join(_), Some(pid), _) => {
                self.standings[pid.index()].dropped_out.get_or_insert(at);
            }
            (Action::Pause { .. }, Some(pid), Severity::Outage(length)) => {
                self.silence(pid, (at, step.until), length, false)
            }
            (_, _, Severity::Outage(length)) => {
                let mut force = InForce { fault: step, length, cut_off: BTreeMap::new() };
                let present: Vec<Pid> = self.present.values().flatten().copied().collect();
                for pid in present {
                    self.meet(&mut force, at, pid, false);
                }
                self.in_force.push(force);
            }
            _ => {}
        }
    }

    fn meet(&mut self, force: &mut InForce<'a>, at: Time, pid: Pid, from_birth: bool) {
        let Some(reach) = &force.fault.reach else { return };
        let home = self.ledger[pid].home();
        let cut_off = force.cut_off.entry(home).or_insert_with(|| {
            let describe = |&pid: &Pid| Present {
                node: self.ledger[pid].id.address,
                sound: self.standings[pid.index()].is_sound(),
            };
            CutOff::by(reach, &self.present[&home].iter().map(describe).collect::<Vec<_>>())
        });
        if cut_off.contains(self.ledger[pid].id.address) {
            let until = force.fault.until;
            self.silence(pid, (at, until), force.length.min(until.since(at)), from_birth);
        }
    }

    /// Outages with no room for a heartbeat and its answer between them are one outage.
    fn silence(&mut self, pid: Pid, (from, until): (Time, Time), length: Duration, from_birth: bool) {
        let timing = &self.ledger.terms.capabilities.timing;
        let standing = &mut self.standings[pid.index()];
        let streak = match standing.streak {
            Some((start, end)) if from < end + timing.heartbeat * 2 => (start, end.max(from + length)),
            _ => (from, from + length),
        };
        standing.streak = Some(streak);
        if streak.1.since(streak.0) >= Duration::from_secs(1).min(timing.unreachable_after / 2) {
            standing.doubts.push(Doubt { from, fault_ends: until, from_birth });
        }
    }
}
