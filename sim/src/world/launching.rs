//! How processes start: at boot, by a step, by the supervisor, or because the launcher follows one with another.

use quorate_core::{Founding, Incarnation, Input, LaunchOptions, Launcher, Profile, Protocol, StopReason};

use super::host::{Program, Running};
use super::streams::Stream;
use super::tasks::Task;
use super::{Micros, World, micros, panics};
use crate::scenario::{Action, Launch, OwnWork};
use crate::{Ending, Fact, Node, Process, Scenario};

/// Even "at once" takes a moment, so that processes which stop as they start cannot hold time still.
const QUICKEST_RELAUNCH: Micros = 1000;

impl<P: Protocol<Address = Node>> World<P> {
    /// Starts an initial node. In a scenario without seeds, n1 founds the cluster and the others join through it.
    pub(super) fn boot(&mut self, node: Node) {
        let (founder, usual) = (Node(1), Launch::new(node));
        let first = match self.setup.scenario.seeds.is_empty() {
            true if node == founder => usual.clone().with_founding(Founding::Alone),
            true => usual.clone().with_seeds([founder]),
            false => usual.clone(),
        };
        self.start_program(&first, usual);
    }

    pub(super) fn launch(&mut self, launch: &Launch) {
        // Only the first of its processes founds a cluster outright.
        let founding = launch.founding.map(|it| if it == Founding::Alone { Founding::Never } else { it });
        self.start_program(launch, Launch { founding, ..launch.clone() });
    }

    fn start_program(&mut self, first: &Launch, later: Launch) {
        let mut options = LaunchOptions::default();
        (options.join_only, options.rejoin) = (later.founding == Some(Founding::Never), self.setup.scenario.rejoin);
        let seeds = seeds_of(first, &self.setup.scenario);
        let names = if seeds.is_empty() { Vec::new() } else { vec![seeds] };
        let launcher = Launcher::new(first.node, options, &names);
        let program = Program { launch: later, launcher, is_between_processes: false };
        self.hosts[first.node.index()].program = Some(Box::new(program));
        self.start_process(first);
    }

    /// Asks the launcher about a process that the protocol has stopped. True if another will follow it.
    pub(super) fn plan_relaunch(&mut self, stopped: Process, reason: &StopReason) -> bool {
        let members = self.recorder.cluster.addresses_listed_by(stopped);
        let Some(program) = self.program(stopped.address) else { return false };
        program.launcher.note_members(members.into_iter());
        let Some(wait) = program.launcher.stopped(reason) else { return false };
        program.is_between_processes = true;
        let task = Task::Relaunch { node: stopped.address, starts: self.hosts[stopped.address.index()].starts };
        self.tasks.add(self.now.saturating_add(micros(wait).max(QUICKEST_RELAUNCH)), task);
        true
    }

    /// This is the node's own doing, so it is no step, and it neither moves the end of the run nor rests before it.
    pub(super) fn relaunch(&mut self, node: Node, starts: u32) {
        let Some(host) = self.hosts.get_mut(node.index()).filter(|host| host.starts == starts) else { return };
        let Some(program) = &mut host.program else { return };
        if std::mem::take(&mut program.is_between_processes) {
            let launch = program.launch.clone();
            self.start_process(&launch);
        }
    }

    /// Restarts `node` unless a step already has.
    pub(super) fn supervise(&mut self, node: Node, starts: u32) {
        let Some(host) = self.hosts.get(node.index()).filter(|host| host.starts == starts) else { return };
        let Some(program) = &host.program else { return };
        let action = Action::Restart(program.launch.clone());
        if !self.schedule.supervises_at(self.now) {
            return;
        }
        if self.now >= self.zero {
            self.end =
                self.end.max(self.now.saturating_add(micros(self.setup.scenario.settle_for(&self.setup.capabilities))));
        }
        self.perform(None, action);
    }

    fn start_process(&mut self, launch: &Launch) {
        if let Err(message) = self.try_start_process(launch) {
            self.give_up(format!("{} cannot start: {message}", launch.node));
        }
    }

    fn try_start_process(&mut self, launch: &Launch) -> Result<(), Box<dyn std::error::Error>> {
        let (node, scenario) = (launch.node, &self.setup.scenario);
        let config = if launch.settings.is_empty() {
            self.config.clone()
        } else {
            (self.binding.configure)(&scenario.settings.clone().into_iter().chain(launch.settings.clone()).collect())?
        };
        let generation = self.generation();
        let host = &mut self.hosts[node.index()];
        let Some(program) = &mut host.program else { return Ok(()) };
        *host.rng = Stream::Process { node, nth: host.starts }.of(self.setup.seed);
        host.starts += 1;
        let fresh = Incarnation(host.rng.word());
        let incarnation =
            if self.setup.capabilities.durable_members { *host.member.get_or_insert(fresh) } else { fresh };
        let mut start = program.launcher.start(incarnation, generation);
        let id = start.id;

        // Without seeds of its own, a scenario spells each start out, down to the order in which seeds are asked.
        if scenario.seeds.is_empty() || launch.founding == Some(Founding::Alone) {
            (start.seeds, start.founding) = (seeds_of(launch, scenario), Founding::Never);
        }
        start.founding = launch.founding.unwrap_or(start.founding);
        let roles = launch.roles.as_ref().or(scenario.roles.get(&node)).cloned().unwrap_or_default();
        start.profile = roles.iter().try_fold(Profile::default(), Profile::with_role)?;
        let own = if self.setup.capabilities.mixed_work { launch.work } else { OwnWork::default() };
        let declared = own.over(scenario.usual_work());
        let work = self.is_work_mixed.then_some(declared);
        start.work = work.map_or_else(|| self.work.clone(), |work| work.plan(scenario.work.role.as_deref()));
        start.random_seed = host.rng.word();

        if let Some(attribution) = &mut self.attribution {
            attribution.start(id);
        }
        let (seeds, founding) = (start.seeds.clone(), start.founding);
        self.recorder.record(self.now, Fact::Start { by: id, seeds, founding, roles, work });
        let now = host.clock.read(self.now);
        panics::install_hook();
        match panics::catch(|| P::new(config, start, now)) {
            Ok(protocol) => host.process = Some(Box::new(Running::new(id, protocol?, declared))),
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
}

fn seeds_of(launch: &Launch, scenario: &Scenario) -> Vec<Node> {
    match (&launch.seeds, launch.founding) {
        (Some(seeds), _) => seeds.clone(),
        (None, Some(Founding::Alone)) => Vec::new(),
        (None, _) if scenario.seeds.is_empty() => scenario.initial_nodes().filter(|&it| it != launch.node).collect(),
        (None, _) => scenario.seeds.clone(),
    }
}
