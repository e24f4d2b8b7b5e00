use quorate_core::{Data, FrameKind, Incarnation, MemberId, Status};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::WorkAction;

/// One line of a trace or of a real node's log, ready to serialize. `A` is a node's address.
#[derive(Clone, Debug, Serialize)]
pub struct Line<A> {
    at_ms: f64,
    r#type: &'static str,
    seq: u64,
    #[serde(flatten)]
    by: Option<Reporter<A>>,
    #[serde(flatten)]
    content: Content<A>,
    #[serde(skip_serializing_if = "Option::is_none")]
    node_line: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
struct Reporter<A> {
    node: A,
    node_incarnation: Incarnation,
}

/// The fields that follow from a [`Line`]'s `type`, in the order that they are written.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the `Fact` of the same name")]
pub enum Content<A> {
    Step(Map<String, Value>),
    Spent {
        step: u64,
    },
    /// A simulated run and a real node each say in `setup` what they know of how the process was started.
    Start {
        seeds: Vec<A>,
        #[serde(flatten)]
        setup: Value,
    },
    Member {
        member: A,
        incarnation: Incarnation,
        status: Status,
    },
    Reachability {
        member: A,
        incarnation: Incarnation,
        reachable: bool,
    },
    Leader {
        leader: Option<A>,
        leader_incarnation: Option<Incarnation>,
    },
    Promote {
        member: A,
        incarnation: Incarnation,
        decision: Option<u64>,
    },
    View {
        number: u64,
        digest: String,
    },
    Work {
        item: String,
        action: WorkAction,
        fence: Option<String>,
    },
    Refused {
        reason: String,
    },
    Event {
        name: &'static str,
        data: Data,
    },
    Command {
        id: u64,
        name: String,
        data: Data,
    },
    Answer {
        id: u64,
        name: String,
        data: Data,
    },
    Unsynced {
        file: String,
        kept: u32,
        torn: u32,
        lost: u32,
    },
    Log {
        text: String,
    },
    Resume {},
    Stop {
        reason: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
    },
    Frame {
        from: A,
        to: A,
        kind: FrameKind,
        message_type: &'static str,
        bytes: usize,
        fate: &'static str,
        arrives_ms: Option<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        contents: Option<Box<str>>,
    },
}

impl<A> Line<A> {
    /// What `by`, or else the world, did in the step numbered `seq`.
    pub fn new(at_ms: f64, seq: u64, by: Option<MemberId<A>>, content: Content<A>) -> Self {
        let r#type = match content {
            Content::Step(_) => "step",
            Content::Spent { .. } => "spent",
            Content::Start { .. } => "start",
            Content::Member { .. } => "member",
            Content::Reachability { .. } => "reachability",
            Content::Leader { .. } => "leader",
            Content::Promote { .. } => "promote",
            Content::View { .. } => "view",
            Content::Work { .. } => "work",
            Content::Refused { .. } => "refused",
            Content::Event { .. } => "event",
            Content::Command { .. } => "command",
            Content::Answer { .. } => "answer",
            Content::Unsynced { .. } => "unsynced",
            Content::Log { .. } => "log",
            Content::Resume { .. } => "resume",
            Content::Stop { .. } => "stop",
            Content::Frame { .. } => "frame",
        };
        Self {
            at_ms,
            r#type,
            seq,
            by: by.map(|by| Reporter { node: by.address, node_incarnation: by.incarnation }),
            content,
            node_line: None,
        }
    }

    /// Says that this is the `number`th line of its process, from 1, so that a reader can tell when one is lost.
    pub fn numbered(self, number: u64) -> Self {
        Self { node_line: Some(number), ..self }
    }
}
