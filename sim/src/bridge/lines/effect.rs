//! The effects in an answer.

use std::borrow::Cow;
use std::time::Duration;

use quorate_core::{
    Data, DiskOperation, DiskRequest, Effect, Event, Fence, FrameKind, Incarnation, Item, LeaseOperation, LeaseRequest,
    Refusal, Status, StopReason,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::answer::Micros;
use super::explain;
use super::request::{lease_name, leased_item};
use crate::scenario::unknown_name;
use crate::{Node, Process};

const REFUSALS: [(&str, Refusal); 5] = [
    ("unsupported", Refusal::Unsupported),
    ("not-a-member", Refusal::NotAMember),
    ("unknown-member", Refusal::UnknownMember),
    ("in-progress", Refusal::InProgress),
    ("quorum-answers", Refusal::QuorumAnswers),
];

/// `B` is the body of a message.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", deny_unknown_fields)]
pub(in crate::bridge) enum EffectLine<B> {
    Send(SendLine<B>),
    Member { member: Node, incarnation: Option<Incarnation>, status: Status },
    Reachability { member: Node, incarnation: Option<Incarnation>, reachable: bool },
    Leader { member: Option<Node>, incarnation: Option<Incarnation> },
    Promote { member: Node, incarnation: Option<Incarnation>, decision: Option<u64> },
    View { number: u64, digest: String },
    Acquire { item: Item, fence: Option<String> },
    Release { item: Item },
    Revoke { item: Item },
    AcquireLease { request: u64, item: Option<Item>, for_us: Micros },
    ReleaseLease { request: u64, item: Option<Item> },
    Read { request: u64, file: String },
    Write { request: u64, file: String, offset: Option<u64>, hex: String },
    Truncate { request: u64, file: String, length: u64 },
    Sync { request: u64, file: String },
    Event { name: String, data: Option<Data> },
    Answer { command: u64, data: Option<Data> },
    Violation { invariant: String, message: String },
    Refused { reason: String },
    Mark { name: String },
    Log { text: String },
    Stop { reason: String, detail: Option<String> },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::bridge) struct SendLine<B> {
    /// Only here so that a line can be read as this struct alone.
    #[serde(rename = "type", default, skip_serializing)]
    _type: serde::de::IgnoredAny,
    pub(in crate::bridge) to: Node,
    pub(in crate::bridge) kind: FrameKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(in crate::bridge) message_type: Option<String>,
    pub(in crate::bridge) body: B,
    pub(in crate::bridge) bytes: Option<u32>,
    /// The message in words, where its body would tell a reader nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(in crate::bridge) contents: Option<String>,
}

/// What a program's effects are checked against.
pub(in crate::bridge) struct Bounds<'a> {
    pub(in crate::bridge) incarnations: bool,
    pub(in crate::bridge) items: u32,
    pub(in crate::bridge) marks: &'a [&'static str],
    pub(in crate::bridge) message_types: &'a [&'static str],
    pub(in crate::bridge) events: &'a [&'static str],
    pub(in crate::bridge) invariants: &'a [&'static str],
}

impl<B> SendLine<B> {
    pub(in crate::bridge) fn new(to: Node, kind: FrameKind, message_type: &str, body: B, bytes: usize) -> Self {
        let message_type = (message_type != kind.name()).then(|| message_type.to_owned());
        Self {
            _type: serde::de::IgnoredAny,
            to,
            kind,
            message_type,
            body,
            bytes: u32::try_from(bytes).ok(),
            contents: None,
        }
    }
}

impl EffectLine<Box<RawValue>> {
    /// A tagged enum would parse the body, and might round its numbers, so a `send` is read apart.
    pub(in crate::bridge) fn read(effect: &RawValue) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object with a `type`")]
        struct Tag<'a> {
            #[serde(borrow)]
            r#type: Cow<'a, str>,
        }
        let text = effect.get();
        if serde_json::from_str::<Tag<'_>>(text).map_err(explain)?.r#type == "send" {
            serde_json::from_str(text).map(Self::Send).map_err(explain)
        } else {
            serde_json::from_str(text).map_err(explain)
        }
    }
}

