//! Scenarios built in code.

use std::time::Duration;

use quorate_core::settings::normalize_name;
use quorate_core::{Data, Founding, FrameKind, Ratio, Status};

use super::{Action, Cue, Frames, Launch, Repeat, Scenario, Step, Trigger, WorkFault};
use crate::Node;

impl Scenario {
    /// Sets its name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets one of the design's settings.
    pub fn with_setting(mut self, name: &str, value: impl Into<String>) -> Self {
        self.settings.insert(normalize_name(name), value.into());
        self
    }

    /// Starts every process as `quorate node` does with these seeds.
    pub fn with_seeds(self, seeds: impl IntoIterator<Item = Node>) -> Self {
        Self { seeds: Vec::from_iter(seeds), ..self }
    }

    /// Gives the cluster work, each item of which takes `handoff` to release.
    pub fn with_work(mut self, singletons: u32, shards: u32, handoff: Duration) -> Self {
        (self.work.singletons, self.work.shards, self.work.handoff) = (singletons, shards, handoff);
        self
    }

    /// Adds a step.
    pub fn with_step(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// Adds a step that does `action` once, `time` after time zero.
    ///
    /// ```
    /// use std::time::Duration;
    /// use quorate_core::FrameKind;
    /// use quorate_sim::scenario::{Action, Frames};
    /// use quorate_sim::{Node, Scenario};
    ///
    /// let second = Duration::from_secs(1);
    /// let scenario = Scenario::new(5)
    ///     .at(second, Action::drop_first(1, Frames::of(FrameKind::Leave).sent_to([Node(2)])))
    ///     .at(second, Action::leave(Node(3)))
    ///     .at(9 * second, Action::cut([Node::LEADER], [Node(4)]).ending_after(3 * second));
    /// assert_eq!(scenario.validate(), Ok(()));
    /// ```
    pub fn at(self, time: Duration, action: Action) -> Self {
        self.with_step(Step::at(time, action))
    }
}

impl Step {
    /// Does `action` once, `time` after time zero.
    pub fn at(time: Duration, action: Action) -> Self {
        Self { trigger: Trigger::At(time), repeat: None, action }
    }

    /// Does `action` once, `after` any node first reports `node` with the status `is`.
    pub fn when(node: Node, is: Status, after: Duration, action: Action) -> Self {
        Self { trigger: Trigger::When { node, is, after }, repeat: None, action }
    }

    /// Does `action` once, `after` the `cue`. In it, [`Node::ACTOR`] is the node that gave the cue.
    pub fn on(cue: Cue, after: Duration, action: Action) -> Self {
        Self { trigger: Trigger::On { cue, after }, repeat: None, action }
    }

    /// Fires `times` times in all, `every` apart.
    pub fn repeated(self, every: Duration, times: u32) -> Self {
        Self { repeat: Some(Repeat { every, times }), ..self }
    }
}

impl Action {
    /// An [`Action::Join`] with the usual seeds.
    pub fn join(node: Node) -> Self {
        Self::Join(Launch::new(node))
    }

    /// An [`Action::Restart`] with the usual seeds.
    pub fn restart(node: Node) -> Self {
        Self::Restart(Launch::new(node))
    }

    /// An [`Action::Leave`].
    pub fn leave(node: Node) -> Self {
        Self::Leave { node }
    }

    /// An [`Action::Crash`].
    pub fn crash(node: Node) -> Self {
        Self::Crash { node }
    }

    /// An [`Action::Pause`].
    pub fn pause(node: Node, lasting: Duration) -> Self {
        Self::Pause { node, lasting }
    }

    /// An [`Action::Down`].
    pub fn down(node: Node, by: Node) -> Self {
        Self::Down { node, by }
    }

    /// An [`Action::Recover`].
    pub fn recover(node: Node) -> Self {
        Self::Recover { node }
    }

    /// An [`Action::Partition`].
    pub fn partition(groups: impl IntoIterator<Item = impl IntoIterator<Item = Node>>) -> Self {
        Self::Partition { groups: groups.into_iter().map(Vec::from_iter).collect(), lasting: None }
    }

    /// An [`Action::Cut`].
    pub fn cut(from: impl IntoIterator<Item = Node>, to: impl IntoIterator<Item = Node>) -> Self {
        Self::Cut { from: Vec::from_iter(from), to: Vec::from_iter(to), lasting: None }
    }

