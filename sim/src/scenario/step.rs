use std::time::Duration;

use quorate_core::{Data, Founding, FrameKind, Ratio, Status};

use super::{Cue, OwnWork, Settings, WorkFault};
use crate::Node;

/// One line of a scenario: what is done, and when.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// When it first fires.
    pub trigger: Trigger,
    /// How it fires again.
    pub repeat: Option<Repeat>,
    /// What it does.
    pub action: Action,
}

impl Step {
    /// The time from what it waits for until all that it does is over. A fault that stays is over as it begins.
    pub(crate) fn length(&self) -> Duration {
        let repeats = self.repeat.map(|repeat| repeat.every.saturating_mul(repeat.times.saturating_sub(1)));
        let held = if let Action::Delay { by, .. } = self.action { by } else { Duration::ZERO };
        self.trigger.wait() + repeats.unwrap_or_default() + self.action.lasting().unwrap_or_default() + held
    }
}

/// When a step fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// This long after time zero.
    At(Duration),
    /// Once, when any node first reports a status, from time zero on.
    #[non_exhaustive]
    When {
        /// Who is reported.
        node: Node,
        /// As what.
        is: Status,
        /// The wait between the report and the step.
        after: Duration,
    },
    /// Once, at a cue. With no wait, the step comes before the frames that the process sends from the cue on.
    #[non_exhaustive]
    On {
        /// What it waits for.
        cue: Cue,
        /// The wait between the cue and the step.
        after: Duration,
    },
}

impl Trigger {
    /// The time, unless it depends on the run.
    pub fn time(&self) -> Option<Duration> {
        if let Self::At(time) = *self { Some(time) } else { None }
    }

    /// The wait from time zero, or from what it waits for.
    pub(crate) fn wait(&self) -> Duration {
        let (Self::At(wait) | Self::When { after: wait, .. } | Self::On { after: wait, .. }) = *self;
        wait
    }

    pub(crate) fn wait_mut(&mut self) -> &mut Duration {
        let (Self::At(wait) | Self::When { after: wait, .. } | Self::On { after: wait, .. }) = self;
        wait
    }

    /// The node that it names.
    pub(crate) fn node_mut(&mut self) -> Option<&mut Node> {
        match self {
            Self::At(_) => None,
            Self::When { node, .. } => Some(node),
            Self::On { cue, .. } => cue.by.as_mut(),
        }
    }
}

/// A step's repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repeat {
    /// The time between two firings.
    pub every: Duration,
    /// How often it fires in all.
    pub times: u32,
}

/// What a step does. A network fault with no `lasting` stays until a `Heal`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum Action {
    /// A new process starts, unless one runs at that address.
    Join(Launch),
    /// The process at that address, if any, is killed, and a new one starts with no memory but the disk.
    Restart(Launch),
    /// `node` is asked to leave.
    #[non_exhaustive]
    Leave { node: Node },
    /// The process on `node` dies at once.
    #[non_exhaustive]
    Crash { node: Node },
    /// `node` takes no steps. Its clocks go on, and its frames and commands queue up.
    #[non_exhaustive]
    Pause { node: Node, lasting: Duration },
    /// An operator on `by` declares `node` down.
    #[non_exhaustive]
    Down { node: Node, by: Node },
    /// An operator on `node` accepts the loss of quorum.
    #[non_exhaustive]
    Recover { node: Node },
    /// No frame crosses between `groups`. Nodes in no group reach everyone.
    #[non_exhaustive]
    Partition { groups: Vec<Vec<Node>>, lasting: Option<Duration> },
    /// No frame gets from `from` to `to`. The way back stays open.
    #[non_exhaustive]
    Cut { from: Vec<Node>, to: Vec<Node>, lasting: Option<Duration> },
    /// Each matching frame is lost with the chance `rate`, until `count` are.
    #[non_exhaustive]
    Drop { frames: Frames, count: Option<u32>, rate: Option<Ratio>, lasting: Option<Duration> },
    /// Matching frames take `by` longer.
    #[non_exhaustive]
    Delay { frames: Frames, by: Duration, lasting: Option<Duration> },
    /// Every partition, cut, drop and delay ends.
    Heal,
    /// The machine's wall clock jumps by `by_micros`.
    #[non_exhaustive]
    Skew { node: Node, by_micros: i64 },
    /// Both clocks of the machine run at `rate`.
    #[non_exhaustive]
    Drift { node: Node, rate: Ratio },
    /// The application stops each of these items unasked, `runs_for` after it starts.
    #[non_exhaustive]
    Fail { fault: WorkFault, runs_for: Duration },
    /// The application turns each of these items down.
    Decline(WorkFault),
    /// No release of these items finishes.
    Hang(WorkFault),
    /// An operator on `node` raises the generation of the fences to the present time, and `by` beyond that.
    #[non_exhaustive]
    RaiseGeneration { node: Node, by: Duration },
    /// The process on `node`, if any, is killed, and the machine's disk is emptied.
    #[non_exhaustive]
    Wipe { node: Node },
    /// The machine's disk serves no request. They queue up.
    #[non_exhaustive]
    Stall { node: Node, lasting: Duration },
    /// The machine's disk refuses every write that needs more room.
    #[non_exhaustive]
    Fill { node: Node, lasting: Duration },
    /// `node` is given one of the protocol's own commands.
    #[non_exhaustive]
    Command { node: Node, name: String, data: Data },
}