impl<B> EffectLine<B> {
    /// `None` for an effect that version 1 has no line for.
    pub(in crate::bridge) fn of<M>(effect: Effect<Node, M>, send: impl FnOnce(Node, M) -> SendLine<B>) -> Option<Self> {
        Some(match effect {
            Effect::Send { to, message } => Self::Send(send(to, message)),
            Effect::Event(Event::Member { member, status }) => {
                Self::Member { member: member.address, incarnation: Some(member.incarnation), status }
            }
            Effect::Event(Event::Reachability { member, reachable }) => {
                Self::Reachability { member: member.address, incarnation: Some(member.incarnation), reachable }
            }
            Effect::Event(Event::Leader(leader)) => {
                Self::Leader { member: leader.map(|it| it.address), incarnation: leader.map(|it| it.incarnation) }
            }
            Effect::Event(Event::Promoted { member, decision }) => {
                Self::Promote { member: member.address, incarnation: Some(member.incarnation), decision }
            }
            Effect::Event(Event::View { number, digest }) => Self::View { number, digest: format!("{digest:016x}") },
            Effect::Acquire { item, fence } => Self::Acquire { item, fence: fence.map(|fence| fence.to_string()) },
            Effect::Release(item) => Self::Release { item },
            Effect::Revoke(item) => Self::Revoke { item },
            Effect::Lease(LeaseRequest { id, name, operation: LeaseOperation::Acquire(lifetime) }) => {
                Self::AcquireLease { request: id, item: leased_item(name), for_us: lifetime.into() }
            }
            Effect::Lease(LeaseRequest { id, name, operation: LeaseOperation::Release }) => {
                Self::ReleaseLease { request: id, item: leased_item(name) }
            }
            Effect::Disk(DiskRequest { id: request, file, operation }) => match operation {
                DiskOperation::Read => Self::Read { request, file },
                DiskOperation::Write { offset, bytes } => {
                    Self::Write { request, file, offset: Some(offset), hex: hex::encode(bytes) }
                }
                DiskOperation::Append(bytes) => Self::Write { request, file, offset: None, hex: hex::encode(bytes) },
                DiskOperation::Truncate(length) => Self::Truncate { request, file, length },
                DiskOperation::Sync => Self::Sync { request, file },
                _ => return None,
            },
            Effect::OwnEvent { name, data } => Self::Event { name: name.to_owned(), data: Some(data) },
            Effect::Answer { id, data } => Self::Answer { command: id, data: Some(data) },
            Effect::Refused(refusal) => {
                Self::Refused { reason: REFUSALS.iter().find(|(_, known)| *known == refusal)?.0.to_owned() }
            }
            Effect::Mark(name) => Self::Mark { name: name.to_owned() },
            Effect::Log(text) => Self::Log { text },
            Effect::Stop(reason) => Self::Stop {
                reason: reason.name().to_owned(),
                detail: if let StopReason::Refused(detail) = reason { Some(detail) } else { None },
            },
            _ => return None,
        })
    }

