//! One line in a `#[test]` runs a scenario, a sweep or a hunt.
//!
//! ```
//! # type MyProtocol = quorate_core::consensus::Consensus<quorate_sim::Node>;
//! use quorate_sim::testing::Test;
//!
//! Test::of::<MyProtocol>().run("leader-crash", 7);
//! Test::of::<MyProtocol>().with_checks(["clean-leave"]).sweep("lost-leave-frame", 0..10);
//! Test::of::<MyProtocol>().with_checks(["no-panic"]).hunt(0..5);
//! ```
//!
//! A failure panics with the story of the run, the shrunk scenario and the seed. With `QUORATE_SEED=N` in the
//! environment, sweeps and hunts run that seed alone.

#[cfg(feature = "proptest")]
mod case;
mod failure;
mod source;

use std::env;
use std::ops::{ControlFlow, Range, RangeInclusive};

use quorate_core::Protocol;
use quorate_core::settings::{Configure, normalize_name};

#[cfg(feature = "proptest")]
pub use self::case::Case;
pub use self::failure::Failure;
pub use self::source::ScenarioSource;
use crate::explore::{Hunt, Shrinker, Subject, Summary, Sweep};
use crate::scenario::{Settings, StepKind, limits, parse_whole, unknown_name};
use crate::{Design, Node, Outcome, Simulation, Violation};

/// The environment variable that replays one seed.
const SEED_VARIABLE: &str = "QUORATE_SEED";

/// A design, its settings, and the invariants that it must keep.
#[derive(Clone, Debug)]
#[must_use = "a test does nothing until `run`, `sweep` or `hunt` is called"]
pub struct Test {
    design: Design,
    settings: Settings,
    checks: Vec<String>,
    nodes: RangeInclusive<u32>,
    faults: Vec<StepKind>,
    shrink_budget: u32,
    checks_determinism: bool,
    draws_settings: bool,
}

impl Test {
    /// Tests `design`, which may have invariants of its own or be in another process.
    pub fn new(design: Design) -> Self {
        let (settings, checks, faults) = Default::default();
        let (nodes, shrink_budget) = (Hunt::DEFAULT_NODES, Shrinker::DEFAULT_BUDGET);
        Self {
            design,
            settings,
            checks,
            nodes,
            faults,
            shrink_budget,
            checks_determinism: false,
            draws_settings: false,
        }
    }

