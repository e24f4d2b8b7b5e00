//! Hunted scenarios for proptest, which fail as a [`Test`] does.

use std::error::Error;
use std::fmt::{self, Debug};
use std::sync::{Arc, Mutex};

use proptest::prelude::{Strategy, TestCaseError};

use super::failure::rerun;
use super::{Failure, Test, or_panic, seed_to_replay};
use crate::explore::check_determinism;
use crate::scenario::limits;
use crate::story::Story;
use crate::{Outcome, Scenario, SetupError, Simulation};

/// A hunted scenario and its seed, from [`Test::cases`].
///
/// Proptest prints a failing input with `Debug`, so that is the report: the story and a saved failure, which is shrunk
/// further if it breaks one of the test's invariants. It takes runs to write.
#[derive(Clone)]
pub struct Case {
    test: Arc<Test>,
    scenario: Scenario,
    seed: u64,
    /// Proptest makes a case anew to print it, so the cases of a strategy share the last run that broke an invariant.
    last_broken: LastBroken,
}

type LastBroken = Arc<Mutex<Option<(Scenario, Outcome)>>>;

impl Test {
    /// The scenarios of [`hunt`](Self::hunt) as a proptest strategy, for properties of your own.
    ///
    /// ```
    /// use proptest::prelude::*;
    /// use quorate_sim::{Design, testing::Test};
    ///
    /// let test = Test::new(Design::default()).with_checks(["single-owner"]);
    /// proptest!(ProptestConfig::with_cases(4), |(case in test.cases())| {
    ///     let outcome = case.run()?;
    ///     prop_assert!(outcome.availability.moves < 10_000);
    /// });
    /// ```
    ///
    /// # Panics
    ///
    /// If a setting, the name of an invariant or `QUORATE_SEED` is wrong.
    #[track_caller]
    pub fn cases(&self) -> impl Strategy<Value = Case> + use<> {
        or_panic(self.validate_checks());
        let seeds = or_panic(seed_to_replay()).map_or(0..=limits::SEED, |seed| seed..=seed);
        let (test, last_broken) = (Arc::new(self.clone()), LastBroken::default());
        let case =
            move |(scenario, seed)| Case { test: test.clone(), scenario, seed, last_broken: last_broken.clone() };
        or_panic(self.hunter()).strategy_of(seeds).prop_map(case)
    }
}

impl Case {
    /// What happens in it.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The seed that it runs with.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Runs it. It fails if one of the test's invariants is broken, or if determinism is checked and two runs differ.
    pub fn run(&self) -> Result<Outcome, TestCaseError> {
        let simulation = self.simulation()?;
        if self.test.checks_determinism {
            check_determinism(&simulation, self.seed)?.map_or(Ok(()), Err)?;
        }
        let outcome = simulation.run(self.seed)?;
        let Some(violation) = self.test.breach(&outcome) else { return Ok(outcome) };
        let reason = format!("{} is broken", violation.invariant);
        if let Ok(mut last_broken) = self.last_broken.lock() {
            *last_broken = Some((self.scenario.clone(), outcome));
        }
        Err(TestCaseError::fail(reason))
    }

    fn simulation(&self) -> Result<Simulation, SetupError> {
        Simulation::new(self.scenario.clone(), &self.test.design)
    }

    fn report(&self) -> Result<String, Box<dyn Error>> {
        let simulation = self.simulation()?;
        let (story, outcome) = Story::of(&simulation, self.seed)?;
        let last_broken = self.last_broken.lock().ok().and_then(|last| last.clone());
        let seen = last_broken.filter(|(scenario, _)| *scenario == self.scenario).map(|(_, seen)| seen);
        let outcome = seen.unwrap_or(outcome);
        Ok(match self.test.breach(&outcome) {
            Some(violation) => Failure::broken(&simulation, &outcome, violation, self.test.shrink_budget).to_string(),
            None => {
                let saved = simulation.saved_failure(&outcome).to_json();
                format!("It goes like this:\n{story}\n\nThe scenario:\n{saved}\n{}", rerun(self.seed))
            }
        })
    }
}

impl Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.report() {
            Ok(report) => write!(f, "\n{report}"),
            Err(error) => write!(f, "\n{}\n{}", Failure::unfinished(self.seed, error), self.scenario.to_json()),
        }
    }
}
