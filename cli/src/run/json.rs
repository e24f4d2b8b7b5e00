//! The JSON of one run. It holds no wall time and no path, so it compares byte for byte.

use std::collections::BTreeMap;

use quorate_core::Status;
use quorate_sim::scenario::Step;
use quorate_sim::{Ending, Node, NodeState, Outcome, Simulation, Verdict, Violation};
use serde::{Serialize, Serializer};

#[derive(Serialize)]
pub(crate) struct RunJson<'a> {
    version: u32,
    scenario: &'a str,
    protocol: &'a str,
    seed: u64,
    digest: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    saved_digest: Option<&'a str>,
    #[serde(serialize_with = "as_object")]
    verdicts: Vec<(&'a str, &'a str)>,
    #[serde(serialize_with = "as_object")]
    not_judged: Vec<(&'a str, &'a str)>,
    violations: Vec<ViolationJson<'a>>,
    unmatched_faults: Vec<String>,
    unfired_steps: Vec<String>,
    nodes: BTreeMap<Node, NodeJson<'a>>,
    stats: StatsJson,
}

#[derive(Serialize)]
struct ViolationJson<'a> {
    invariant: &'a str,
    at_ms: f64,
    nodes: &'a [Node],
    message: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
enum NodeJson<'a> {
    Running {
        leader: Option<Node>,
        #[serde(serialize_with = "as_object")]
        members: &'a [(Node, Status)],
        unreachable: &'a [Node],
    },
    Stopped {
        reason: &'a str,
    },
    Crashed {
        reason: &'a str,
    },
}

#[derive(Serialize)]
struct StatsJson {
    simulated_ms: u128,
    frames: u64,
    events: u64,
}

impl<'a> RunJson<'a> {
    pub(crate) fn of(simulation: &'a Simulation, outcome: &'a Outcome) -> Self {
        let reasons = outcome.verdicts.iter().filter_map(|(name, verdict)| match verdict {
            Verdict::NotJudged(reason) => Some((*name, reason.as_str())),
            Verdict::Held | Verdict::Violated => None,
        });
        let stats = outcome.stats;
        Self {
            version: 1,
            scenario: &simulation.scenario().name,
            protocol: simulation.design().name(),
            seed: outcome.seed,
            digest: &outcome.digest,
            saved_digest: None,
            verdicts: outcome.verdicts.iter().map(|(name, verdict)| (*name, verdict.name())).collect(),
            not_judged: reasons.collect(),
            violations: outcome.violations.iter().map(ViolationJson::of).collect(),
            unmatched_faults: outcome.unmatched_faults.iter().map(Step::to_string).collect(),
            unfired_steps: outcome.unfired_steps.iter().map(Step::to_string).collect(),
            nodes: outcome.nodes.iter().map(|(&node, state)| (node, NodeJson::of(state))).collect(),
            stats: StatsJson { simulated_ms: stats.simulated.as_millis(), frames: stats.frames, events: stats.events },
        }
    }

    pub(super) fn with_saved_digest(self, saved_digest: Option<&'a str>) -> Self {
        Self { saved_digest, ..self }
    }
}

impl<'a> ViolationJson<'a> {
    fn of(violation: &'a Violation) -> Self {
        let Violation { invariant, at, nodes, message, .. } = violation;
        Self { invariant, at_ms: at.as_millis_f64(), nodes, message }
    }
}

impl<'a> NodeJson<'a> {
    fn of(state: &'a NodeState) -> Self {
        match state {
            NodeState::Running(view) => {
                Self::Running { leader: view.leader, members: &view.members, unreachable: &view.unreachable }
            }
            NodeState::Ended(ending @ Ending::Stopped(_)) => Self::Stopped { reason: ending.name() },
            NodeState::Ended(ending) => Self::Crashed { reason: ending.name() },
        }
    }
}

/// Keeps the order of the pairs.
fn as_object<S: Serializer>(pairs: &[(impl Serialize, impl Serialize)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
