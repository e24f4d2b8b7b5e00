//! What a process does that a step can wait for.

use arrayvec::ArrayString;
use quorate_core::Status;

use crate::Node;

/// The `nth` time from time zero that a process does an `act`.
///
/// ```
/// use std::time::Duration;
/// use quorate_sim::scenario::{Act, Action, Cue, Step};
/// use quorate_sim::Node;
///
/// let second_prepare = Cue::new(Act::sent("prepare")).nth(2);
/// let step = Step::on(second_prepare, Duration::ZERO, Action::crash(Node::ACTOR));
/// assert_eq!(step.to_string(), "when a node sends `prepare` for the 2nd time, actor crashes");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cue {
    /// What is done.
    pub act: Act,
    /// Whose acts count, if not everyone's.
    pub by: Option<Node>,
    /// Which of them, from 1.
    pub nth: u32,
}

impl Cue {
    /// The first `act` of any process.
    pub fn new(act: Act) -> Self {
        Self { act, by: None, nth: 1 }
    }

    /// Only the acts on `node` count.
    pub fn by(self, node: Node) -> Self {
        Self { by: Some(node), ..self }
    }

    /// Waits for a later one than the first.
    pub fn nth(self, nth: u32) -> Self {
        Self { nth, ..self }
    }
}

/// Something that a process does. [`Design::acts`](crate::Design::acts) lists those of a design.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Act {
    /// What sort of thing it is.
    pub kind: ActKind,
    name: ArrayString<{ Act::LONGEST_NAME }>,
}

/// A sort of [`Act`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ActKind {
    /// It sends a message of the named type.
    Sent,
    /// It runs the named rare path.
    Mark,
    /// It reports a member with the named status or as `unreachable`, orders an `acquire`, `release` or `revoke`,
    /// or gives an `answer`.
    Reports,
    /// It takes itself as the leader. The only name is `changes`.
    Leader,
    /// It reports the named event of its own.
    Event,
    /// It asks its disk for a `write` or a `sync`.
    Disk,
}

impl ActKind {
    /// Every sort.
    pub const ALL: &[Self] = &[Self::Sent, Self::Mark, Self::Reports, Self::Leader, Self::Event, Self::Disk];

    /// Its field in `when`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sent => "sent",
            Self::Mark => "mark",
            Self::Reports => "reports",
            Self::Leader => "leader",
            Self::Event => "event",
            Self::Disk => "disk",
        }
    }

    /// What messages call a name of this sort.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Sent => "message type",
            Self::Mark => "mark",
            Self::Reports => "report",
            Self::Leader | Self::Disk => "value",
            Self::Event => "event",
        }
    }
}

impl Act {
    /// The most bytes in a name. No step can wait for a mark or a type with a longer one.
    pub const LONGEST_NAME: usize = 64;

    pub(crate) const CHANGES: &str = "changes";
    pub(crate) const UNREACHABLE: &str = "unreachable";
    pub(crate) const ACQUIRE: &str = "acquire";
    pub(crate) const RELEASE: &str = "release";
    pub(crate) const REVOKE: &str = "revoke";
    pub(crate) const ANSWER: &str = "answer";
    pub(crate) const WRITE: &str = "write";
    pub(crate) const SYNC: &str = "sync";

    /// The act of this `kind` and `name`, which is cut to [`LONGEST_NAME`](Self::LONGEST_NAME).
    pub fn new(kind: ActKind, name: &str) -> Self {
        let name = ArrayString::from(&name[..name.floor_char_boundary(Self::LONGEST_NAME)]);
        Self { kind, name: name.unwrap_or_default() }
    }

    /// Which one of its sort it is.
    #[inline]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sending a message of this type.
    pub fn sent(message_type: &str) -> Self {
        Self::new(ActKind::Sent, message_type)
    }

    /// Running this rare path.
    pub fn mark(name: &str) -> Self {
        Self::new(ActKind::Mark, name)
    }

    /// Reporting this event of the protocol's own.
    pub fn event(name: &str) -> Self {
        Self::new(ActKind::Event, name)
    }

    /// Becoming the leader.
    pub fn leader_change() -> Self {
        Self::new(ActKind::Leader, Self::CHANGES)
    }

    /// The acts that every design has.
    pub(crate) fn common() -> impl Iterator<Item = Self> {
        let others = [Self::UNREACHABLE, Self::ACQUIRE, Self::RELEASE, Self::REVOKE, Self::ANSWER];
        let reports = Status::ALL.into_iter().map(Status::name).chain(others);
        let on_disk = [Self::WRITE, Self::SYNC].map(|name| Self::new(ActKind::Disk, name));
        reports.map(|name| Self::new(ActKind::Reports, name)).chain([Self::leader_change()]).chain(on_disk)
    }
}
