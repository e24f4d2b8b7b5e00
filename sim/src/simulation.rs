use std::sync::Arc;

use quorate_core::{Capabilities, ConfigError};

use crate::scenario::{Action, Invalid};
use crate::world::{Setup, Wanted};
use crate::{Design, Observer, Outcome, Run, RunError, Scenario, generate};

/// The observations that may wait for time zero, which take about 2 GB.
const MAX_FORMING_OBSERVATIONS: usize = 24_000_000;

/// A scenario and a design, checked against each other and ready to run with any seed. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Simulation {
    scenario: Arc<Scenario>,
    design: Design,
    capabilities: Capabilities,
    max_events: u64,
    /// The settings that a hunt drew, which a shrinker may put back to their defaults.
    drawn_settings: Arc<[String]>,
}

/// Why a scenario cannot run with a design.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The scenario breaks a rule of the format.
    #[error(transparent)]
    Scenario(#[from] Invalid),
    /// The design refuses some settings.
    #[error("{error}")]
    #[non_exhaustive]
    Setting {
        /// The index of the `join` or `restart` whose settings they are, if they are not the scenario's.
        step: Option<usize>,
        /// What is wrong.
        error: ConfigError,
    },
    /// An invariant that was added to the design has a name that verdicts and checks could not tell it by.
    #[error("the invariant {name:?} needs a name of its own, in lower case with hyphens")]
    #[non_exhaustive]
    Invariant {
        /// The name.
        name: &'static str,
    },
}

impl Simulation {
    /// The most events that a run may take unless told otherwise.
    pub const DEFAULT_MAX_EVENTS: u64 = 1_000_000_000;

    /// Validates `scenario` and its settings. Its `protocol` field is not consulted.
    pub fn new(mut scenario: Scenario, design: &Design) -> Result<Self, SetupError> {
        scenario.validate()?;
        scenario.resolve_names(design)?;
        if let Some(name) = design.misnamed_invariant() {
            return Err(SetupError::Invariant { name });
        }
        let capabilities =
            design.check(&scenario.settings).map_err(|error| SetupError::Setting { step: None, error })?;
        scenario.resolve_commands(design, &capabilities.commands)?;
        for (index, step) in scenario.steps.iter().enumerate() {
            if let Action::Join(launch) | Action::Restart(launch) = &step.action
                && !launch.settings.is_empty()
            {
                let mut settings = scenario.settings.clone();
                settings.extend(launch.settings.clone());
                design.check(&settings).map_err(|error| SetupError::Setting { step: Some(index), error })?;
            }
        }
        let max_events = Self::DEFAULT_MAX_EVENTS;
        Ok(Self {
            scenario: Arc::new(scenario),
            design: design.clone(),
            capabilities,
            max_events,
            drawn_settings: Arc::default(),
        })
    }

    /// This simulation with another limit on the frames, ticks and steps of a run.
    pub fn with_max_events(self, max_events: u64) -> Self {
        Self { max_events, ..self }
    }

    /// Another scenario, with the same design and limit.
    pub fn with_scenario(&self, scenario: Scenario) -> Result<Self, SetupError> {
        let (max_events, drawn_settings) = (self.max_events, self.drawn_settings.clone());
        Self::new(scenario, &self.design).map(|simulation| Self { max_events, drawn_settings, ..simulation })
    }

    pub(crate) fn with_drawn_settings(self, drawn_settings: Arc<[String]>) -> Self {
        Self { drawn_settings, ..self }
    }

    /// The names of those settings in its scenario that a hunt drew, and nobody asked for.
    pub fn drawn_settings(&self) -> impl Iterator<Item = &str> {
        self.drawn_settings.iter().map(String::as_str).filter(|name| self.scenario.settings.contains_key(*name))
    }

    pub(crate) fn shared_scenario(&self) -> Arc<Scenario> {
        self.scenario.clone()
    }

    /// Its scenario.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// Its design.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// What the design offers with the scenario's settings.
    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// Runs and judges one seed.
    ///
    /// A panic in the protocol ends that process and breaks `no-panic`. To keep it off standard error, the first run
    /// wraps this program's panic hook, which still gets every other panic.
    pub fn run(&self, seed: u64) -> Result<Outcome, RunError> {
        self.start(seed)?.finish()
    }

    /// The same run as [`run`](Self::run), with every observation passed to `observer`.
    pub fn observe(&self, seed: u64, observer: &mut dyn Observer) -> Result<Outcome, RunError> {
        Run::start(&self.design, Setup { wanted: Wanted::by(observer), ..self.setup(seed) })?
            .finish_observed(Some(observer))
    }

    /// The same run as [`run`](Self::run), paused at time zero.
    pub fn start(&self, seed: u64) -> Result<Run, RunError> {
        Run::start(&self.design, self.setup(seed))
    }

    /// This scenario as a saved failure, which replays the run that came to `outcome`.
    pub fn saved_failure(&self, outcome: &Outcome) -> Scenario {
        Scenario {
            protocol: Some(self.design.name().to_owned()),
            seed: Some(outcome.seed),
            digest: Some(outcome.digest.clone()),
            quorate_version: Some(env!("CARGO_PKG_VERSION").to_owned()),
            // They were written for other settings, and perhaps for more steps.
            expect: Vec::new(),
            ..self.scenario().clone()
        }
    }

    fn setup(&self, seed: u64) -> Setup {
        let Self { scenario, capabilities, max_events, .. } = self.clone();
        let chaos =
            scenario.chaos.iter().flat_map(|chaos| generate::chaos_steps(&scenario, chaos, &capabilities, seed));
        let steps = scenario.steps.iter().cloned().chain(chaos).collect();
        Setup {
            scenario,
            steps,
            capabilities,
            acts: self.design.shared_acts(),
            seed,
            max_events,
            monitor: self.design.monitor.clone(),
            max_forming_observations: MAX_FORMING_OBSERVATIONS,
            wanted: Wanted::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forming_that_outgrows_its_memory_is_given_up() {
        let simulation = Simulation::new(Scenario::new(40), &Design::default()).unwrap();
        let setup = Setup { max_forming_observations: 10, ..simulation.setup(0) };
        assert_eq!(Run::start(&simulation.design, setup).unwrap_err(), RunError::TooManyObservations { limit: 10 });
    }
}
