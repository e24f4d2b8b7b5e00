use std::ops::RangeInclusive;

use quorate_core::{Capabilities, ConfigError};

use super::guide::{self, Chosen};
use crate::scenario::{Settings, StepKind, limits};
use crate::{Design, Scenario, SetupError, Simulation, generate};

/// Gives each seed a scenario of its own, made to break one design.
///
/// A seed draws a scenario and runs it. It then goes back to rare moments of that run, and tries a fault at each. The
/// seed stands for the scenario that it drew, unless one of those branches breaks more.
#[derive(Clone, Debug)]
pub struct Hunt {
    pub(super) design: Design,
    pub(super) settings: Settings,
    pub(super) nodes: RangeInclusive<u32>,
    pub(super) faults: Vec<StepKind>,
    pub(super) is_guided: bool,
    pub(super) draws_settings: bool,
    capabilities: Capabilities,
    max_events: u64,
}

impl Hunt {
    /// The sizes that clusters start with, unless [`with_nodes`](Self::with_nodes) says otherwise.
    pub const DEFAULT_NODES: RangeInclusive<u32> = 3..=9;

    /// A hunt with every kind of step. It keeps `settings`, and some seeds draw values for the design's others.
    pub fn new(design: &Design, settings: Settings) -> Result<Self, ConfigError> {
        Ok(Self {
            capabilities: design.check(&settings)?,
            design: design.clone(),
            settings,
            nodes: Self::DEFAULT_NODES,
            faults: Vec::new(),
            is_guided: true,
            draws_settings: true,
            max_events: Simulation::DEFAULT_MAX_EVENTS,
        })
    }

    /// Clusters start with this many nodes: at least one, and at most [`limits::NODES`].
    pub fn with_nodes(self, nodes: RangeInclusive<u32>) -> Self {
        let fewest = (*nodes.start()).clamp(1, limits::NODES);
        Self { nodes: fewest..=(*nodes.end()).clamp(fewest, limits::NODES), ..self }
    }

    /// Only these kinds of step are used. An empty list means all.
    pub fn with_faults(self, faults: impl IntoIterator<Item = StepKind>) -> Self {
        let mut faults: Vec<StepKind> = faults.into_iter().collect();
        faults.sort();
        faults.dedup();
        Self { faults, ..self }
    }

    /// Every setting that was not given keeps its default.
    pub fn with_fixed_settings(self) -> Self {
        Self { draws_settings: false, ..self }
    }

    /// Each seed runs the scenario that it draws, and no branches.
    pub fn unguided(self) -> Self {
        Self { is_guided: false, ..self }
    }

    /// See [`Simulation::with_max_events`].
    pub fn with_max_events(self, max_events: u64) -> Self {
        Self { max_events, ..self }
    }

    /// The scenario of `seed`. It names the design, its settings and the seed, so it runs the same from a file.
    ///
    /// Unless the hunt is [`unguided`](Self::unguided), this has to run the seed and its branches.
    pub fn scenario(&self, seed: u64) -> Scenario {
        self.simulation(seed).map_or_else(|_| self.drawn_scenario(seed), |simulation| simulation.scenario().clone())
    }

    /// That scenario, ready to run with the same seed. It fails only if sizes or settings go beyond a scenario's limits.
    pub fn simulation(&self, seed: u64) -> Result<Simulation, SetupError> {
        if self.is_guided { self.run(seed).map(|chosen| chosen.simulation) } else { self.trunk(seed) }
    }

    pub(super) fn run(&self, seed: u64) -> Result<Chosen, SetupError> {
        let trunk = self.trunk(seed)?;
        Ok(match self.is_guided {
            true => guide::search(trunk, seed, &self.faults, *self.nodes.start()),
            false => Chosen::of(trunk, seed),
        })
    }

    fn trunk(&self, seed: u64) -> Result<Simulation, SetupError> {
        let scenario = self.drawn_scenario(seed);
        let drawn = scenario.settings.keys().filter(|name| !self.settings.contains_key(*name)).cloned().collect();
        Ok(Simulation::new(scenario, &self.design)?.with_max_events(self.max_events).with_drawn_settings(drawn))
    }

    fn drawn_scenario(&self, seed: u64) -> Scenario {
        let (settings, capabilities) = match self.draws_settings {
            true => generate::draw_settings(seed, &self.design, &self.settings, &self.capabilities),
            false => (self.settings.clone(), self.capabilities.clone()),
        };
        Scenario {
            protocol: Some(self.design.name().to_owned()),
            settings,
            seed: Some(seed),
            ..generate::scenario(seed, &self.nodes, &self.faults, &capabilities)
        }
    }
}
