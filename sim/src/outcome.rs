//! What a run came to, as plain data.

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::Status;

use crate::scenario::Step;
use crate::{Ending, Node, Time};

/// The result of one run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The run's seed.
    pub seed: u64,
    /// A hash of all observations and frames, as 16 hexadecimal digits.
    pub digest: String,
    /// Each invariant's verdict, in the order of [`Design::invariants`](crate::Design::invariants).
    pub verdicts: Vec<(&'static str, Verdict)>,
    /// In order of time, and at most [`Violation::KEPT`] for each invariant.
    pub violations: Vec<Violation>,
    /// For each invariant that had more violations than are kept, how many more.
    pub(crate) omitted_violations: BTreeMap<&'static str, u64>,
    /// What a reader should know although no verdict shows it, such as two clusters that ran the same work.
    pub notes: Vec<String>,
    /// The last process of each node that had one.
    pub nodes: BTreeMap<Node, NodeState>,
    /// Network faults that matched no frame.
    pub unmatched_faults: Vec<Step>,
    /// Steps whose `when` never came.
    pub unfired_steps: Vec<Step>,
    /// How often each rare path ran, if it did.
    pub marks: BTreeMap<&'static str, u64>,
    /// When the run ended.
    pub ended_at: Time,
    /// How much was simulated, the forming included.
    pub stats: Stats,
}

impl Outcome {
    /// The verdict on the invariant called `name`.
    pub fn verdict(&self, name: &str) -> Option<&Verdict> {
        self.verdicts.iter().find(|(invariant, _)| *invariant == name).map(|(_, verdict)| verdict)
    }

    /// Whether the invariant called `name` was broken.
    pub fn violates(&self, name: &str) -> bool {
        self.verdict(name) == Some(&Verdict::Violated)
    }
}

/// What a run says about one invariant. There will never be a fourth verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It was judged, and kept.
    Held,
    /// It was broken.
    Violated,
    /// It does not apply, for this reason. That is never a pass.
    NotJudged(String),
}

impl Verdict {
    /// `held`, `violated` or `not-judged`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Violated => "violated",
            Self::NotJudged(_) => "not-judged",
        }
    }
}

/// One breach of an invariant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The invariant's name.
    pub invariant: &'static str,
    /// When.
    pub at: Time,
    /// Who was involved, in order.
    pub nodes: Vec<Node>,
    /// What happened, in a sentence.
    pub message: String,
}

impl Violation {
    /// How many violations of one invariant an [`Outcome`] keeps.
    pub const KEPT: usize = 16;
}

/// How a node ended the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeState {
    /// Its process runs, or is paused, with this view.
    Running(FinalView),
    /// Its process ended.
    Ended(Ending),
}

/// A view, as its process's events describe it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FinalView {
    /// Whom it follows.
    pub leader: Option<Node>,
    /// By node, without the removed. Of two incarnations at one address, the later is given.
    pub members: Vec<(Node, Status)>,
    /// The members that it cannot reach.
    pub unreachable: Vec<Node>,
}

/// The size of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Simulated time.
    pub simulated: Duration,
    /// Frames delivered.
    pub frames: u64,
    /// Frames, ticks and steps handled.
    pub events: u64,
}