    /// Tests the protocol `P`, under the name of its type.
    pub fn of<P: Protocol<Address = Node, Config: Configure> + 'static>() -> Self {
        let path = std::any::type_name::<P>().split('<').next().unwrap_or_default();
        Self::new(Design::of::<P>(&normalize_name(path.rsplit("::").next().unwrap_or_default()), ""))
    }

    /// Changes one setting, whatever the scenario says.
    pub fn with_setting(mut self, name: &str, value: impl Into<String>) -> Self {
        self.settings.insert(normalize_name(name), value.into());
        self
    }

    /// Only these invariants fail the test, and so does one of them that no run judges.
    pub fn with_checks(self, invariants: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { checks: invariants.into_iter().map(|name| normalize_name(name.as_ref())).collect(), ..self }
    }

    /// See [`Hunt::with_nodes`].
    pub fn with_nodes(self, nodes: RangeInclusive<u32>) -> Self {
        Self { nodes, ..self }
    }

    /// See [`Hunt::with_faults`].
    pub fn with_faults(self, faults: impl IntoIterator<Item = StepKind>) -> Self {
        Self { faults: faults.into_iter().collect(), ..self }
    }

    /// Some hunted seeds draw values for the settings that were not given, as on the command line. Without this, a test
    /// is of one configuration.
    pub fn with_drawn_settings(self) -> Self {
        Self { draws_settings: true, ..self }
    }

    /// See [`Shrinker::with_budget`].
    pub fn with_shrink_budget(self, runs: u32) -> Self {
        Self { shrink_budget: runs, ..self }
    }

    /// Runs each seed twice, and fails with the first event that differs.
    pub fn with_determinism_check(self) -> Self {
        Self { checks_determinism: true, ..self }
    }

    /// Runs one seed of `scenario`, whatever the environment says. Panics with the [`Failure`].
    #[track_caller]
    pub fn run(&self, scenario: impl Into<ScenarioSource>, seed: u64) -> Summary {
        or_panic(self.try_run(scenario, seed))
    }

    /// Runs `scenario` with each of `seeds`, on all cores. Panics with the [`Failure`] of the lowest seed.
    #[track_caller]
    pub fn sweep(&self, scenario: impl Into<ScenarioSource>, seeds: Range<u64>) -> Summary {
        or_panic(self.try_sweep(scenario, seeds))
    }

    /// Runs a generated scenario for each of `seeds`, on all cores. Panics with the [`Failure`] of the lowest seed.
    #[track_caller]
    pub fn hunt(&self, seeds: Range<u64>) -> Summary {
        or_panic(self.try_hunt(seeds))
    }

    /// [`run`](Self::run), for a test that expects a failure.
    pub fn try_run(&self, scenario: impl Into<ScenarioSource>, seed: u64) -> Result<Summary, Failure> {
        self.judge(self.simulation(scenario.into())?.into(), seed..seed.saturating_add(1), None)
    }

    /// [`sweep`](Self::sweep), for a test that expects a failure.
    pub fn try_sweep(&self, scenario: impl Into<ScenarioSource>, seeds: Range<u64>) -> Result<Summary, Failure> {
        self.judge(self.simulation(scenario.into())?.into(), seeds, seed_to_replay()?)
    }

    /// [`hunt`](Self::hunt), for a test that expects a failure.
    pub fn try_hunt(&self, seeds: Range<u64>) -> Result<Summary, Failure> {
        self.judge(self.hunter()?.into(), seeds, seed_to_replay()?)
    }

    fn hunter(&self) -> Result<Hunt, Failure> {
        let hunt = Hunt::new(&self.design, self.settings.clone()).map_err(Failure::other)?;
        let hunt = if self.draws_settings { hunt } else { hunt.with_fixed_settings() };
        Ok(hunt.with_nodes(self.nodes.clone()).with_faults(self.faults.iter().copied()))
    }

    fn simulation(&self, source: ScenarioSource) -> Result<Simulation, Failure> {
        let mut scenario = source.load(&self.design).map_err(Failure::other)?;
        scenario.settings.extend(self.settings.clone());
        Simulation::new(scenario, &self.design).map_err(Failure::other)
    }

    fn validate_checks(&self) -> Result<(), Failure> {
        let known: Vec<&str> = self.design.invariants().iter().map(|invariant| invariant.name).collect();
        let unknown = self.checks.iter().find(|name| !known.contains(&name.as_str()));
        unknown.map_or(Ok(()), |name| Err(Failure::other(unknown_name("invariant", name, known))))
    }

    /// The first violation that fails this test.
    fn breach<'a>(&self, outcome: &'a Outcome) -> Option<&'a Violation> {
        let decides = |name| self.checks.is_empty() || self.checks.iter().any(|check| check == name);
        outcome.violations.iter().find(|violation| decides(violation.invariant))
    }

    fn judge(&self, subject: Subject, seeds: Range<u64>, replay: Option<u64>) -> Result<Summary, Failure> {
        self.validate_checks()?;
        if seeds.is_empty() || seeds.end - 1 > limits::SEED {
            return Err(Failure::other(format!("the seeds {seeds:?} must be at least one, and all below 2^53")));
        }
        let sweep = Sweep::new(subject, replay.map_or(seeds, |seed| seed..seed + 1)).with_checks(&self.checks);
        let sweep = if self.checks_determinism { sweep.with_determinism_check() } else { sweep };
        let mut broken = None;
        let summary = sweep.watch(|outcome, _| {
            broken = self.breach(outcome).map(|violation| (violation.clone(), outcome.clone()));
            if broken.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let summary = summary.map_err(|error| Failure::unfinished(error.seed, error.cause))?;
        if let Some((violation, outcome)) = broken {
            let simulation = sweep.subject().simulation(outcome.seed).map_err(Failure::other)?;
            return Err(Failure::broken(&simulation, &outcome, &violation, self.shrink_budget));
        }
        // One seed out of many need not judge everything, or fire every step.
        if replay.is_some() {
            return Ok(summary);
        }
        if let Some(missing) = summary.missing_evidence().first() {
            return Err(Failure::other(missing));
        }
        if let Some(name) = summary.never_judged().next() {
            let reason = summary.invariant(name).and_then(|tally| tally.not_judged_because.as_deref());
            return Err(Failure::other(format!("`{name}` was never judged: {}", reason.unwrap_or_default())));
        }
        Ok(summary)
    }
}

fn seed_to_replay() -> Result<Option<u64>, Failure> {
    let Some(text) = env::var_os(SEED_VARIABLE).filter(|text| !text.is_empty()) else { return Ok(None) };
    let seed = parse_whole(&text.to_string_lossy()).ok().filter(|&seed| seed <= limits::SEED);
    seed.map(Some).ok_or_else(|| Failure::other(format!("{SEED_VARIABLE} is {text:?}, not a whole number below 2^53")))
}

#[track_caller]
fn or_panic<T>(result: Result<T, Failure>) -> T {
    match result {
        Ok(value) => value,
        Err(failure) => panic!("{failure}"),
    }
}
