//! The scenario's steps: when they fire, and what they do.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use quorate_core::{Command, Input, Protocol, Status};

use super::disk::DiskFault;
use super::tasks::Task;
use super::{Micros, NEVER, World, micros};
use crate::reach::Reach;
use crate::scenario::{Action, Step, Trigger};
use crate::{Ending, Fact, Node};

#[derive(Clone)]
pub(super) struct Schedule {
    steps: Rc<[Step]>,
    /// The steps that wait for a report.
    waiting: BTreeMap<(Node, Status), Vec<usize>>,
    /// For each step that has stopped waiting, the node that did what it waited for.
    actors: BTreeMap<usize, Node>,
    fired: BTreeSet<usize>,
    /// Where the steps alone would end the run. The supervisor rests after that, or a run might never end.
    planned_end: Micros,
}

impl Schedule {
    pub(super) fn new(steps: Rc<[Step]>) -> Self {
        Self { steps, waiting: BTreeMap::new(), actors: BTreeMap::new(), fired: BTreeSet::new(), planned_end: NEVER }
    }

    pub(super) fn supervises_at(&self, now: Micros) -> bool {
        now <= self.planned_end
    }

    /// The network faults that fired, but for those that `matched` picks.
    pub(super) fn fired_but(&self, matched: impl Fn(usize) -> bool) -> Vec<Step> {
        let unmatched = self.fired.iter().filter(|&&index| !matched(index)).map(|&index| &self.steps[index]);
        unmatched.filter(|step| Reach::of(&step.action).is_some()).cloned().collect()
    }

    pub(super) fn unfired(&self, uncued: impl Iterator<Item = usize>) -> Vec<Step> {
        let indexes: BTreeSet<usize> = self.waiting.values().flatten().copied().chain(uncued).collect();
        indexes.into_iter().map(|index| self.steps[index].clone()).collect()
    }
}

impl<P: Protocol<Address = Node>> World<P> {
    /// Called at time zero.
    pub(super) fn schedule_steps(&mut self) {
        self.end = self.now.saturating_add(micros(self.setup.scenario.settle_for(&self.setup.capabilities)));
        self.schedule.planned_end = self.end;
        self.await_steps(0);
    }

    /// Takes on the steps of the setup, from the one at `first`.
    pub(super) fn await_steps(&mut self, first: usize) {
        self.schedule.steps = self.setup.steps.clone();
        for (index, step) in self.setup.steps.clone().iter().enumerate().skip(first) {
            match step.trigger {
                Trigger::At(_) => self.schedule(index),
                Trigger::When { node, is, .. } => self.schedule.waiting.entry((node, is)).or_default().push(index),
                Trigger::On { ref cue, .. } => self.cues.wait_for(cue, index),
            }
        }
    }

    /// `actor` has reported `node` with `status`.
    #[inline]
    pub(super) fn trigger_steps(&mut self, actor: Node, node: Node, status: Status) {
        if self.schedule.waiting.is_empty() {
            return;
        }
        for index in self.schedule.waiting.remove(&(node, status)).unwrap_or_default() {
            self.schedule.actors.insert(index, actor);
            self.schedule(index);
        }
    }

    /// `actor` has given the cue of a step. If that fires at once, it catches what `actor` is about to send.
    pub(super) fn cue_step(&mut self, index: usize, actor: Node) {
        self.schedule.actors.insert(index, actor);
        self.schedule(index);
        if self.schedule.steps[index].trigger.wait().is_zero() && self.held.is_none() {
            self.held = Some(Vec::new());
            self.tasks.add(self.now, Task::SendHeld);
        }
    }

    fn schedule(&mut self, index: usize) {
        let step = &self.schedule.steps[index];
        let (every, repeats_left) =
            step.repeat.map_or((0, 0), |repeat| (micros(repeat.every), repeat.times.saturating_sub(1)));
        let first = self.now.saturating_add(micros(step.trigger.wait()));
        let tail = micros(
            step.action.lasting().unwrap_or_default() + self.setup.scenario.settle_for(&self.setup.capabilities),
        );
        let end = first.saturating_add(every.saturating_mul(u64::from(repeats_left))).saturating_add(tail);
        self.schedule.planned_end = self.schedule.planned_end.max(end);
        self.end = self.end.max(end);
        self.tasks.add(first, Task::Step { index, repeats_left });
    }

