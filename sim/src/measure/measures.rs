use std::collections::BTreeSet;
use std::time::Duration;

use super::meter::Meter;
use super::{Breakage, Traffic, Waits};
use crate::{RunError, Simulation};

/// What one run, or the sum of many, broke and cost. Everything counts from time zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Measures {
    /// How many runs.
    pub runs: u64,
    /// How many of them broke any invariant.
    pub failed: u64,
    /// Their lengths, summed.
    pub time: Duration,
    /// In the order of [`Design::invariants`](crate::Design::invariants).
    pub invariants: Vec<(&'static str, Breakage)>,
    /// The runs that ended with no leader or with unowned work, whatever their verdicts were.
    pub bad_endings: Breakage,
    /// The steps whose `when` came in none of the runs, in words.
    pub unfired_steps: BTreeSet<String>,
    /// From a process's start until it sees itself up, and so does every running member that it lists.
    pub join: Waits,
    /// From the request until the leaver has stopped and no running process lists it.
    pub leave: Waits,
    /// From a crash until no running process lists the victim, and one that removed it lives on.
    pub crash_removal: Waits,
    /// From the crash of an owner until each of its items has run again.
    pub failover: Waits,
    /// The time in which some item ran nowhere. A paused process runs nothing.
    pub unowned: Duration,
    /// The time in which some item ran twice, in clusters that serve the same users.
    pub doubly_owned: Duration,
    /// The members that `healthy-stay` found thrown out, though no fault had kept them silent for long.
    pub healthy_lost: u64,
    /// The processes that the design stopped without a request to leave, such as the losers of a split.
    pub stopped: u64,
    /// What was sent.
    pub traffic: Traffic,
}

impl Measures {
    /// Runs and measures one seed.
    pub fn of(simulation: &Simulation, seed: u64) -> Result<Self, RunError> {
        let mut meter = Meter::new(simulation);
        let outcome = simulation.observe(seed, &mut meter)?;
        Ok(meter.finish(&outcome))
    }

    /// How often the invariant called `name` was broken.
    pub fn breakage(&self, name: &str) -> Option<&Breakage> {
        self.invariants.iter().find(|(invariant, _)| *invariant == name).map(|(_, breakage)| breakage)
    }

    /// Adds more runs of the same design. The order makes no difference.
    pub fn merge(&mut self, other: &Self) {
        if self.runs == 0 {
            self.unfired_steps.clone_from(&other.unfired_steps);
        } else if other.runs > 0 {
            self.unfired_steps.retain(|step| other.unfired_steps.contains(step));
        }
        self.runs += other.runs;
        self.bad_endings.merge(&other.bad_endings);
        self.failed += other.failed;
        self.time += other.time;
        for (name, breakage) in &other.invariants {
            match self.invariants.iter_mut().find(|(known, _)| known == name) {
                Some((_, sum)) => sum.merge(breakage),
                None => self.invariants.push((name, *breakage)),
            }
        }
        self.join.merge(&other.join);
        self.leave.merge(&other.leave);
        self.crash_removal.merge(&other.crash_removal);
        self.failover.merge(&other.failover);
        self.unowned += other.unowned;
        self.doubly_owned += other.doubly_owned;
        self.healthy_lost += other.healthy_lost;
        self.stopped += other.stopped;
        self.traffic.merge(&other.traffic);
    }
}
