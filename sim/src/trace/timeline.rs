//! Several logs as one stream, with what a simulated world would have added: starts, resumes, leaves and ends.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::{Founding, Status};

use super::reader::UNNAMED;
use crate::scenario::Action;
use crate::{Ending, Fact, Node, Observation, Process, Time, WorkAction};

/// Each line comes with the number of its log. `runs_on` says whether a process that nothing ended outlives its log.
pub(super) fn merge(mut lines: Vec<(usize, Observation)>, runs_on: &dyn Fn(Process) -> bool) -> Vec<Observation> {
    join_rotated(&mut lines);
    // Where two logs share a timestamp, taking over goes after letting go.
    let acquires = lines.iter().filter(|(_, line)| matches!(line.fact, Fact::Work { action: WorkAction::Acquire, .. }));
    let acquires: BTreeSet<(usize, Time)> = acquires.map(|(log, line)| (*log, line.at)).collect();
    lines.sort_by_key(|(log, line)| (line.at, acquires.contains(&(*log, line.at)), *log));

    let mut timeline = Timeline::default();
    for (index, (_, line)) in lines.iter().enumerate() {
        timeline.last_line.extend(line.fact.by().map(|by| (by, index)));
    }
    let mut previous = None;
    for (index, (log, line)) in lines.into_iter().enumerate() {
        let step = (log, line.at, line.seq, line.fact.by());
        let continues = previous.replace(step) == Some(step);
        if !continues {
            timeline.end_finished(index, runs_on);
            timeline.seq += 1;
        }
        timeline.line = index;
        timeline.take(log, line);
    }
    timeline.end_finished(usize::MAX, runs_on);
    timeline.stream
}

/// Makes the parts of one process's log one log again, oldest first, since a rotation may fall within a step.
fn join_rotated(lines: &mut [(usize, Observation)]) {
    let mut spans = BTreeMap::new();
    for (log, line) in lines.iter() {
        spans.entry(*log).or_insert((line.at, line.at)).1 = line.at;
    }
    lines.sort_by_key(|(log, _)| spans[log]);
    let mut first_logs = BTreeMap::new();
    for (log, line) in lines {
        *log = line.fact.by().map_or(*log, |by| *first_logs.entry(by).or_insert(*log));
    }
}

#[derive(Default)]
struct Timeline {
    stream: Vec<Observation>,
    now: Time,
    seq: u64,
    line: usize,
    killed: BTreeSet<Process>,
    last_line: BTreeMap<Process, usize>,
    running: BTreeMap<Node, Process>,
    paused_until: BTreeMap<Node, Time>,
    leaving: BTreeSet<Process>,
    /// Which process each reporter last listed at each address.
    listed: BTreeMap<(Process, Node), Process>,
    renumbered_steps: BTreeMap<(usize, u64), u64>,
    started: BTreeSet<Process>,
    previous_reporter: Option<Process>,
}

impl Timeline {
    fn push(&mut self, fact: Fact) {
        self.stream.push(Observation { at: self.now, seq: self.seq, fact });
    }

    fn push_alone(&mut self, fact: Fact) {
        self.seq += 1;
        self.push(fact);
        self.seq += 1;
    }

    /// A log with no `stop` ends its process at its last line, before the line numbered `next`.
    fn end_finished(&mut self, next: usize, runs_on: &dyn Fn(Process) -> bool) {
        let Some(process) = self.previous_reporter.take().filter(|by| self.last_line[by] < next) else { return };
        if (!runs_on(process) || self.killed.contains(&process)) && self.running.get(&process.address) == Some(&process)
        {
            self.end(process.address);
        }
    }

    fn end(&mut self, node: Node) {
        if let Some(by) = self.running.remove(&node) {
            self.paused_until.remove(&node);
            self.push_alone(Fact::Stop { by, ending: Ending::Crashed });
        }
    }

    fn take(&mut self, log: usize, Observation { at, seq, mut fact }: Observation) {
        self.now = at;
        if let Some(by) = fact.by() {
            self.prepare_for(by, &fact);
        }
        match &mut fact {
            Fact::Step { action, ignored: None } => {
                self.renumbered_steps.insert((log, seq), self.seq);
                match **action {
                    Action::Pause { node, lasting } => _ = self.paused_until.insert(node, at + lasting),
                    Action::Leave { node } => self.leaving.extend(self.running.get(&node)),
                    _ => {}
                }
            }
            Fact::Spent { step } => *step = self.renumbered_steps.get(&(log, *step)).copied().unwrap_or(u64::MAX),
            Fact::Member { by, member, .. } => _ = self.listed.insert((*by, member.address), *member),
            Fact::Leader { by, leader: Some(leader) } if leader.incarnation == UNNAMED => {
                let known = self.listed.get(&(*by, leader.address)).or(self.running.get(&leader.address));
                *leader = known.copied().unwrap_or(*leader);
            }
            // A successor has ended it already.
            Fact::Stop { by, .. } if self.running.get(&by.address) != Some(by) => return,
            Fact::Stop { by, .. } => _ = self.running.remove(&by.address),
            _ => {}
        }
        let killed = match &fact {
            Fact::Step { action, ignored: None } if matches!(**action, Action::Crash { .. }) => action.node(),
            _ => None,
        };
        self.push(fact);
        // A step may be logged a moment before it bites, and then the process's own last line ends it.
        if let Some(process) = killed.and_then(|node| self.running.get(&node).copied()) {
            if self.last_line[&process] < self.line {
                self.end(process.address);
            }
            self.killed.insert(process);
        }
    }

    /// Adds what must have happened before `by` could report `fact`.
    fn prepare_for(&mut self, by: Process, fact: &Fact) {
        self.previous_reporter = Some(by);
        // A member that survives its restart starts again with the same incarnation.
        let is_restart = matches!(fact, Fact::Start { .. }) && !self.running.contains_key(&by.address);
        if self.started.insert(by) || is_restart {
            self.killed.remove(&by);
            self.leaving.remove(&by);
            self.end(by.address);
            self.running.insert(by.address, by);
            if !matches!(fact, Fact::Start { .. }) {
                self.push_alone(Fact::Start {
                    by,
                    seeds: Vec::new(),
                    founding: Founding::Agreed,
                    roles: Vec::new(),
                    work: None,
                });
            }
        }
        if matches!(*fact, Fact::Member { member, status: Status::Leaving, .. } if member == by)
            && self.leaving.insert(by)
        {
            self.push_alone(Fact::Step { action: Box::new(Action::Leave { node: by.address }), ignored: None });
        }
        if self.paused_until.get(&by.address).is_some_and(|&until| self.now >= until) {
            self.paused_until.remove(&by.address);
            if !matches!(fact, Fact::Resume { .. }) {
                self.push(Fact::Resume { by });
            }
        }
    }
}
