//! The JSON of one run. It holds no wall time and no path, so it compares byte for byte.

use quorate_sim::scenario::Step;
use quorate_sim::{Node, Outcome, Simulation};
use serde::Serialize;

use super::FindingsJson;

#[derive(Serialize)]
pub(crate) struct RunJson<'a> {
    version: u32,
    scenario: &'a str,
    protocol: &'a str,
    seed: u64,
    digest: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    saved_digest: Option<&'a str>,
    #[serde(flatten)]
    findings: FindingsJson<'a, Node>,
    unmatched_faults: Vec<String>,
    unfired_steps: Vec<String>,
    stats: StatsJson,
}

#[derive(Serialize)]
struct StatsJson {
    simulated_ms: u128,
    frames: u64,
    events: u64,
}

impl<'a> RunJson<'a> {
    pub(crate) fn of(simulation: &'a Simulation, outcome: &'a Outcome) -> Self {
        let stats = outcome.stats;
        Self {
            version: 1,
            scenario: &simulation.scenario().name,
            protocol: simulation.design().name(),
            seed: outcome.seed,
            digest: &outcome.digest,
            saved_digest: None,
            findings: FindingsJson::of_run(outcome),
            unmatched_faults: outcome.unmatched_faults.iter().map(Step::to_string).collect(),
            unfired_steps: outcome.unfired_steps.iter().map(Step::to_string).collect(),
            stats: StatsJson { simulated_ms: stats.simulated.as_millis(), frames: stats.frames, events: stats.events },
        }
    }

    pub(super) fn with_saved_digest(self, saved_digest: Option<&'a str>) -> Self {
        Self { saved_digest, ..self }
    }
}
