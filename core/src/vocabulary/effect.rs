use std::fmt::{self, Display};

use crate::{Data, DiskOperation, DiskRequest, Fence, Item, LeaseRequest, MemberId, Status};

/// One thing that a step wants done, or has to tell. A driver carries effects out in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
// A tag of its own lets a message be copied whole. One folded into the message splits each copy, and stalls the CPU.
#[repr(u64)]
pub enum Effect<A, M> {
    /// Send a frame, once and without waiting.
    Send {
        /// The receiver.
        to: A,
        /// What to send.
        message: M,
    },
    /// This process's view has changed.
    Event(Event<A>),
    /// Start running an item.
    Acquire {
        /// The singleton or shard.
        item: Item,
        /// The token to show to stores, where the design has one.
        fence: Option<Fence>,
    },
    /// Wind an item down, then answer with [`Command::Released`](crate::Command::Released).
    Release(Item),
    /// Stop running an item now. No answer is expected, even to an earlier release.
    Revoke(Item),
    /// Ask the external lease store.
    Lease(LeaseRequest),
    /// Ask the machine's disk.
    Disk(DiskRequest),
    /// Something happened that only this protocol has a word for. Invariants and triggers can read it.
    OwnEvent {
        /// One of [`Protocol::EVENTS`](crate::Protocol::EVENTS).
        name: &'static str,
        /// The details.
        data: Data,
    },
    /// Answer a [`Command::Own`](crate::Command::Own), in its step or any later one.
    Answer {
        /// The command's `id`.
        id: u64,
        /// What the client is told.
        data: Data,
    },
    /// The command of this step was not carried out, and changed nothing. Only a
    /// [`Command::Recover`](crate::Command::Recover) may be refused in a later step.
    Refused(Refusal),
    /// A [`Command::Recover`](crate::Command::Recover) is done, by this process or by another survivor.
    Recovered,
    /// The process turned a joiner away. It says so each time that the joiner asks.
    TurnedAway {
        /// Who asked.
        joiner: MemberId<A>,
        /// How the joiner differs from the cluster, in the words of its [`StopReason::Refused`].
        reason: String,
    },
    /// A rare path ran. It is one of [`Protocol::MARKS`](crate::Protocol::MARKS), which hunts count and aim at.
    Mark(&'static str),
    /// A line for whoever reads the run. No checker sees it. Add it with [`Effects::log`].
    Log(String),
    /// The process is finished, and must not be stepped again.
    Stop(StopReason),
}

/// A change in one process's view. Applied in order, the events give that view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Event<A> {
    /// A member, perhaps the process itself, is new to the view or has a new status. A new member is reachable.
    Member {
        /// Who.
        member: MemberId<A>,
        /// Its status from now on.
        status: Status,
    },
    /// A member went silent, or is heard again.
    Reachability {
        /// Who.
        member: MemberId<A>,
        /// Whether it is reachable from now on.
        reachable: bool,
    },
    /// The process has a new leader, or none.
    Leader(Option<MemberId<A>>),
    /// The process, as leader, made a member up. This is the act, not the news of it, and founding is not one.
    Promoted {
        /// Who.
        member: MemberId<A>,
        /// The decision's number, where a design has them. Whoever completes a decision announces it.
        decision: Option<u64>,
    },
    /// The process has taken on a view, in a design that numbers them. It follows the view's other events.
    View {
        /// The view's place in its cluster's history.
        number: u64,
        /// A hash of all that the members agreed on in it.
        digest: u64,
    },
}

/// Why a [`Command`](crate::Command) was not carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The design has no such command.
    #[error("this design has no such command")]
    Unsupported,
    /// The process has not joined a cluster.
    #[error("this node is not a member of a cluster")]
    NotAMember,
    /// No member has the address.
    #[error("no member has that address")]
    UnknownMember,
    /// The leave, down or recovery is already under way.
    #[error("that is already under way")]
    InProgress,
    /// `recover` is only for a cluster that has lost its quorum.
    #[error("a quorum still answers, so there is nothing to recover from")]
    QuorumAnswers,
    /// `recover` is not for a process whose cluster lives on without it, or has a successor.
    #[error("a live cluster answers, and this node is no longer part of it")]
    LiveCluster,
    /// The seeds would found a second cluster beside the recovered one.
    #[error("no seed has survived; start all the seeds, and they will found a successor")]
    NoSeed,
    /// The command needs a decision of the cluster.
    #[error("this node has no quorum, so the cluster can decide nothing")]
    NoQuorum,
    /// A generation can only grow.
    #[error("the cluster's generation is {0} already")]
    GenerationNotHigher(u64),
    /// The cluster's successors need higher generations still.
    #[error("a generation can be raised to {} at most, so that later ones have room to grow", i64::MAX)]
    GenerationTooHigh,
}

