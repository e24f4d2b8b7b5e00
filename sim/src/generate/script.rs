//! The steps of a scenario while episodes write them.

use std::time::Duration;

use quorate_core::{Capabilities, Status};

use super::dice::{Dice, MILLISECOND};
use super::fault_budget::FaultBudget;
use super::world::Temper;
use crate::scenario::edit::sides;
use crate::scenario::{Action, Cue, Launch, Repeat, Step, StepKind, Trigger, limits};
use crate::{Node, Scenario};

/// What a `chaos` block asks for: so many single steps, each at a time of its own.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) steps: usize,
    pub(super) latest: Duration,
    /// A window that is open any later would take the run beyond the limit on its length.
    pub(super) horizon: Duration,
}

pub(super) struct Script<'a> {
    pub(super) dice: Dice,
    pub(super) budget: FaultBudget,
    pub(super) temper: Temper,
    pub(super) capabilities: &'a Capabilities,
    /// The verbs to use. Empty means all.
    pub(super) faults: &'a [StepKind],
    /// The world that the steps are for.
    pub(super) stage: &'a Scenario,
    pub(super) bounds: Option<Bounds>,
    /// When the present episode begins.
    pub(super) now: Duration,
    /// Each with about the time at which it fires.
    pub(super) steps: Vec<(Duration, Step)>,
}

impl Script<'_> {
    pub(super) fn allows(&self, kind: StepKind) -> bool {
        self.faults.is_empty() || self.faults.contains(&kind)
    }

    pub(super) fn has_room(&self) -> bool {
        // The other half is for repeats.
        self.steps.len() < self.bounds.map_or(limits::STEPS as usize / 2, |bounds| bounds.steps)
    }

    /// Whether every node has the scenario's seeds. No step may then give one other seeds, or a right to found.
    pub(super) fn is_deployed(&self) -> bool {
        !self.stage.seeds.is_empty()
    }

    /// About when the last step so far is over.
    pub(super) fn last_end(&self) -> Duration {
        let ends = self.steps.iter().map(|(at, step)| {
            let repeats = step.repeat.map(|repeat| repeat.every * repeat.times);
            *at + repeats.unwrap_or_default() + step.action.lasting().unwrap_or_default()
        });
        ends.max().unwrap_or_default()
    }

    /// Adds a step at the beginning of the episode.
    pub(super) fn add(&mut self, action: Action) {
        self.after(Duration::ZERO, action);
    }

    pub(super) fn after(&mut self, wait: Duration, action: Action) {
        self.write(wait, None, None, action);
    }

    pub(super) fn repeat(&mut self, every: Duration, times: u32, action: Action) {
        self.write(Duration::ZERO, None, Some(Repeat { every, times }), action);
    }

    /// Adds a step that fires after `wait`, and then `every` so often for about `spell`.
    pub(super) fn keep_up(&mut self, wait: Duration, every: Duration, spell: Duration, action: Action) {
        const MOST_TIMES: u128 = 500;
        let every = every.max(MILLISECOND);
        let times = (spell.as_millis() / every.as_millis()).clamp(2, MOST_TIMES) as u32;
        self.write(wait, None, Some(Repeat { every, times }), action);
    }

    /// Adds a step that waits until `node` is reported as `is`.
    pub(super) fn when(&mut self, node: Node, is: Status, after: Duration, action: Action) {
        self.write(after, Some(Trigger::When { node, is, after }), None, action);
    }

    /// Adds a step that waits for `cue`.
    pub(super) fn on(&mut self, cue: Cue, after: Duration, action: Action) {
        self.write(after, Some(Trigger::On { cue, after }), None, action);
    }

    fn write(&mut self, wait: Duration, trigger: Option<Trigger>, repeat: Option<Repeat>, action: Action) {
        if !self.has_room() || !self.allows(action.kind()) {
            return;
        }
        match &action {
            Action::Crash { node } | Action::Leave { node } | Action::Wipe { node } => {
                _ = self.budget.stopped.insert(*node)
            }
            Action::Join(launch) | Action::Restart(launch) => _ = self.budget.stopped.remove(&launch.node),
            _ => {}
        }
        let at = self.bounds.map_or(self.now + wait, |bounds| bounds.latest.min(self.now + wait));
        let (trigger, repeat) = if self.bounds.is_some() { (None, None) } else { (trigger, repeat) };
        let action = match self.bounds.map(|bounds| bounds.horizon.saturating_sub(at)) {
            Some(room) if action.lasting() > Some(room) => action.ending_after(room),
            _ => action,
        };
        self.steps.push((at, Step { trigger: trigger.unwrap_or(Trigger::At(at)), repeat, action }));
    }

    /// How long a network fault lasts. Some never end, so that luck cannot free a cluster that is stuck.
    pub(super) fn window(&mut self) -> Option<Duration> {
        (!self.dice.percent(15)).then(|| self.dice.length())
    }

    /// How long a chronic fault lasts: well beyond the grace, so that a design must cope while it goes on.
    pub(super) fn spell(&mut self) -> Duration {
        let quiet = super::quiet_spell(self.capabilities);
        self.dice.between(quiet, quiet * 3)
    }

    /// A process on a new machine, which every fault so far treats as it does `neighbour`.
    ///
    /// Left out of a partition, the machine would bridge it. The caller must start the process next.
    pub(super) fn newcomer(&mut self, neighbour: Node) -> Option<Launch> {
        let node = self.budget.fresh_address(&mut self.dice).filter(|_| self.has_room())?;
        for side in self.steps.iter_mut().flat_map(|(_, step)| sides(&mut step.action)) {
            if side.contains(&neighbour) {
                side.push(node);
                side.sort();
            }
        }
        let roles = self.stage.work.role.clone().filter(|_| self.dice.percent(60)).map(|role| vec![role]);
        Some(Launch { roles, ..Launch::new(node) })
    }

    pub(super) fn finish(mut self) -> Vec<Step> {
        self.steps.sort_by_key(|(at, _)| *at);
        self.steps.into_iter().map(|(_, step)| step).collect()
    }
}
