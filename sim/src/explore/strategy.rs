//! Hunted scenarios as a proptest strategy.

use std::ops::RangeInclusive;

use proptest::prelude::*;

use super::Hunt;
use crate::Scenario;
use crate::scenario::edit;
use crate::scenario::{Work, limits};

/// How many steps proptest may take out. Generated scenarios seldom have half as many.
const STEPS: usize = 48;

impl Hunt {
    /// This hunt's scenarios, each with the seed to run it with.
    ///
    /// Proptest shrinks a failing one by dropping steps, noise and work. Its choice of seeds may change with its
    /// version, so keep the scenario that it prints rather than its regression file.
    /// [`Test::cases`](crate::testing::Test::cases) also tells the story of a failure, and shrinks it further.
    ///
    /// ```
    /// use proptest::prelude::*;
    /// use quorate_sim::{Design, Simulation, explore::Hunt};
    ///
    /// let design = Design::default();
    /// let hunt = Hunt::new(&design, Default::default()).unwrap();
    /// proptest!(ProptestConfig::with_cases(8), |((scenario, seed) in hunt.strategy())| {
    ///     let outcome = Simulation::new(scenario, &design)?.run(seed)?;
    ///     prop_assert!(!outcome.violates("no-panic"));
    /// });
    /// ```
    pub fn strategy(&self) -> impl Strategy<Value = (Scenario, u64)> + use<> {
        self.strategy_of(0..=limits::SEED)
    }

    pub(crate) fn strategy_of(&self, seeds: RangeInclusive<u64>) -> impl Strategy<Value = (Scenario, u64)> + use<> {
        // Always true at first, and false once shrunk.
        let keep = || proptest::bool::weighted(1.0);
        let hunt = self.clone();
        let parts = (seeds.no_shrink(), proptest::collection::vec(keep(), STEPS), keep(), keep());
        parts.prop_map(move |(seed, steps, noise, work)| {
            let mut scenario = hunt.scenario(seed);
            let mut steps = steps.into_iter();
            scenario.steps.retain(|_| steps.next().unwrap_or(true));
            edit::forget_unstarted(&mut scenario);
            if !noise {
                scenario.network = scenario.network.plain();
            }
            if !work {
                scenario.work = Work::default();
            }
            (scenario, seed)
        })
    }
}