/// Why a process stopped.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StopReason {
    /// It left, as it was asked to.
    Left,
    /// It was asked to leave, and gave up waiting for its removal.
    LeaveDeadline,
    /// It learned that the others had removed it.
    Removed,
    /// It was declared down, perhaps by itself.
    Downed,
    /// The cluster would not admit it, for this reason.
    Refused(String),
    /// Its cluster is gone for good. A new process should start at once, to join the successor or help to found it.
    /// A [`Launcher`](crate::Launcher) sees to that.
    Superseded {
        /// The generation that its cluster had reached.
        generation: u64,
    },
}

impl StopReason {
    /// The name used in traces and JSON output.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::LeaveDeadline => "leave-deadline",
            Self::Removed => "removed",
            Self::Downed => "downed",
            Self::Refused(_) => "refused",
            Self::Superseded { .. } => "superseded",
        }
    }
}

impl Display for StopReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Left => f.write_str("it left"),
            Self::LeaveDeadline => f.write_str("its leave ran into the deadline"),
            Self::Removed => f.write_str("it was removed"),
            Self::Downed => f.write_str("it was declared down"),
            Self::Refused(reason) => write!(f, "the cluster refused it: {reason}"),
            Self::Superseded { .. } => f.write_str("its cluster was gone for good"),
        }
    }
}

/// The effects of a step, in order. The driver owns the buffer, drains it and uses it again.
#[derive(Clone, Debug)]
pub struct Effects<A, M> {
    list: Vec<Effect<A, M>>,
    keeps_logs: bool,
}

impl<A, M> Default for Effects<A, M> {
    fn default() -> Self {
        Self { list: Vec::new(), keeps_logs: false }
    }
}

impl<A, M> Effects<A, M> {
    /// This buffer, for a driver that does or does not read [`Effect::Log`]. By default it does not.
    pub fn with_logs(self, keeps_logs: bool) -> Self {
        Self { keeps_logs, ..self }
    }

    /// Adds any effect.
    #[inline]
    pub fn push(&mut self, effect: Effect<A, M>) {
        self.list.push(effect);
    }

    /// Adds an [`Effect::Send`].
    #[inline]
    pub fn send(&mut self, to: A, message: M) {
        self.push(Effect::Send { to, message });
    }

    /// Adds an [`Effect::Event`].
    #[inline]
    pub fn event(&mut self, event: Event<A>) {
        self.push(Effect::Event(event));
    }

    /// Adds an [`Effect::Disk`].
    pub fn disk(&mut self, id: u64, file: impl Into<String>, operation: DiskOperation) {
        self.push(Effect::Disk(DiskRequest { id, file: file.into(), operation }));
    }

    /// Adds an [`Effect::OwnEvent`].
    pub fn own_event(&mut self, name: &'static str, data: impl Into<Data>) {
        self.push(Effect::OwnEvent { name, data: data.into() });
    }

    /// Adds an [`Effect::Answer`].
    pub fn answer(&mut self, id: u64, data: impl Into<Data>) {
        self.push(Effect::Answer { id, data: data.into() });
    }

    /// Adds an [`Effect::Mark`].
    pub fn mark(&mut self, name: &'static str) {
        self.push(Effect::Mark(name));
    }

    /// Adds an [`Effect::Log`] if the driver reads them. If not, `text` is never formatted, so pass `format_args!`.
    #[inline]
    pub fn log(&mut self, text: impl Display) {
        if self.keeps_logs {
            self.push(Effect::Log(text.to_string()));
        }
    }

    /// Whether there is nothing to drain.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Takes the effects out, oldest first.
    #[inline]
    pub fn drain(&mut self) -> impl Iterator<Item = Effect<A, M>> + '_ {
        self.list.drain(..)
    }
}