    pub(super) fn fire(&mut self, index: usize, repeats_left: u32) {
        let step = &self.schedule.steps[index];
        if let Some((repeat, repeats_left)) = step.repeat.zip(repeats_left.checked_sub(1)) {
            self.tasks.add(self.now + micros(repeat.every), Task::Step { index, repeats_left });
        }
        self.schedule.fired.insert(index);
        let mut action = step.action.clone();
        self.schedule.actors.get(&index).into_iter().for_each(|&actor| action.resolve(Node::ACTOR, actor));
        self.perform(Some(index), action);
    }

    /// `index` is the step's place in the scenario, unless the supervisor made it up.
    pub(super) fn perform(&mut self, index: Option<usize>, mut action: Action) {
        let ignored = self.aim_at_leader(&mut action).err().or_else(|| self.reason_to_ignore(&action));
        let seq = self.recorder.seq;
        self.recorder.record(self.now, Fact::Step { action: Box::new(action.clone()), ignored });
        self.recorder.end_step();
        if ignored.is_some() {
            return;
        }
        match action {
            Action::Join(launch) | Action::Restart(launch) => {
                self.crash(launch.node);
                self.launch(&launch);
            }
            Action::Crash { node } => self.crash(node),
            Action::Leave { node } => {
                self.running(node).into_iter().for_each(|process| process.asked_to_leave = true);
                if let Some(program) = self.program(node) {
                    program.launcher.note_command(&Command::Leave);
                    program.is_between_processes = false;
                }
                self.offer(node, Input::Command(Command::Leave));
            }
            Action::Pause { node, lasting } => self.pause(node, self.now.saturating_add(micros(lasting))),
            Action::Down { node, by } => self.offer(by, Input::Command(Command::Down(node))),
            Action::Recover { node } => {
                self.offer(node, Input::Command(Command::Recover { generation: self.generation() }))
            }
            Action::RaiseGeneration { node, by } => {
                let generation = self.generation().saturating_add(micros(by) / 1000);
                self.offer(node, Input::Command(Command::RaiseGeneration(generation)))
            }
            Action::Fail { .. } | Action::Decline(_) | Action::Hang(_) => self.begin_work_fault(action),
            Action::Skew { node, by_micros } => self.hosts[node.index()].clock.skew(by_micros),
            Action::Drift { node, rate } => {
                self.hosts[node.index()].clock.set_rate(self.now, rate);
                self.arm_tick(node);
            }
            Action::Wipe { node } => {
                self.wipe(node);
                self.crash(node);
            }
            Action::Stall { node, lasting } => self.begin_disk_fault(node, DiskFault::Stall, lasting),
            Action::Fill { node, lasting } => self.begin_disk_fault(node, DiskFault::Fill, lasting),
            Action::Command { node, name, data } => self.command(node, name, data),
            Action::Heal => self.transit.faults_mut().heal(),
            Action::Partition { .. } | Action::Cut { .. } | Action::Drop { .. } | Action::Delay { .. } => {
                self.transit.faults_mut().begin(self.now, index.unwrap_or(usize::MAX), seq, &action);
            }
        }
    }

    fn crash(&mut self, node: Node) {
        self.program(node).into_iter().for_each(|program| program.is_between_processes = false);
        self.end_process(node, Ending::Crashed);
        self.recorder.end_step();
    }

    fn aim_at_leader(&self, action: &mut Action) -> Result<(), &'static str> {
        if action.nodes_mut().into_iter().any(|node| *node == Node::LEADER) {
            let leader = self.recorder.cluster.leader().ok_or("no running node is followed as leader")?;
            action.resolve(Node::LEADER, leader);
        }
        Ok(())
    }

    fn reason_to_ignore(&mut self, action: &Action) -> Option<&'static str> {
        let is_between = action.node().and_then(|node| self.program(node)).is_some_and(|it| it.is_between_processes);
        match *action {
            Action::Join(_) if is_between => Some("the node is about to join again by itself"),
            Action::Leave { .. } | Action::Crash { .. } if is_between => None,
            Action::Fail { .. } | Action::Decline(_) if !self.setup.capabilities.work_failures => {
                Some("this protocol cannot be told that work has stopped")
            }
            Action::RaiseGeneration { .. } if !self.setup.capabilities.fences => Some("this protocol has no fences"),
            Action::Wipe { .. } | Action::Stall { .. } | Action::Fill { .. } if !self.setup.capabilities.disk => {
                Some("this protocol has no disk")
            }
            Action::Join(ref launch) => self.running(launch.node).map(|_| "a process already runs there"),
            Action::Leave { node }
            | Action::Crash { node }
            | Action::Pause { node, .. }
            | Action::Recover { node }
            | Action::RaiseGeneration { node, .. }
            | Action::Command { node, .. }
            | Action::Down { by: node, .. } => self.running(node).is_none().then_some("no process runs there"),
            _ => None,
        }
    }
}
