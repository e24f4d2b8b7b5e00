use std::ops::RangeInclusive;

use quorate_core::{Capabilities, ConfigError};

use crate::scenario::{Settings, StepKind, limits};
use crate::{Design, Scenario, SetupError, Simulation, generate};

/// Gives each seed a scenario of its own, made to break one design.
#[derive(Clone, Debug)]
pub struct Hunt {
    pub(super) design: Design,
    pub(super) settings: Settings,
    pub(super) nodes: RangeInclusive<u32>,
    pub(super) faults: Vec<StepKind>,
    capabilities: Capabilities,
    max_events: Option<u64>,
}

impl Hunt {
    /// The sizes that clusters start with, unless [`with_nodes`](Self::with_nodes) says otherwise.
    pub const DEFAULT_NODES: RangeInclusive<u32> = 3..=9;

    /// A hunt with every kind of step. Durations follow the thresholds in `settings`.
    pub fn new(design: &Design, settings: Settings) -> Result<Self, ConfigError> {
        let capabilities = design.check(&settings)?;
        let design = design.clone();
        Ok(Self { design, settings, nodes: Self::DEFAULT_NODES, faults: Vec::new(), capabilities, max_events: None })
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

    /// See [`Simulation::with_max_events`].
    pub fn with_max_events(self, limit: u64) -> Self {
        Self { max_events: Some(limit), ..self }
    }

    /// The scenario of `seed`. It names the design, its settings and the seed, so it runs the same from a file.
    pub fn scenario(&self, seed: u64) -> Scenario {
        Scenario {
            protocol: Some(self.design.name().to_owned()),
            settings: self.settings.clone(),
            seed: Some(seed),
            ..generate::scenario(seed, &self.nodes, &self.faults, &self.capabilities)
        }
    }

    /// That scenario, ready to run with the same seed. It fails only if sizes or settings go beyond a scenario's limits.
    pub fn simulation(&self, seed: u64) -> Result<Simulation, SetupError> {
        let simulation = Simulation::new(self.scenario(seed), &self.design)?;
        Ok(match self.max_events {
            Some(limit) => simulation.with_max_events(limit),
            None => simulation,
        })
    }
}
