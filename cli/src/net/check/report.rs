//! A judgement, with nodes named and times given as the logs have them.

use quorate_sim::internal::Judgement;
use quorate_sim::{Ending, Node, NodeState, Verdict};
use serde_json::{Map, Value, json};

use crate::output::{paint, plain, say, style};

pub(super) fn json(judgement: &Judgement, design: &str) -> Value {
    let name = |node: &Node| judgement.names.get(node).cloned().unwrap_or_else(|| node.to_string());
    let names = |nodes: &[Node]| nodes.iter().map(name).collect::<Vec<_>>();
    let (mut verdicts, mut not_judged) = (Map::new(), Map::new());
    for (invariant, verdict) in &judgement.verdicts {
        verdicts.insert(invariant.to_string(), verdict.name().into());
        if let Verdict::NotJudged(reason) = verdict {
            not_judged.insert(invariant.to_string(), reason.as_str().into());
        }
    }
    let violations = judgement.violations.iter().map(|it| {
        let at_ms = it.at.as_millis_f64();
        json!({ "invariant": it.invariant, "at_ms": at_ms, "nodes": names(&it.nodes), "message": it.message })
    });
    let state = |state: &NodeState| match state {
        NodeState::Running(view) => json!({
            "state": "running",
            "leader": view.leader.as_ref().map(name),
            "members": view.members.iter().map(|(node, status)| (name(node), json!(status))).collect::<Map<_, _>>(),
            "unreachable": names(&view.unreachable),
        }),
        NodeState::Ended(ending @ Ending::Stopped(_)) => json!({ "state": "stopped", "reason": ending.name() }),
        NodeState::Ended(ending) => json!({ "state": "crashed", "reason": ending.name() }),
    };
    json!({
        "version": 1,
        "protocol": design,
        "verdicts": verdicts,
        "not_judged": not_judged,
        "violations": violations.collect::<Vec<_>>(),
        "nodes": judgement.nodes.iter().map(|(node, it)| (name(node), state(it))).collect::<Map<_, _>>(),
    })
}

/// `failed` are the invariants that decide the exit status against the logs.
pub(super) fn print(judgement: &Judgement, design: &str, failed: &[&str]) {
    let count = judgement.nodes.len();
    say!("{}", paint(style::STRONG, format!("{count} {} under {design}", if count == 1 { "node" } else { "nodes" })));
    let width = judgement.verdicts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    for (name, verdict) in &judgement.verdicts {
        let (look, words) = match verdict {
            Verdict::Held => (style::GOOD, "held".to_owned()),
            Verdict::Violated => (style::NOTICE, "violated".to_owned()),
            Verdict::NotJudged(reason) => (style::FAINT, format!("not judged: {reason}")),
        };
        say!("  {:width$}  {}", plain(name), paint(if failed.contains(name) { style::BAD } else { look }, words));
        for violation in judgement.violations.iter().filter(|violation| violation.invariant == *name) {
            say!("    at_ms {}: {}", violation.at.as_millis_f64(), plain(&violation.message));
        }
    }
    if judgement.violations.iter().any(|violation| violation.invariant == "single-owner") {
        say!("\nA paused process looks like a second owner, unless a `step` line says that it was paused.");
    }
    match failed {
        [] if judgement.violations.is_empty() => say!("\n{}", paint(style::GOOD, "Nothing broken.")),
        [] => say!("\n{}", paint(style::GOOD, "Everything in --check held.")),
        _ => say!("\n{}", paint(style::BAD, format!("Did not hold: {}.", failed.join(", ")))),
    }
}
