//! Processes pausing and ending.

use quorate_core::{Input, Protocol};

use super::host::Waiting;
use super::tasks::Task;
use super::{Micros, World, micros, panics};
use crate::{Ending, Fact, Node, Process};

impl<P: Protocol<Address = Node>> World<P> {
    pub(super) fn end_process(&mut self, node: Node, ending: Ending) {
        let Some(process) = self.hosts[node.index()].process.take() else { return };
        self.backlog -= process.backlog.len();
        let is_followed = matches!(&ending, Ending::Stopped(reason) if self.plan_relaunch(process.id, reason));
        if let Some(wait) = self.setup.scenario.supervise
            && ending != Ending::Crashed
            && !process.asked_to_leave
            && !is_followed
        {
            let task = Task::Supervise { node, starts: self.hosts[node.index()].starts };
            self.tasks.add(self.now.saturating_add(micros(wait)), task);
        }
        self.cut_power(process.id);
        if matches!(ending, Ending::Stopped(_)) {
            self.retire_member(node);
        }
        self.recorder.record(self.now, Fact::Stop { by: process.id, ending });
        // A protocol that panicked may panic again as it is dropped.
        let _ = panics::catch(|| drop(process));
    }

    pub(super) fn pause(&mut self, node: Node, until: Micros) {
        let Some(process) = self.running(node) else { return };
        process.paused_until = process.paused_until.max(Some(until));
        let id = process.id;
        self.tasks.add(until, Task::Resume(id));
    }

    pub(super) fn resume(&mut self, id: Process) {
        let (node, now) = (id.address, self.now);
        let Some(process) = self.running(node).filter(|p| p.id == id && p.paused_until == Some(now)) else { return };
        process.paused_until = None;
        let mut backlog = std::mem::take(&mut process.backlog);
        self.backlog -= backlog.len();
        let tick_first = self.hosts[node.index()].rng.below(2) == 0;
        backlog.insert(if tick_first { 0 } else { backlog.len() }, Waiting::Input(Input::Tick));
        // It shares its `seq` with the first step, which is the one that must revoke lapsed work.
        self.recorder.record(now, Fact::Resume { by: id });
        for waiting in backlog {
            match waiting {
                Waiting::Input(input) => self.step(node, input),
                Waiting::Deed { item, ticket } => self.do_deed(id, item, ticket),
            }
        }
        self.recorder.end_step();
        self.arm_tick(node);
    }
}
