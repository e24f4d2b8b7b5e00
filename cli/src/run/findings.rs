//! The JSON that a simulated run and the logs of real nodes have in common. `N` is how a node is named.

use std::time::Duration;

use quorate_core::Status;
use quorate_sim::trace::Judgement;
use quorate_sim::{Availability, Ending, Node, NodeState, Outcome, Verdict, Violation};
use serde::{Serialize, Serializer};

#[derive(Serialize)]
#[serde(bound = "N: Serialize")]
pub(crate) struct FindingsJson<'a, N> {
    #[serde(serialize_with = "as_object")]
    verdicts: Vec<(&'a str, &'a str)>,
    #[serde(serialize_with = "as_object")]
    not_judged: Vec<(&'a str, &'a str)>,
    violations: Vec<ViolationJson<'a, N>>,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    availability: Option<AvailabilityJson<'a>>,
    #[serde(serialize_with = "as_object")]
    nodes: Vec<(N, NodeJson<'a, N>)>,
}

#[derive(Serialize)]
struct AvailabilityJson<'a> {
    leaderless_for_ms: Option<f64>,
    #[serde(serialize_with = "as_object")]
    unowned_for_ms: Vec<(&'a str, f64)>,
    longest_unowned_ms: f64,
    total_unowned_ms: f64,
    revocations: u64,
    moves: u64,
}

impl<'a> AvailabilityJson<'a> {
    fn of(availability: &'a Availability) -> Self {
        let millis = |length: Duration| length.as_micros() as f64 / 1000.0;
        Self {
            leaderless_for_ms: availability.leaderless_for.map(millis),
            unowned_for_ms: availability
                .unowned
                .iter()
                .map(|(item, length)| (item.as_str(), millis(*length)))
                .collect(),
            longest_unowned_ms: millis(availability.longest_unowned),
            total_unowned_ms: millis(availability.total_unowned),
            revocations: availability.revocations,
            moves: availability.moves,
        }
    }
}

#[derive(Serialize)]
struct ViolationJson<'a, N> {
    invariant: &'a str,
    at_ms: f64,
    nodes: Vec<N>,
    message: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "state", rename_all = "lowercase", bound = "N: Serialize")]
enum NodeJson<'a, N> {
    Running {
        leader: Option<N>,
        #[serde(serialize_with = "as_object")]
        members: Vec<(N, Status)>,
        unreachable: Vec<N>,
    },
    Stopped {
        reason: &'a str,
    },
    Crashed {
        reason: &'a str,
    },
}

impl<'a> FindingsJson<'a, Node> {
    pub(super) fn of_run(Outcome { verdicts, violations, notes, availability, nodes, .. }: &'a Outcome) -> Self {
        Self::new(verdicts, violations, notes, Some(availability), nodes.iter(), |node| *node)
    }
}

impl<'a> FindingsJson<'a, String> {
    pub(crate) fn of_logs(
        Judgement { verdicts, violations, notes, availability, nodes, names, .. }: &'a Judgement,
    ) -> Self {
        let name = |node: &Node| names.get(node).cloned().unwrap_or_else(|| node.to_string());
        Self::new(verdicts, violations, notes, availability.as_ref(), nodes.iter(), name)
    }
}

impl<'a, N> FindingsJson<'a, N> {
    fn new(
        verdicts: &'a [(&'a str, Verdict)],
        violations: &'a [Violation],
        notes: &'a [String],
        availability: Option<&'a Availability>,
        nodes: impl Iterator<Item = (&'a Node, &'a NodeState)>,
        name: impl Fn(&Node) -> N + Copy,
    ) -> Self {
        let reasons = verdicts.iter().filter_map(|(invariant, verdict)| match verdict {
            Verdict::NotJudged(reason) => Some((*invariant, reason.as_str())),
            Verdict::Held | Verdict::Violated => None,
        });
        let violations = violations.iter().map(|Violation { invariant, at, nodes, message, .. }| ViolationJson {
            invariant,
            at_ms: at.as_millis_f64(),
            nodes: nodes.iter().map(name).collect(),
            message,
        });
        Self {
            verdicts: verdicts.iter().map(|(invariant, verdict)| (*invariant, verdict.name())).collect(),
            not_judged: reasons.collect(),
            violations: violations.collect(),
            notes,
            availability: availability.map(AvailabilityJson::of),
            nodes: nodes.map(|(node, state)| (name(node), NodeJson::of(state, name))).collect(),
        }
    }
}

impl<'a, N> NodeJson<'a, N> {
    fn of(state: &'a NodeState, name: impl Fn(&Node) -> N + Copy) -> Self {
        match state {
            NodeState::Running(view) => Self::Running {
                leader: view.leader.as_ref().map(name),
                members: view.members.iter().map(|(node, status)| (name(node), *status)).collect(),
                unreachable: view.unreachable.iter().map(name).collect(),
            },
            NodeState::Ended(ending @ Ending::Stopped(_)) => Self::Stopped { reason: ending.name() },
            NodeState::Ended(ending) => Self::Crashed { reason: ending.name() },
        }
    }
}

/// Keeps the order of the pairs.
fn as_object<S: Serializer>(pairs: &[(impl Serialize, impl Serialize)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
