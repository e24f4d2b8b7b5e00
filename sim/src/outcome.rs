//! What a run came to, as plain data.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use quorate_core::Status;
use quorate_core::settings::normalize_name;

use crate::scenario::{Step, unknown_name};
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
    /// In order of time, and at most [`Violation::KEPT`] for each invariant, unless an observer wanted more.
    pub violations: Vec<Violation>,
    /// For each invariant that had more violations than are kept, how many more.
    pub(crate) omitted_violations: BTreeMap<&'static str, u64>,
    /// What a reader should know although no verdict shows it, such as work for a role that no node has.
    pub notes: Vec<String>,
    /// How long work and leadership were missing, whether or not any verdict objects.
    pub availability: Availability,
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
    pub(crate) fn broken(&self) -> impl Iterator<Item = &'static str> {
        self.verdicts.iter().filter(|(_, verdict)| *verdict == Verdict::Violated).map(|&(name, _)| name)
    }

    /// The verdict on the invariant called `name`, in any spelling that a scenario file takes.
    pub fn verdict(&self, name: &str) -> Option<&Verdict> {
        let name = normalize_name(name);
        self.verdicts.iter().find(|(invariant, _)| *invariant == name).map(|(_, verdict)| verdict)
    }

    /// How many more violations of `invariant` there were than [`violations`](Self::violations) lists.
    pub fn unlisted_violations(&self, invariant: &str) -> u64 {
        self.omitted_violations.get(invariant).copied().unwrap_or(0)
    }

    /// Whether the invariant called `name` was broken.
    ///
    /// # Panics
    ///
    /// If there is no such invariant, so that a misspelt assertion cannot pass.
    #[track_caller]
    pub fn violates(&self, name: &str) -> bool {
        *self.known_verdict(name) == Verdict::Violated
    }

    /// Whether the invariant called `name` was judged and kept. It panics as [`violates`](Self::violates) does.
    #[track_caller]
    pub fn holds(&self, name: &str) -> bool {
        *self.known_verdict(name) == Verdict::Held
    }

    #[track_caller]
    fn known_verdict(&self, name: &str) -> &Verdict {
        let Some(verdict) = self.verdict(name) else {
            panic!("{}", unknown_name("invariant", name, self.verdicts.iter().map(|(known, _)| *known)))
        };
        verdict
    }
}

/// What users went without, from time zero on.
///
/// An item is unowned while nobody holds it, or its holder is in a pause of `down-after` or longer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Availability {
    /// If the run ended without a leader that half of its members follow, how long it had been so.
    pub leaderless_for: Option<Duration>,
    /// The items that were unowned at the end, each with how long it had been so. The longest is first.
    pub unowned: Vec<(String, Duration)>,
    /// The longest that any item was unowned at a stretch.
    pub longest_unowned: Duration,
    /// The most that any one item was unowned in all.
    pub total_unowned: Duration,
    /// How often an item was revoked.
    pub revocations: u64,
    /// How often an item started on another process than its last.
    pub moves: u64,
}

impl Availability {
    pub(crate) fn is_bad_ending(&self) -> bool {
        self.leaderless_for.is_some() || !self.unowned.is_empty()
    }

    /// What was missing at the end, in a sentence, unless there was a leader and all work ran.
    pub fn bad_ending(&self) -> Option<String> {
        let seconds = |length: &Duration| format!("{:.1}s", length.as_secs_f64());
        let leader = self.leaderless_for.iter().map(|length| format!("no leader for {}", seconds(length)));
        let work = self.unowned.first().map(|(item, length)| match self.unowned.len() {
            1 => format!("{item} unowned for {}", seconds(length)),
            items => format!("{items} items unowned for up to {}", seconds(length)),
        });
        let missing: Vec<String> = leader.chain(work).collect();
        (!missing.is_empty()).then(|| format!("It ended with {}.", missing.join(" and ")))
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
    /// By node, without the removed. Of two incarnations at one address, the later is given. Equal views share it.
    pub members: Arc<[(Node, Status)]>,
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

impl Stats {
    /// Adds what a run did between `before` and `after`.
    pub(crate) fn add_since(&mut self, after: Self, before: Self) {
        self.simulated += after.simulated.saturating_sub(before.simulated);
        self.frames += after.frames - before.frames;
        self.events += after.events - before.events;
    }
}
