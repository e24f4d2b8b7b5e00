use std::fmt::{self, Debug, Display};
use std::thread;

use super::SEED_VARIABLE;
use crate::explore::{Shrinker, Shrunk, check_determinism};
use crate::story::Story;
use crate::{Outcome, RunError, Scenario, Simulation, Violation};

/// Why a [`Test`](super::Test) failed. As text it is the whole report.
#[derive(Clone)]
pub struct Failure {
    report: String,
    invariant: Option<&'static str>,
    seed: Option<u64>,
    shrunk: Option<Box<Scenario>>,
}

impl Failure {
    /// The invariant that broke, unless the test failed for another reason.
    pub fn invariant(&self) -> Option<&str> {
        self.invariant
    }

    /// The lowest seed that broke an invariant, or gave no outcome.
    pub fn seed(&self) -> Option<u64> {
        self.seed
    }

    /// The smallest scenario that was found to break the same invariant, as a saved failure with a seed of its own.
    pub fn shrunk(&self) -> Option<&Scenario> {
        self.shrunk.as_deref()
    }

    pub(super) fn other(cause: impl Display) -> Self {
        Self { report: cause.to_string(), invariant: None, seed: None, shrunk: None }
    }

    /// `seed` did not come to one outcome.
    pub(super) fn unfinished(seed: u64, cause: impl Display) -> Self {
        Self { seed: Some(seed), ..Self::other(format_args!("seed {seed}: {cause}\n\n{}", rerun(seed))) }
    }

    /// `violation` is one of `outcome`, to which `simulation` came.
    pub(super) fn broken(simulation: &Simulation, outcome: &Outcome, violation: &Violation, budget: u32) -> Self {
        let (Violation { invariant, at, message, .. }, seed) = (violation, outcome.seed);
        let (design, scenario) = (simulation.design().name(), &simulation.scenario().name);
        let (details, shrunk) = explain(simulation, outcome, invariant, budget)
            .unwrap_or_else(|error| (format!("It could not be shrunk: {error}"), None));
        let report = format!(
            "{design} breaks {invariant} in {scenario} with seed {seed}, at {at}:\n  {message}\n\n{details}\n\n{}",
            rerun(seed)
        );
        Self { report, invariant: Some(invariant), seed: Some(seed), shrunk: shrunk.map(Box::new) }
    }
}

/// The middle of the report, and the shrunk scenario. Whatever it shows has run twice with one result, or it says so.
fn explain(
    original: &Simulation,
    outcome: &Outcome,
    invariant: &str,
    budget: u32,
) -> Result<(String, Option<Scenario>), RunError> {
    let shrunk = match is_same(&original.run(outcome.seed)?, outcome) {
        true => Shrinker::new(invariant).with_budget(budget).shrink(original, outcome.seed)?,
        false => None,
    };
    let Some(Shrunk { simulation, outcome, .. }) = shrunk else {
        return Ok((unreproduced("This failure", original, outcome.seed)?, None));
    };
    let (story, again) = Story::of(&simulation, outcome.seed)?;
    let saved = simulation.saved_failure(&outcome);
    let told = match is_same(&again, &outcome) {
        true => format!("Shrunk, it goes like this:\n{story}"),
        false => unreproduced("The shrunk scenario", &simulation, outcome.seed)?,
    };
    Ok((format!("{told}\n\nThe shrunk scenario:\n{}", saved.to_json().trim_end()), Some(saved)))
}

fn is_same(one: &Outcome, other: &Outcome) -> bool {
    one.digest == other.digest && one.violations == other.violations
}

fn unreproduced(what: &str, simulation: &Simulation, seed: u64) -> Result<String, RunError> {
    let evidence = match check_determinism(simulation, seed)? {
        Some(divergence) => format!("On another try, {divergence}"),
        None => "Two more runs were the same, so look for state that outlives a run.".to_owned(),
    };
    Ok(format!("{what} does not reproduce: the protocol or an invariant is not deterministic.\n{evidence}"))
}

pub(super) fn rerun(seed: u64) -> String {
    // The test harness names each thread after its test.
    let test = thread::current().name().filter(|&name| name != "main").map(|name| format!(" {name}"));
    format!("To run this seed alone:\n  {SEED_VARIABLE}={seed} cargo test{}", test.unwrap_or_default())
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