/// How a process starts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Launch {
    /// Where.
    pub node: Node,
    /// Whom it asks, if not the scenario's seeds, or else the other initial nodes.
    pub seeds: Option<Vec<Node>>,
    /// Whether it may found a cluster, if the scenario's seeds are not to decide. `Never` is `--join-only`.
    pub founding: Option<Founding>,
    /// Its roles, if not those that the scenario gives the node.
    pub roles: Option<Vec<String>>,
    /// On top of the scenario's settings, for this process alone.
    pub settings: Settings,
    /// On top of the scenario's work, for this process alone.
    pub work: OwnWork,
}

impl Launch {
    /// A process on `node` that starts as the scenario's nodes do.
    pub fn new(node: Node) -> Self {
        Self { node, seeds: None, founding: None, roles: None, settings: Settings::new(), work: OwnWork::default() }
    }
}

/// Which frames a fault touches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frames {
    /// Their kind, or any.
    pub kind: Option<FrameKind>,
    /// One of the protocol's own [message types](quorate_core::Protocol::MESSAGE_TYPES), or any.
    pub message_type: Option<String>,
    /// Their senders. Empty means every machine, but not the lease store.
    pub from: Vec<Node>,
    /// Their receivers. Empty means every machine, but not the lease store.
    pub to: Vec<Node>,
}

/// Defines [`StepKind`] from the variants of [`Action`] and their words. The order is part of every run's digest.
macro_rules! verbs {
    ($($verb:ident = $word:literal),* $(,)?) => {
        /// The verb of a step.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum StepKind {
            $(#[doc = concat!("`", $word, "`.")] $verb),*
        }

        impl StepKind {
            /// Every verb.
            pub const ALL: &[Self] = &[$(Self::$verb),*];

            /// The word after `"do"`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$verb => $word),* }
            }
        }

        impl Action {
            /// Its verb.
            pub fn kind(&self) -> StepKind {
                match self { $(Self::$verb { .. } => StepKind::$verb),* }
            }
        }
    };
}

verbs! {
    Join = "join", Restart = "restart", Leave = "leave", Crash = "crash", Pause = "pause", Down = "down",
    Recover = "recover", Partition = "partition", Cut = "cut", Drop = "drop", Delay = "delay", Heal = "heal",
    Skew = "skew", Drift = "drift", Fail = "fail", Decline = "decline", Hang = "hang",
    RaiseGeneration = "raise-generation", Wipe = "wipe", Stall = "stall", Fill = "fill", Command = "command",
}

impl Action {
    /// The length of its window, if it has one.
    pub fn lasting(&self) -> Option<Duration> {
        match self {
            Self::Pause { lasting, .. } | Self::Stall { lasting, .. } | Self::Fill { lasting, .. } => Some(*lasting),
            Self::Partition { lasting, .. }
            | Self::Cut { lasting, .. }
            | Self::Drop { lasting, .. }
            | Self::Delay { lasting, .. } => *lasting,
            _ => self.work_fault()?.lasting,
        }
    }

    /// The one node that it is done to, if it is not a network fault.
    pub fn node(&self) -> Option<Node> {
        match self {
            Self::Join(launch) | Self::Restart(launch) => Some(launch.node),
            Self::Leave { node }
            | Self::Crash { node }
            | Self::Pause { node, .. }
            | Self::Down { node, .. }
            | Self::Recover { node }
            | Self::Skew { node, .. }
            | Self::Drift { node, .. }
            | Self::Wipe { node }
            | Self::Stall { node, .. }
            | Self::Fill { node, .. }
            | Self::Command { node, .. }
            | Self::RaiseGeneration { node, .. } => Some(*node),
            _ => self.work_fault()?.node,
        }
    }

    /// Replaces `alias`, such as `leader`, by `node`, which then leaves any other group of a partition.
    pub(crate) fn resolve(&mut self, alias: Node, node: Node) {
        if let Self::Partition { groups, .. } = self
            && groups.iter().flatten().any(|&named| named == alias)
        {
            groups.iter_mut().for_each(|group| group.retain(|&named| named != node));
            groups.retain(|group| !group.is_empty());
        }
        self.nodes_mut().into_iter().filter(|named| **named == alias).for_each(|named| *named = node);
    }

    /// Every node that it names.
    pub(crate) fn nodes(&self) -> Vec<Node> {
        self.clone().nodes_mut().into_iter().map(|node| *node).collect()
    }

    /// Every place where it names a node.
    pub(crate) fn nodes_mut(&mut self) -> Vec<&mut Node> {
        match self {
            Self::Join(launch) | Self::Restart(launch) => {
                std::iter::once(&mut launch.node).chain(launch.seeds.iter_mut().flatten()).collect()
            }
            Self::Leave { node }
            | Self::Crash { node }
            | Self::Pause { node, .. }
            | Self::Recover { node }
            | Self::Skew { node, .. }
            | Self::Drift { node, .. }
            | Self::Wipe { node }
            | Self::Stall { node, .. }
            | Self::Fill { node, .. }
            | Self::Command { node, .. }
            | Self::RaiseGeneration { node, .. } => vec![node],
            Self::Fail { fault, .. } | Self::Decline(fault) | Self::Hang(fault) => fault.node.iter_mut().collect(),
            Self::Down { node, by } => vec![node, by],
            Self::Partition { groups, .. } => groups.iter_mut().flatten().collect(),
            Self::Cut { from, to, .. }
            | Self::Drop { frames: Frames { from, to, .. }, .. }
            | Self::Delay { frames: Frames { from, to, .. }, .. } => from.iter_mut().chain(to).collect(),
            Self::Heal => Vec::new(),
        }
    }
}
