use std::fmt::{self, Debug, Display};
use std::thread;

use super::SEED_VARIABLE;
use crate::explore::{Shrinker, Shrunk};
use crate::story::Story;
use crate::{RunError, Scenario, Simulation, Violation};

/// Why a [`Test`](super::Test) failed. As text it is the whole report.
#[derive(Clone)]
pub struct Failure {
    report: String,
    broken: Option<(&'static str, u64)>,
    shrunk: Option<Box<Scenario>>,
}

impl Failure {
    /// The invariant that broke, unless the test failed for another reason.
    pub fn invariant(&self) -> Option<&str> {
        self.broken.map(|(invariant, _)| invariant)
    }

    /// The lowest seed that broke an invariant.
    pub fn seed(&self) -> Option<u64> {
        self.broken.map(|(_, seed)| seed)
    }

    /// The smallest scenario that was found to break the same invariant, as a saved failure with a seed of its own.
    pub fn shrunk(&self) -> Option<&Scenario> {
        self.shrunk.as_deref()
    }

    pub(super) fn other(cause: impl Display) -> Self {
        Self { report: cause.to_string(), broken: None, shrunk: None }
    }

    pub(super) fn broken(simulation: &Simulation, seed: u64, violation: &Violation, shrink_budget: u32) -> Self {
        let Violation { invariant, at, message, .. } = violation;
        let (design, scenario) = (simulation.design().name(), &simulation.scenario().name);
        let (details, shrunk) = match shrink(simulation, seed, invariant, shrink_budget) {
            Ok(Some((story, shrunk))) => {
                let json = shrunk.to_json();
                (
                    format!("Shrunk, it goes like this:\n{story}\n\nThe shrunk scenario:\n{}", json.trim_end()),
                    Some(shrunk),
                )
            }
            Ok(None) => {
                ("A second run of the seed did not break it: the protocol is not deterministic.".to_owned(), None)
            }
            Err(error) => (format!("It could not be shrunk: {error}"), None),
        };
        // The test harness names each thread after its test.
        let test = thread::current().name().filter(|&name| name != "main").map(|name| format!(" {name}"));
        let report = format!(
            "{design} breaks {invariant} in {scenario} with seed {seed}, at {at}:\n  {message}\n\n{details}\n\n\
             To run this seed alone:\n  {SEED_VARIABLE}={seed} cargo test{}",
            test.unwrap_or_default()
        );
        Self { report, broken: Some((invariant, seed)), shrunk: shrunk.map(Box::new) }
    }
}

fn shrink(simulation: &Simulation, seed: u64, name: &str, budget: u32) -> Result<Option<(Story, Scenario)>, RunError> {
    let Some(Shrunk { simulation, outcome, .. }) = Shrinker::new(name).with_budget(budget).shrink(simulation, seed)?
    else {
        return Ok(None);
    };
    Ok(Some((Story::of(&simulation, outcome.seed)?.0, simulation.saved_failure(&outcome))))
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

/// The report too, since that is what `unwrap` and a test that returns a `Result` print.
impl Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

impl std::error::Error for Failure {}