    /// The effect, or what is wrong with it.
    pub(in crate::bridge) fn into_effect<M>(
        self,
        bounds: &Bounds<'_>,
        message: impl FnOnce(SendLine<B>, &'static str) -> M,
    ) -> Result<Effect<Node, M>, String> {
        let lease = |id, item: Option<Item>, operation| -> Result<_, String> {
            let name = lease_name(item.map(|item| bounds.item(item)).transpose()?);
            Ok(Effect::Lease(LeaseRequest { id, name, operation }))
        };
        let disk = |id, file, operation| Effect::Disk(DiskRequest { id, file, operation });
        Ok(match self {
            Self::Send(send) => {
                let message_type = match &send.message_type {
                    Some(name) => declared(bounds.message_types, "message type", name)?,
                    None => send.kind.name(),
                };
                Effect::Send { to: machine(send.to)?, message: message(send, message_type) }
            }
            Self::Member { member, incarnation, status } => {
                Effect::Event(Event::Member { member: bounds.process(member, incarnation)?, status })
            }
            Self::Reachability { member, incarnation, reachable } => {
                Effect::Event(Event::Reachability { member: bounds.process(member, incarnation)?, reachable })
            }
            Self::Leader { member, incarnation } => {
                Effect::Event(Event::Leader(member.map(|member| bounds.process(member, incarnation)).transpose()?))
            }
            Self::Promote { member, incarnation, decision } => {
                Effect::Event(Event::Promoted { member: bounds.process(member, incarnation)?, decision })
            }
            Self::View { number, digest } => Effect::Event(Event::View { number, digest: read_digest(&digest)? }),
            Self::Acquire { item, fence } => {
                Effect::Acquire { item: bounds.item(item)?, fence: fence.as_deref().map(read_fence).transpose()? }
            }
            Self::Release { item } => Effect::Release(bounds.item(item)?),
            Self::Revoke { item } => Effect::Revoke(bounds.item(item)?),
            Self::AcquireLease { request, item, for_us } => {
                lease(request, item, LeaseOperation::Acquire(Duration::from(for_us)))?
            }
            Self::ReleaseLease { request, item } => lease(request, item, LeaseOperation::Release)?,
            Self::Read { request, file } => disk(request, file, DiskOperation::Read),
            Self::Write { request, file, offset, hex } => {
                let bytes = hex::decode(hex).map_err(|error| format!("`hex` is not bytes in hexadecimal: {error}"))?;
                match offset {
                    Some(offset) => disk(request, file, DiskOperation::Write { offset, bytes }),
                    None => disk(request, file, DiskOperation::Append(bytes)),
                }
            }
            Self::Truncate { request, file, length } => disk(request, file, DiskOperation::Truncate(length)),
            Self::Sync { request, file } => disk(request, file, DiskOperation::Sync),
            Self::Event { name, data } => {
                Effect::OwnEvent { name: declared(bounds.events, "event", &name)?, data: data.into() }
            }
            Self::Answer { command, data } => Effect::Answer { id: command, data: data.into() },
            // The design has an invariant that an event of its name breaks.
            Self::Violation { invariant, message } => {
                Effect::OwnEvent { name: declared(bounds.invariants, "invariant", &invariant)?, data: message.into() }
            }
            Self::Refused { reason } => Effect::Refused(named("reason", &reason, REFUSALS)?),
            Self::Mark { name } => Effect::Mark(declared(bounds.marks, "mark", &name)?),
            Self::Log { text } => Effect::Log(text),
            Self::Stop { reason, detail } => {
                use StopReason::{Downed, LeaveDeadline, Left, Refused, Removed};
                let reasons = [Left, LeaveDeadline, Removed, Downed, Refused(detail.unwrap_or_default())];
                Effect::Stop(named("reason", &reason, reasons.map(|reason| (reason.name(), reason)))?)
            }
        })
    }
}

impl Bounds<'_> {
    fn process(&self, node: Node, incarnation: Option<Incarnation>) -> Result<Process, String> {
        if self.incarnations && incarnation.is_none() {
            return Err("it needs an `incarnation`, since the capabilities have `incarnations`".to_owned());
        }
        Ok(Process::new(machine(node)?, incarnation.unwrap_or(Incarnation(0))))
    }

    fn item(&self, item: Item) -> Result<Item, String> {
        if item.0 < self.items {
            return Ok(item);
        }
        Err(format!("there is no item {}: they count from 0, and the scenario has {}", item.0, self.items))
    }
}

fn declared(names: &[&'static str], what: &str, name: &str) -> Result<&'static str, String> {
    let found = names.iter().copied().find(|declared| *declared == name);
    found.ok_or_else(|| format!("the answer to `hello` did not declare the {what} {name:?}"))
}

fn machine(node: Node) -> Result<Node, String> {
    if node.is_machine() { Ok(node) } else { Err(format!("`{node}` is not a node name such as n1")) }
}

fn read_digest(text: &str) -> Result<u64, String> {
    u64::from_str_radix(text, 16).map_err(|_| format!("{text:?} is not a digest of 1 to 16 hexadecimal digits"))
}

fn read_fence(text: &str) -> Result<Fence, String> {
    text.parse().map_err(|_| format!("{text:?} is not a fence such as \"3.17\" or \"17\""))
}

fn named<T, const N: usize>(what: &str, name: &str, known: [(&'static str, T); N]) -> Result<T, String> {
    let names = known.each_ref().map(|(name, _)| *name);
    let found = known.into_iter().find(|(candidate, _)| *candidate == name);
    found.map(|(_, value)| value).ok_or_else(|| unknown_name(what, name, names))
}
