//! Processes starting, pausing and ending.

use quorate_core::{Founding, Incarnation, Input, Profile, Protocol, Start};

use super::host::{Running, Waiting};
use super::streams::Stream;
use super::tasks::Task;
use super::{Micros, World, micros, panics};
use crate::scenario::{Action, Launch};
use crate::{Ending, Fact, Node, Process, RunError};

impl<P: Protocol<Address = Node>> World<P> {
    /// Starts an initial node: n1 founds the cluster, and the others join through it.
    pub(super) fn boot(&mut self, node: Node) {
        let founder = Node(1);
        let launch = if node == founder {
            Launch { founding: Founding::Alone, ..Launch::new(node) }
        } else {
            Launch { seeds: Some(vec![founder]), ..Launch::new(node) }
        };
        self.launch(&launch);
        if let Some(latest) = &mut self.hosts[node.index()].latest {
            latest.1 = Launch::new(node);
        }
    }

    pub(super) fn launch(&mut self, launch: &Launch) {
        if let Err(message) = self.try_launch(launch) {
            self.failure = Some(RunError::Driver(format!("{} cannot start: {message}", launch.node)));
            self.end = 0;
        }
    }

    fn try_launch(&mut self, launch: &Launch) -> Result<(), Box<dyn std::error::Error>> {
        let node = launch.node;
        let config = if launch.settings.is_empty() {
            self.config.clone()
        } else {
            (self.binding.configure)(
                &self.setup.scenario.settings.clone().into_iter().chain(launch.settings.clone()).collect(),
            )?
        };
        let generation = self.generation();
        let host = &mut self.hosts[node.index()];
        *host.rng = Stream::Process { node, nth: host.starts }.of(self.setup.seed);
        host.starts += 1;
        let id = Process::new(node, Incarnation(host.rng.word()));
        host.latest = Some(Box::new((id, launch.clone())));

        let roles = launch.roles.as_ref().or(self.setup.scenario.roles.get(&node)).cloned().unwrap_or_default();
        let mut start = Start::new(id);
        start.seeds = match (&launch.seeds, launch.founding) {
            (Some(seeds), _) => seeds.clone(),
            (None, Founding::Alone) => Vec::new(),
            (None, _) => self.setup.scenario.initial_nodes().filter(|&seed| seed != node).collect(),
        };
        start.founding = launch.founding;
        start.profile = roles.iter().try_fold(Profile::default(), Profile::with_role)?;
        start.work = self.work.clone();
        start.generation = generation;
        start.random_seed = host.rng.word();

        if let Some(attribution) = &mut self.attribution {
            attribution.start(id);
        }
        self.recorder
            .record(self.now, Fact::Start { by: id, seeds: start.seeds.clone(), founding: launch.founding, roles });
        let now = host.clock.read(self.now);
        panics::install_hook();
        match panics::catch(|| P::new(config, start, now)) {
            Ok(protocol) => host.process = Some(Box::new(Running::new(id, protocol?))),
            Err(message) => self.recorder.record(self.now, Fact::Stop { by: id, ending: Ending::Panicked(message) }),
        }
        self.recorder.end_step();
        self.step(node, Input::Tick);
        Ok(())
    }

    /// Grows with true time, as Unix time does for a real driver.
    pub(super) fn generation(&self) -> u64 {
        self.now / 1000 + 1
    }

    pub(super) fn end_process(&mut self, node: Node, ending: Ending) {
        let Some(process) = self.hosts[node.index()].process.take() else { return };
        self.backlog -= process.backlog.len();
        if let Some(wait) = self.setup.scenario.supervise
            && ending != Ending::Crashed
            && !process.asked_to_leave
        {
            self.tasks.add(self.now.saturating_add(micros(wait)), Task::Supervise(process.id));
        }
        self.recorder.record(self.now, Fact::Stop { by: process.id, ending });
        // A protocol that panicked may panic again as it is dropped.
        let _ = panics::catch(|| drop(process));
    }

    /// Restarts `stopped` unless a step already has. A restart never founds a cluster outright.
    pub(super) fn supervise(&mut self, stopped: Process) {
        let Some((id, launch)) = self.hosts[stopped.address.index()].latest.as_deref() else { return };
        if *id != stopped || !self.schedule.supervises_at(self.now) {
            return;
        }
        let founding = if launch.founding == Founding::Alone { Founding::Never } else { launch.founding };
        let action = Action::Restart(Launch { founding, ..launch.clone() });
        if self.now >= self.zero {
            self.end = self.end.max(self.now.saturating_add(micros(self.setup.scenario.settle)));
        }
        self.perform(None, action);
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
                Waiting::Released { item, ticket } => self.finish_release(id, item, ticket),
            }
        }
        self.arm_tick(node);
    }
}
