//! The best failure so far, and the one way to replace it.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use quorate_core::Timing;
use xxhash_rust::xxh3::xxh3_64;

use super::Shrunk;
use crate::generate::chaos_steps;
use crate::scenario::{Act, edit};
use crate::world::Moment;
use crate::{Observation, RunError, Scenario, Simulation, Time};

type Watcher<'a> = &'a mut dyn FnMut(&Shrunk) -> ControlFlow<()>;

pub(super) struct Search<'a> {
    /// How many runs it may have taken in all.
    pub(super) budget: u32,
    /// How many seeds an edit may try when the present one no longer fails.
    pub(super) other_seeds: u64,
    pub(super) improvements: u32,
    best: Shrunk,
    invariant: &'a str,
    /// For each scenario that was turned down, by its hash, how many seeds it has had.
    tried: BTreeMap<u64, u64>,
    watcher: Watcher<'a>,
    stopped: bool,
    error: Option<RunError>,
}

impl<'a> Search<'a> {
    /// Confirms the failure, with any `chaos` block turned into the steps that it stands for under `seed`.
    pub(super) fn start(
        original: &Simulation,
        seed: u64,
        invariant: &'a str,
        watcher: Watcher<'a>,
    ) -> Result<Option<Self>, RunError> {
        let outcome = original.run(seed)?;
        let mut scenario = Scenario { expect: Vec::new(), seed: None, digest: None, ..original.scenario().clone() };
        if let Some(chaos) = scenario.chaos.take() {
            let steps = chaos_steps(original.scenario(), &chaos, original.capabilities(), seed);
            scenario.steps.extend(steps);
        }
        let (steps_before, nodes_before) = (scenario.steps.len(), outcome.nodes.len());
        let simulation = original.with_scenario(scenario).unwrap_or_else(|_| original.clone());
        Ok(outcome.violates(invariant).then(|| Self {
            budget: 0,
            other_seeds: 0,
            improvements: 0,
            best: Shrunk { simulation, outcome, steps_before, nodes_before, runs: 0 },
            invariant,
            tried: BTreeMap::new(),
            watcher,
            stopped: false,
            error: None,
        }))
    }

    pub(super) fn scenario(&self) -> &Scenario {
        self.best.simulation.scenario()
    }

    pub(super) fn capabilities(&self) -> &quorate_core::Capabilities {
        self.best.simulation.capabilities()
    }

    pub(super) fn acts(&self) -> &[Act] {
        self.best.simulation.design().acts()
    }

    pub(super) fn timing(&self) -> Timing {
        self.best.simulation.capabilities().timing
    }

    pub(super) fn drawn_settings(&self) -> Vec<String> {
        self.best.simulation.drawn_settings().map(str::to_owned).collect()
    }

    /// Keeps `change` if the invariant still breaks with it.
    pub(super) fn attempt(&mut self, change: impl FnOnce(&mut Scenario)) -> bool {
        if self.is_spent() {
            return false;
        }
        let mut scenario = self.scenario().clone();
        change(&mut scenario);
        edit::forget_unstarted(&mut scenario);
        if scenario == *self.scenario() {
            return false;
        }
        let hash = xxh3_64(scenario.to_json().as_bytes());
        let Ok(simulation) = self.best.simulation.with_scenario(scenario) else { return false };
        let limited = self.limit(simulation.clone());
        let present = self.best.outcome.seed;
        let seeds = std::iter::once(present).chain((0..).filter(|&seed| seed != present));
        let tried = self.tried.get(&hash).copied().unwrap_or(0);
        self.tried.insert(hash, tried.max(self.other_seeds + 1));
        for seed in seeds.take(self.other_seeds as usize + 1).skip(tried as usize) {
            if !self.spend() {
                break;
            }
            match limited.run(seed) {
                Ok(outcome) if outcome.violates(self.invariant) => {
                    (self.best.simulation, self.best.outcome) = (simulation, outcome);
                    self.improvements += 1;
                    return true;
                }
                Ok(_) => {}
                // A protocol that cannot be driven will not do better on the next scenario.
                Err(error @ RunError::Driver(_)) => self.error = Some(error),
                Err(_) => break,
            }
        }
        false
    }

    /// A far longer run is no simpler, and might never end.
    fn limit(&self, simulation: Simulation) -> Simulation {
        simulation.with_max_events(self.best.outcome.stats.events * 4 + 100_000)
    }

    /// What the processes do in `scenario` up to the time `until`, unless it cannot run or the budget is spent.
    pub(super) fn moments(&mut self, mut scenario: Scenario, until: Time) -> Option<Vec<Moment>> {
        edit::forget_unstarted(&mut scenario);
        let simulation = self.limit(self.best.simulation.with_scenario(scenario).ok()?);
        let mut run = self.spend().then(|| simulation.start(self.best.outcome.seed))?.ok()?.watched();
        run.run_until(until).ok().map(|()| run.take_moments())
    }

    /// What happens in the best run, or nothing if the budget is spent.
    pub(super) fn observations(&mut self) -> Vec<Observation> {
        let mut observations = Vec::new();
        if self.spend() {
            self.error = self.best.simulation.observe(self.best.outcome.seed, &mut observations).err();
        }
        observations
    }

    pub(super) fn finish(mut self) -> Result<Shrunk, RunError> {
        // The original's description speaks of steps that are gone.
        let violation = self.best.outcome.violations.iter().find(|violation| violation.invariant == self.invariant);
        let about = format!("Shrunk to break {}. {}", self.invariant, violation.map_or("", |it| &it.message));
        let described = self.best.simulation.with_scenario(Scenario { about, ..self.scenario().clone() });
        self.best.simulation = described.unwrap_or(self.best.simulation);
        self.error.map_or(Ok(self.best), Err)
    }

    pub(super) fn is_spent(&self) -> bool {
        self.stopped || self.error.is_some() || self.best.runs >= self.budget
    }

    /// Takes one run from the budget, if there is one and the watcher agrees.
    fn spend(&mut self) -> bool {
        self.stopped = self.stopped || (self.watcher)(&self.best).is_break();
        let allowed = !self.is_spent();
        self.best.runs += u32::from(allowed);
        allowed
    }
}
