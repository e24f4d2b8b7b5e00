//! The first of a page's two runs. It finds out which nodes and moments matter, and what was done.

use std::collections::{BTreeMap, BTreeSet};

use quorate_sim::scenario::{Action, Frames};
use quorate_sim::story::Narrator;
use quorate_sim::{Fact, Node, Observation, Observer, Outcome, Time};

use super::grid::{Micros, nearest};
use super::moments::Moments;

const MOST_LANES: usize = 100;
/// The steps that get a window of frames.
const MOST_MOMENTS: usize = 24;

pub(super) struct Survey {
    pub(super) narrator: Narrator,
    pub(super) nodes: BTreeSet<Node>,
    pub(super) steps: Vec<Fired>,
    /// The network faults that may be in force, by `seq`, as indexes of `steps`.
    open: BTreeMap<u64, usize>,
}

pub(super) struct Fired {
    pub(super) at: Time,
    /// `None` for what takes no time.
    pub(super) until: Option<Time>,
    pub(super) action: Action,
    pub(super) ignored: Option<&'static str>,
}

/// For a fault that only a `heal` ends.
const NEVER: Time = Time::from_micros(i64::MAX);

impl Fired {
    /// The nodes that it is aimed at. None means all.
    pub(super) fn targets(&self) -> Vec<Node> {
        match &self.action {
            // The largest side is left clear, which shows where the split runs.
            Action::Partition { groups, .. } => {
                let largest = (0..groups.len()).max_by_key(|&index| groups[index].len());
                let others = groups.iter().enumerate().filter(|(index, _)| Some(*index) != largest);
                others.flat_map(|(_, group)| group.clone()).collect()
            }
            Action::Cut { from, to, .. }
            | Action::Drop { frames: Frames { from, to, .. }, .. }
            | Action::Delay { frames: Frames { from, to, .. }, .. } => {
                let ends = [from, to].into_iter().filter(|nodes| !nodes.is_empty());
                ends.min_by_key(|nodes| nodes.len()).cloned().unwrap_or_default()
            }
            action => action.node().into_iter().collect(),
        }
    }
}

impl Survey {
    pub(super) fn new(narrator: Narrator) -> Self {
        Self { narrator, nodes: BTreeSet::new(), steps: Vec::new(), open: BTreeMap::new() }
    }

    /// If not all nodes fit, those in violations come first, and then those that single steps name.
    pub(super) fn lanes(&self, outcome: &Outcome) -> Vec<Node> {
        let involved = outcome.violations.iter().flat_map(|violation| violation.nodes.iter().copied());
        let named = self.steps.iter().filter_map(|step| step.action.node());
        let mut lanes = BTreeSet::new();
        for node in involved.chain(named).chain(self.nodes.iter().copied()).filter(|node| self.nodes.contains(node)) {
            lanes.extend((lanes.len() < MOST_LANES).then_some(node));
        }
        lanes.into_iter().collect()
    }

    /// The first violation, or else the first step. One from the forming says nothing of the steps, so it comes second.
    fn focus(&self, outcome: &Outcome) -> Time {
        let mut times = outcome.violations.iter().map(|violation| violation.at);
        let first = times.clone().find(|&at| at >= Time::ZERO).or(times.next());
        first.or(self.steps.first().map(|step| step.at)).unwrap_or(Time::ZERO)
    }

    pub(super) fn moments(&self, outcome: &Outcome) -> Moments {
        let focus = self.focus(outcome);
        let first_of = |name: &str| outcome.violations.iter().find(|violation| violation.invariant == name);
        let violations = outcome.verdicts.iter().filter_map(|(name, _)| first_of(name)).map(|it| it.at);
        let times = near(&self.steps, focus.as_micros(), MOST_MOMENTS).iter().map(|step| step.at).chain(violations);
        let others: BTreeSet<Micros> = times.map(Time::as_micros).collect();
        Moments { focus: focus.as_micros(), others: others.into_iter().collect() }
    }

    fn fire(&mut self, at: Time, seq: u64, action: &Action, ignored: Option<&'static str>) {
        let on_the_network = action.node().is_none() && *action != Action::Heal && ignored.is_none();
        if *action == Action::Heal {
            std::mem::take(&mut self.open).into_values().for_each(|index| self.end(index, at));
        } else if on_the_network {
            self.open.insert(seq, self.steps.len());
        }
        let until = action.lasting().map(|lasting| at + lasting).or(on_the_network.then_some(NEVER));
        self.steps.push(Fired { at, until: until.filter(|_| ignored.is_none()), action: action.clone(), ignored });
    }

    fn end(&mut self, index: usize, at: Time) {
        self.steps[index].until = self.steps[index].until.min(Some(at));
    }
}

/// At most `count` steps, around `focus`.
pub(super) fn near(steps: &[Fired], focus: Micros, count: usize) -> &[Fired] {
    &steps[nearest(steps, steps.partition_point(|step| step.at.as_micros() < focus), count)]
}

impl Observer for Survey {
    fn observe(&mut self, observation: &Observation) {
        self.narrator.observe(observation);
        match &observation.fact {
            Fact::Start { by, .. } => _ = self.nodes.insert(by.address),
            // Clients keep asking, so their commands go in the lanes, which leaves room for the faults.
            Fact::Step { action, .. } if matches!(**action, Action::Command { .. }) => {}
            Fact::Step { action, ignored, .. } => self.fire(observation.at, observation.seq, action, *ignored),
            Fact::Spent { step, .. } => self.open.remove(step).into_iter().for_each(|it| self.end(it, observation.at)),
            _ => {}
        }
    }

    fn wants_logs(&self) -> bool {
        self.narrator.wants_logs()
    }
}
