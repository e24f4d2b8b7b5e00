use std::io::{self, Write};

use quorate_core::{Founding, StopReason, WorkPlan};
use serde_json::json;

use super::{Content, Line};
use crate::{Ending, Fact, Node, Observation, Observer, Scenario};

/// A view of thousands of members would otherwise be spelt out for each of them.
const LONGEST_CONTENTS: usize = 2_000;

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
        let work = scenario.all_work().plan(None);
        Self { out, work, with_frames, error: None }
    }

    /// Flushes, or gives the first error. Nothing was written after that error.
    pub fn finish(mut self) -> io::Result<()> {
        self.error.take().map_or_else(|| self.out.flush(), Err)
    }

    fn content(&self, fact: &Fact) -> Content<Node> {
        match *fact {
            Fact::Step { ref action, ignored } => {
                let mut fields = action.to_json();
                fields.extend(ignored.map(|reason| ("ignored".to_owned(), reason.into())));
                Content::Step(fields)
            }
            Fact::Spent { step } => Content::Spent { step },
            Fact::Start { ref seeds, founding, ref roles, work, .. } => {
                let found =
                    if founding == Founding::Agreed { json!("agreed") } else { json!(founding == Founding::Alone) };
                let mut setup = json!({ "found": found, "roles": roles });
                if let Some(work) = work {
                    (setup["singletons"], setup["shards"]) = (json!(work.singletons), json!(work.shards));
                }
                Content::Start { seeds: seeds.clone(), setup }
            }
            Fact::Member { member, status, .. } => {
                Content::Member { member: member.address, incarnation: member.incarnation, status }
            }
            Fact::Reachability { member, reachable, .. } => {
                Content::Reachability { member: member.address, incarnation: member.incarnation, reachable }
            }
            Fact::Leader { leader, .. } => {
                let (leader, leader_incarnation) = leader.map(|it| (it.address, it.incarnation)).unzip();
                Content::Leader { leader, leader_incarnation }
            }
            Fact::Promote { member, decision, .. } => {
                Content::Promote { member: member.address, incarnation: member.incarnation, decision }
            }
            Fact::View { number, digest, .. } => Content::View { number, digest: format!("{digest:016x}") },
            Fact::Work { item, action, fence, .. } => {
                Content::Work { item: self.work.name(item), action, fence: fence.map(|it| it.to_string()) }
            }
            Fact::Refused { refusal, .. } => Content::Refused { reason: refusal.to_string() },
            Fact::Event { name, ref data, .. } => Content::Event { name, data: data.clone() },
            Fact::Command { id, ref name, ref data, .. } => {
                Content::Command { id, name: name.clone(), data: data.clone() }
            }
            Fact::Answer { id, ref name, ref data, .. } => {
                Content::Answer { id, name: name.clone(), data: data.clone() }
            }
            Fact::Unsynced { ref file, kept, torn, lost, .. } => {
                Content::Unsynced { file: file.clone(), kept, torn, lost }
            }
            Fact::Log { ref text, .. } => Content::Log { text: text.clone() },
            Fact::Resume { .. } => Content::Resume {},
            Fact::Stop { ref ending, .. } => match ending {
                Ending::Panicked(detail) | Ending::Stopped(StopReason::Refused(detail)) => {
                    Content::Stop { reason: ending.name(), detail: Some(detail.clone()) }
                }
                _ => Content::Stop { reason: ending.name(), detail: None },
            },
            Fact::Frame { from, to, kind, message_type, bytes, arrives, ref contents } => {
                let fate = if arrives.is_some() { "delivered" } else { "dropped" };
                Content::Frame {
                    from,
                    to,
                    kind,
                    message_type,
                    bytes,
                    fate,
                    arrives_ms: arrives.map(|at| at.as_millis_f64()),
                    contents: contents.clone(),
                }
            }
        }
    }
}

impl<W: Write> Observer for Writer<W> {
    fn observe(&mut self, Observation { at, seq, fact }: &Observation) {
        if self.error.is_none() {
            let line = Line::new(at.as_millis_f64(), *seq, fact.by(), self.content(fact));
            self.error = serde_json::to_writer(&mut self.out, &line)
                .map_err(io::Error::from)
                .and_then(|()| writeln!(self.out))
                .err();
        }
    }

    fn wants_frames(&self) -> bool {
        self.with_frames
    }

    fn wants_contents(&self) -> usize {
        if self.with_frames { LONGEST_CONTENTS } else { 0 }
    }

    fn wants_logs(&self) -> bool {
        true
    }
}