    /// An [`Action::Drop`] of all these frames.
    pub fn drop_all(frames: Frames) -> Self {
        Self::Drop { frames, count: None, rate: None, lasting: None }
    }

    /// An [`Action::Drop`] of the next `count` of these frames.
    pub fn drop_first(count: u32, frames: Frames) -> Self {
        Self::Drop { frames, count: Some(count), rate: None, lasting: None }
    }

    /// An [`Action::Drop`] of each of these frames with the chance `rate`.
    pub fn drop_share(rate: Ratio, frames: Frames) -> Self {
        Self::Drop { frames, count: None, rate: Some(rate), lasting: None }
    }

    /// An [`Action::Delay`].
    pub fn delay(by: Duration, frames: Frames) -> Self {
        Self::Delay { frames, by, lasting: None }
    }

    /// An [`Action::Skew`].
    pub fn skew(node: Node, by_micros: i64) -> Self {
        Self::Skew { node, by_micros }
    }

    /// An [`Action::Drift`].
    pub fn drift(node: Node, rate: Ratio) -> Self {
        Self::Drift { node, rate }
    }

    /// An [`Action::Fail`].
    pub fn fail(fault: WorkFault, runs_for: Duration) -> Self {
        Self::Fail { fault, runs_for }
    }

    /// An [`Action::RaiseGeneration`].
    pub fn raise_generation(node: Node, by: Duration) -> Self {
        Self::RaiseGeneration { node, by }
    }

    /// An [`Action::Wipe`].
    pub fn wipe(node: Node) -> Self {
        Self::Wipe { node }
    }

    /// An [`Action::Stall`].
    pub fn stall(node: Node, lasting: Duration) -> Self {
        Self::Stall { node, lasting }
    }

    /// An [`Action::Fill`].
    pub fn fill(node: Node, lasting: Duration) -> Self {
        Self::Fill { node, lasting }
    }

    /// An [`Action::Command`].
    pub fn command(node: Node, name: &str, data: impl Into<Data>) -> Self {
        Self::Command { node, name: name.to_owned(), data: data.into() }
    }

    /// Sets the window of a pause, or of a fault of the network, a disk or work.
    ///
    /// # Panics
    /// If it is any other action.
    #[track_caller]
    pub fn ending_after(mut self, window: Duration) -> Self {
        match &mut self {
            Self::Pause { lasting, .. } | Self::Stall { lasting, .. } | Self::Fill { lasting, .. } => *lasting = window,
            Self::Partition { lasting, .. }
            | Self::Cut { lasting, .. }
            | Self::Drop { lasting, .. }
            | Self::Delay { lasting, .. } => *lasting = Some(window),
            Self::Fail { fault, .. } | Self::Decline(fault) | Self::Hang(fault) => fault.lasting = Some(window),
            other => panic!("`{}` has no window to end", other.kind().name()),
        }
        self
    }
}

impl Launch {
    /// Sets whom it asks for admission.
    pub fn with_seeds(self, seeds: impl IntoIterator<Item = Node>) -> Self {
        Self { seeds: Some(Vec::from_iter(seeds)), ..self }
    }

    /// Sets whether it may found a cluster.
    pub fn with_founding(self, founding: Founding) -> Self {
        Self { founding: Some(founding), ..self }
    }
}

impl Frames {
    /// Every frame between machines.
    pub fn all() -> Self {
        Self::default()
    }

    /// The frames of one kind.
    pub fn of(kind: FrameKind) -> Self {
        Self { kind: Some(kind), ..Self::all() }
    }

    /// The frames with one of the protocol's own types of message.
    pub fn of_type(message_type: impl Into<String>) -> Self {
        Self { message_type: Some(message_type.into()), ..Self::all() }
    }

    /// Only those that `nodes` send.
    pub fn sent_by(self, nodes: impl IntoIterator<Item = Node>) -> Self {
        Self { from: Vec::from_iter(nodes), ..self }
    }

    /// Only those that are for `nodes`.
    pub fn sent_to(self, nodes: impl IntoIterator<Item = Node>) -> Self {
        Self { to: Vec::from_iter(nodes), ..self }
    }
}
