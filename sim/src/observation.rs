//! The one stream that checkers, metrics and traces all read.

use quorate_core::{Data, Fence, Founding, FrameKind, Item, MemberId, Refusal, Status, StopReason};

use crate::scenario::{Action, Declared};
use crate::{Node, Time, Violation};

/// One simulated process: a node and an incarnation. The processes of a
/// [durable member](quorate_core::Capabilities::durable_members) are equal, and each begins with a [`Fact::Start`].
pub type Process = MemberId<Node>;

/// Something that an embedder could have seen, or that the world did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Observation {
    /// When.
    pub at: Time,
    /// Grows through the run. The effects of one protocol step share it.
    pub seq: u64,
    /// What.
    pub fact: Fact,
}

/// What an [`Observation`] says. `by` is the process that acts or reports.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum Fact {
    /// A scenario's step fired, with `leader` resolved. `ignored` says why it did nothing.
    #[non_exhaustive]
    Step { action: Box<Action>, ignored: Option<&'static str> },
    /// The `drop` that fired with this `seq` has used up its `count`.
    #[non_exhaustive]
    Spent { step: u64 },
    /// A process started, with these seeds. It has `work` where processes may differ in what they declare.
    #[non_exhaustive]
    Start { by: Process, seeds: Vec<Node>, founding: Founding, roles: Vec<String>, work: Option<Declared> },
    /// `by` now sees `member` with `status`.
    #[non_exhaustive]
    Member { by: Process, member: Process, status: Status },
    /// `by` now sees `member` as reachable, or not.
    #[non_exhaustive]
    Reachability { by: Process, member: Process, reachable: bool },
    /// `by` has a new leader, or none.
    #[non_exhaustive]
    Leader { by: Process, leader: Option<Process> },
    /// `by` promoted `member`.
    #[non_exhaustive]
    Promote { by: Process, member: Process, decision: Option<u64> },
    /// `by` took on the view `number`, whose content has this hash.
    #[non_exhaustive]
    View { by: Process, number: u64, digest: u64 },
    /// An item moved on in its life on `by`.
    #[non_exhaustive]
    Work { by: Process, item: Item, action: WorkAction, fence: Option<Fence> },
    /// `by` refused a command.
    #[non_exhaustive]
    Refused { by: Process, refusal: Refusal },
    /// `by` reported one of its protocol's own events.
    #[non_exhaustive]
    Event { by: Process, name: &'static str, data: Data },
    /// `by` was given one of its protocol's own commands. Their ids count from 1.
    #[non_exhaustive]
    Command { by: Process, id: u64, name: String, data: Data },
    /// `by` answered the command `id` with `data`. That command had this `name`, and `asked` was its data.
    #[non_exhaustive]
    Answer { by: Process, id: u64, name: String, asked: Data, data: Data },
    /// `by` is ending with changes to `file` that it had not synced. So many of them are kept, torn and lost.
    #[non_exhaustive]
    Unsynced { by: Process, file: String, kept: u32, torn: u32, lost: u32 },
    /// A pause of `by` ended.
    #[non_exhaustive]
    Resume { by: Process },
    /// A process ended.
    #[non_exhaustive]
    Stop { by: Process, ending: Ending },
    /// `by` logged a line. Only for observers that want logs.
    #[non_exhaustive]
    Log { by: Process, text: String },
    /// A frame was sent, and its fate decided: it `arrives` then, or is dropped. Only for observers that want frames.
    /// It has `contents` if the observer wants them and the protocol describes its messages.
    #[non_exhaustive]
    Frame {
        from: Node,
        to: Node,
        kind: FrameKind,
        message_type: &'static str,
        bytes: usize,
        arrives: Option<Time>,
        contents: Option<Box<str>>,
    },
}

impl Fact {
    /// The process that acts or reports, unless it is the world's doing.
    #[inline]
    pub fn by(&self) -> Option<Process> {
        match *self {
            Self::Start { by, .. }
            | Self::Member { by, .. }
            | Self::Reachability { by, .. }
            | Self::Leader { by, .. }
            | Self::Promote { by, .. }
            | Self::View { by, .. }
            | Self::Work { by, .. }
            | Self::Refused { by, .. }
            | Self::Event { by, .. }
            | Self::Command { by, .. }
            | Self::Answer { by, .. }
            | Self::Unsynced { by, .. }
            | Self::Log { by, .. }
            | Self::Resume { by }
            | Self::Stop { by, .. } => Some(by),
            Self::Step { .. } | Self::Spent { .. } | Self::Frame { .. } => None,
        }
    }

    /// Whether only an observer that asked for it sees it. The digest and the checkers never do.
    #[inline]
    pub(crate) fn is_optional(&self) -> bool {
        matches!(self, Self::Frame { .. } | Self::Log { .. })
    }
}

/// A stage in the life of a work item on one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WorkAction {
    /// The application starts it.
    Acquire,
    /// The application is asked to wind it down.
    Release,
    /// The application has done so.
    Released,
    /// The application must drop it at once.
    Revoke,
    /// The application has stopped it unasked, or turned it down.
    Failed,
    /// The application should have wound it down by now, and is stuck. It still holds the item.
    Hung,
}

/// How a process ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The protocol stopped it.
    Stopped(StopReason),
    /// A `crash`, `restart` or `wipe` killed it.
    Crashed,
    /// The protocol panicked or spun, with this message.
    Panicked(String),
}

impl Ending {
    /// The `reason` in traces and JSON output.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Stopped(reason) => reason.name(),
            Self::Crashed => "crashed",
            Self::Panicked(_) => "panicked",
        }
    }
}

/// Receives a run's observations in order, those from the forming included.
pub trait Observer {
    /// Takes the next observation.
    fn observe(&mut self, observation: &Observation);

    /// Whether to report each [`Fact::Frame`] too, which is slower. The run is the same either way.
    fn wants_frames(&self) -> bool {
        false
    }

    /// Whether to report the frames before time zero too. They wait in memory until that moment is known.
    fn wants_forming_frames(&self) -> bool {
        self.wants_frames()
    }

    /// How many characters of each frame's contents to report. The run is the same with any number.
    fn wants_contents(&self) -> usize {
        0
    }

    /// Whether to report each [`Fact::Log`]. The run is the same either way.
    fn wants_logs(&self) -> bool {
        false
    }

    /// How many violations of each invariant the outcome should list. Fewer than the default count as the default.
    fn wants_violations(&self) -> usize {
        Violation::KEPT
    }
}

/// Keeps everything but frames and log lines.
impl Observer for Vec<Observation> {
    fn observe(&mut self, observation: &Observation) {
        self.push(observation.clone());
    }
}
