use std::io::{self, Write};

use quorate_core::{Founding, WorkPlan};
use serde_json::{Map, Value, json};

use crate::{Ending, Fact, Observation, Observer, Scenario};

/// An [`Observer`] that writes one line for each observation. Give it a buffered writer.
#[derive(Debug)]
pub struct Writer<W> {
    out: W,
    work: WorkPlan,
    with_frames: bool,
    error: Option<io::Error>,
}

impl<W: Write> Writer<W> {
    /// `scenario` names the work items. Frames make a trace about a hundred times as long.
    pub fn new(out: W, scenario: &Scenario, with_frames: bool) -> Self {
        let work = WorkPlan::numbered(scenario.work.singletons, scenario.work.shards, None).unwrap_or_default();
        Self { out, work, with_frames, error: None }
    }

    /// Flushes, or gives the first error. Nothing was written after that error.
    pub fn finish(mut self) -> io::Result<()> {
        self.error.take().map_or_else(|| self.out.flush(), Err)
    }

    fn line(&self, Observation { at, seq, fact }: &Observation) -> Map<String, Value> {
        let (kind, fields) = self.fields(fact);
        let mut line = Map::new();
        line.extend(object(json!({ "at_ms": at.as_millis_f64(), "type": kind, "seq": seq })));
        if let Some(by) = fact.by() {
            line.extend(object(json!({ "node": by.address, "node_incarnation": by.incarnation })));
        }
        line.extend(object(fields));
        line
    }

    fn fields(&self, fact: &Fact) -> (&'static str, Value) {
        match fact {
            Fact::Step { action, ignored } => {
                let mut fields = action.to_json();
                fields.extend(ignored.map(|reason| ("ignored".to_owned(), reason.into())));
                ("step", fields.into())
            }
            Fact::Spent { step } => ("spent", json!({ "step": step })),
            Fact::Start { seeds, founding, roles, .. } => {
                let found =
                    if *founding == Founding::Agreed { json!("agreed") } else { json!(*founding == Founding::Alone) };
                ("start", json!({ "seeds": seeds, "found": found, "roles": roles }))
            }
            Fact::Member { member, status, .. } => {
                ("member", json!({ "member": member.address, "incarnation": member.incarnation, "status": status }))
            }
            Fact::Reachability { member, reachable, .. } => (
                "reachability",
                json!({ "member": member.address, "incarnation": member.incarnation, "reachable": reachable }),
            ),
            Fact::Leader { leader, .. } => (
                "leader",
                json!({ "leader": leader.map(|it| it.address), "leader_incarnation": leader.map(|it| it.incarnation) }),
            ),
            Fact::Promote { member, decision, .. } => (
                "promote",
                json!({ "member": member.address, "incarnation": member.incarnation, "decision": decision }),
            ),
            Fact::Work { item, action, fence, .. } => (
                "work",
                json!({ "item": self.work.name(*item), "action": action, "fence": fence.map(|it| it.to_string()) }),
            ),
            Fact::Refused { refusal, .. } => ("refused", json!({ "reason": refusal.to_string() })),
            Fact::Resume { .. } => ("resume", json!({})),
            Fact::Stop { ending, .. } => match ending {
                Ending::Panicked(detail) | Ending::Stopped(quorate_core::StopReason::Refused(detail)) => {
                    ("stop", json!({ "reason": ending.name(), "detail": detail }))
                }
                _ => ("stop", json!({ "reason": ending.name() })),
            },
            Fact::Frame { from, to, kind, bytes, arrives } => {
                let (fate, arrives_ms) =
                    arrives.map_or(("dropped", None), |at| ("delivered", Some(at.as_millis_f64())));
                (
                    "frame",
                    json!({ "from": from, "to": to, "kind": kind, "bytes": bytes, "fate": fate, "arrives_ms": arrives_ms }),
                )
            }
        }
    }
}

fn object(value: Value) -> Map<String, Value> {
    if let Value::Object(fields) = value { fields } else { Map::new() }
}

impl<W: Write> Observer for Writer<W> {
    fn observe(&mut self, observation: &Observation) {
        if self.error.is_none() {
            let line = Value::from(self.line(observation));
            self.error = writeln!(self.out, "{line}").err();
        }
    }

    fn wants_frames(&self) -> bool {
        self.with_frames
    }
}
