//! The simulated world: machines, their clocks, the network between them, and the loop that moves time.
//!
//! At one instant, tasks (steps first, in file order) go before ticks (by node), and ticks go before frames
//! (in the order that they were sent).

mod application;
mod attribution;
mod capacity;
mod clients;
mod clock;
mod cluster_state;
mod connections;
mod cues;
mod digest;
mod disk;
mod faults;
mod host;
mod identity;
mod journal;
mod launching;
mod lease_store;
mod lifecycle;
mod queue;
mod recorder;
mod schedule;
mod stepping;
mod streams;
mod tasks;
mod transit;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use quorate_core::{Capabilities, ConfigError, Protocol, WorkPlan};

use self::application::WorkFaults;
use self::attribution::Attribution;
use self::clients::Commands;
use self::cluster_state::ClusterState;
use self::cues::Cues;
pub(crate) use self::cues::Moment;
use self::host::Host;
use self::journal::Journal;
use self::lease_store::LeaseStore;
use self::recorder::Recorder;
pub(crate) use self::recorder::Wanted;
use self::schedule::Schedule;
use self::stepping::Outbox;
use self::streams::Stream;
use self::tasks::{Task, TaskQueue};
use self::transit::{Payload, Transit};
use crate::progress::{EVENTS_BETWEEN_REPORTS, Monitor, Progress};
use crate::scenario::{Act, Declared, Settings, Step};
use crate::{Node, RunError, Scenario, Stats, Time, panics};

/// True time, in microseconds since the world began. Time zero comes later.
type Micros = u64;

const SECOND: Micros = 1_000_000;
const NEVER: Micros = Micros::MAX;
const FORMING_LIMIT: Micros = 300 * SECOND;
const FLOOD_LIMIT: usize = 4_000_000;

fn micros(duration: Duration) -> Micros {
    Micros::try_from(duration.as_micros()).unwrap_or(NEVER)
}

/// Everything about one run but the protocol.
#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) scenario: Arc<Scenario>,
    /// The scenario's steps, and those that `chaos` added.
    pub(crate) steps: Rc<[Step]>,
    pub(crate) capabilities: Capabilities,
    pub(crate) acts: Arc<[Act]>,
    pub(crate) seed: u64,
    pub(crate) max_events: u64,
    pub(crate) monitor: Option<Monitor>,
    pub(crate) max_forming_observations: usize,
    pub(crate) wanted: Wanted,
}

/// Its sender, its receiver, and what it carries.
type HeldFrame<M> = (Node, Node, Payload<M>);
type Configurer<C> = dyn Fn(&Settings) -> Result<C, ConfigError>;
pub(crate) type Cloner<P> = fn(&World<P>) -> World<P>;

/// What the world needs of a protocol beyond its trait.
pub(crate) struct Binding<P: Protocol<Address = Node>> {
    pub(crate) configure: Box<Configurer<P::Config>>,
    /// A bridged program can fail in ways that its processes cannot report.
    pub(crate) health: Box<dyn Fn() -> Result<(), RunError>>,
    pub(crate) clone: Option<Cloner<P>>,
}

/// A world with the type of its protocol erased.
pub(crate) trait AnyWorld {
    fn setup(&self) -> (&Setup, &WorkPlan);
    fn now(&self) -> Time;
    /// Handles what is due by `until`. True if it stopped because it had handled that many `events`.
    fn advance(&mut self, until: Time, events: u64) -> Result<bool, RunError>;
    fn stats(&self) -> Stats;
    fn journal(&mut self) -> &mut Journal;
    fn cues(&mut self) -> &mut Cues;
    /// Goes on as if its scenario had always been `scenario`, which has more steps at the end. They wait for cues that
    /// have not come, in a run that is watched, and start nothing on a new machine.
    fn extend(&mut self, scenario: Arc<Scenario>);
    fn try_clone(&self) -> Option<Box<dyn AnyWorld>>;
    /// Called once, when nothing is left to handle. It may add to the journal.
    fn end(&mut self) -> End;
}

/// What only the world knows of a finished run.
pub(crate) struct End {
    pub(crate) formed: bool,
    pub(crate) digest: String,
    pub(crate) unmatched_faults: Vec<Step>,
    pub(crate) unfired_steps: Vec<Step>,
    pub(crate) marks: BTreeMap<&'static str, u64>,
    pub(crate) stats: Stats,
}

#[derive(Clone)]
pub(crate) struct World<P: Protocol<Address = Node>> {
    setup: Setup,
    binding: Rc<Binding<P>>,
    config: P::Config,
    /// What the processes declare between them, and its plan.
    all_work: Declared,
    work: WorkPlan,
    is_work_mixed: bool,
    work_faults: WorkFaults,
    /// How many deeds the applications have planned.
    tickets: u64,
    commands: Commands,

    now: Micros,
    /// `NEVER` until time zero has come.
    zero: Micros,
    /// The loop runs until here. Steps and the end of the forming move it.
    end: Micros,
    forming: bool,
    formed: bool,

    hosts: Vec<Host<P, P::Message>>,
    ticks: BinaryHeap<Reverse<(Micros, Node)>>,
    tasks: TaskQueue,
    schedule: Schedule,
    cues: Cues,
    /// Frames that wait for the steps at a cue to fire first.
    held: Option<Vec<HeldFrame<P::Message>>>,
    transit: Transit<P::Message>,
    lease_store: LeaseStore,
    /// Only for a protocol that knows no incarnations, and whose members end with their processes.
    attribution: Option<Attribution>,
    outbox: Outbox<P::Message>,
    /// Inputs that wait for a paused process, and requests that wait for a disk.
    backlog: usize,

    recorder: Recorder,
    marks: BTreeMap<&'static str, u64>,
    stats: Stats,
    failure: Option<RunError>,
}

impl<P: Protocol<Address = Node> + 'static> World<P> {
    /// A world at time zero.
    pub(crate) fn start(setup: Setup, binding: Binding<P>) -> Result<Box<dyn AnyWorld>, RunError> {
        let Setup { ref scenario, ref steps, ref capabilities, seed, .. } = setup;
        let (all_work, usual_items) = (scenario.all_work(), scenario.usual_work().items() as usize);
        let is_work_mixed = scenario.own_work().next().is_some();
        let named = steps.iter().filter_map(|step| step.action.node()).filter(|node| node.is_machine());
        let highest = named.map(|node| node.0).fold(scenario.nodes, u32::max);
        let mut origins = Stream::Clocks.of(seed);
        let mut world = Box::new(Self {
            config: (binding.configure)(&scenario.settings).map_err(|error| RunError::Driver(error.to_string()))?,
            binding: Rc::new(binding),
            now: 0,
            zero: NEVER,
            end: FORMING_LIMIT,
            forming: true,
            formed: false,
            hosts: (0..=highest).map(|_| Host::new(&mut origins)).collect(),
            ticks: BinaryHeap::new(),
            tasks: TaskQueue::default(),
            schedule: Schedule::new(steps.clone()),
            cues: Cues::new(setup.acts.clone()),
            held: None,
            transit: Transit::new(&scenario.network, capabilities, highest as usize + 1, seed),
            lease_store: LeaseStore::new(seed),
            attribution: (!capabilities.incarnations && !capabilities.durable_members).then(Attribution::default),
            outbox: Outbox::new(setup.wanted.logs),
            backlog: 0,
            recorder: Recorder::new(
                ClusterState::new(scenario, capabilities, usual_items),
                setup.wanted.forming_frames,
            ),
            marks: BTreeMap::new(),
            stats: Stats::default(),
            failure: None,
            all_work,
            work: all_work.plan(scenario.work.role.as_deref()),
            is_work_mixed,
            work_faults: WorkFaults::new(),
            tickets: 0,
            commands: Commands::new(),
            setup,
        });
        world.form()?;
        Ok(world)
    }

    /// Runs until the initial nodes are one cluster, and a seeded moment longer. That is time zero.
    fn form(&mut self) -> Result<(), RunError> {
        let mut moments = Stream::Forming.of(self.setup.seed);
        let offset = moments.below(SECOND);
        for node in self.setup.scenario.initial_nodes() {
            self.tasks.add(moments.below(SECOND), Task::Boot(node));
        }
        self.notice_forming();
        for longer in [0, offset] {
            self.end += longer;
            while self.advance(Time::MAX, 1024)? {
                if self.recorder.journal.len() > self.setup.max_forming_observations {
                    return Err(RunError::TooManyObservations { limit: self.setup.max_forming_observations as u64 });
                }
            }
            self.forming = false;
        }
        self.zero = self.now;
        self.recorder.set_zero(self.zero);
        self.recorder.wants_frames = self.setup.wanted.frames;
        self.transit.begin_noise(&self.setup.scenario.network);
        self.schedule_steps();
        Ok(())
    }
}

impl<P: Protocol<Address = Node>> World<P> {
    /// Ends the run with an error, because the protocol cannot be driven.
    fn give_up(&mut self, message: String) {
        self.failure.get_or_insert(RunError::Driver(message));
        self.end = 0;
    }

    fn notice_forming(&mut self) {
        if self.forming && self.recorder.cluster.is_formed() {
            (self.forming, self.formed, self.end) = (false, true, self.now);
        }
    }

    /// The inner loop, with a pause for each report to the monitor.
    fn handle_monitored(&mut self, until: Micros, last_event: u64) -> Result<bool, RunError> {
        let Some(monitor) = self.setup.monitor.clone() else { return self.handle_due(until, last_event) };
        loop {
            let report_at = (self.stats.events + 1).next_multiple_of(EVENTS_BETWEEN_REPORTS);
            let more = self.handle_due(until, last_event.min(report_at))?;
            let progress = Progress {
                seed: self.setup.seed,
                simulated: Duration::from_micros(self.now),
                is_forming: self.zero == NEVER,
                events: self.stats.events,
                waiting: (self.transit.len() + self.backlog) as u64,
            };
            if progress.events >= report_at && monitor(&progress).is_break() {
                return Err(RunError::Stopped { progress });
            }
            if !more || progress.events >= last_event {
                return Ok(more);
            }
        }
    }

    /// The inner loop. True if it stopped because the count of events had reached `last_event`.
    fn handle_due(&mut self, until: Micros, last_event: u64) -> Result<bool, RunError> {
        let limit = self.setup.max_events;
        let last_event = last_event.min(limit.saturating_add(1));
        loop {
            let task_at = self.tasks.next_at();
            let tick_at = self.ticks.peek().map_or(NEVER, |Reverse((at, _))| *at);
            let frame_at = self.transit.next_at();
            let at = task_at.min(tick_at).min(frame_at);
            if at > self.end.min(until) {
                self.now = self.now.max(self.end.min(until));
                return Ok(false);
            }
            self.now = at;
            if at == task_at {
                self.run_next_task();
            } else if at == tick_at {
                self.run_next_tick();
            } else {
                self.deliver_next_frame();
            }
            if self.transit.len() + self.backlog > FLOOD_LIMIT {
                return Err(RunError::Flooded { limit: FLOOD_LIMIT as u64 });
            }
            if self.stats.events >= last_event {
                return if self.stats.events > limit { Err(RunError::TooManyEvents { limit }) } else { Ok(true) };
            }
        }
    }

    fn run_next_task(&mut self) {
        self.stats.events += 1;
        match self.tasks.pop() {
            Some(Task::Boot(node)) => self.boot(node),
            Some(Task::Step { index, repeats_left }) => self.fire(index, repeats_left),
            Some(Task::SendHeld) => {
                self.held.take().into_iter().flatten().for_each(|(from, to, payload)| self.send(from, to, payload))
            }
            Some(Task::Resume(process)) => self.resume(process),
            Some(Task::Relaunch { node, starts }) => self.relaunch(node, starts),
            Some(Task::Supervise { node, starts }) => self.supervise(node, starts),
            Some(Task::Disk(node)) => self.serve_disk(node),
            Some(Task::Deed { process, item, ticket }) => {
                self.do_deed(process, item, ticket);
                self.recorder.end_step();
            }
            None => {}
        }
    }
}

impl<P: Protocol<Address = Node> + 'static> AnyWorld for World<P> {
    fn setup(&self) -> (&Setup, &WorkPlan) {
        (&self.setup, &self.work)
    }

    fn now(&self) -> Time {
        self.recorder.time(self.now)
    }

    fn advance(&mut self, until: Time, events: u64) -> Result<bool, RunError> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let until = self.zero.saturating_add_signed(until.as_micros());
        let handled = self.handle_monitored(until, self.stats.events.saturating_add(events));
        self.failure = (self.binding.health)().err().or(self.failure.take()).or(handled.clone().err());
        self.failure.clone().map_or(handled, Err)
    }

    fn stats(&self) -> Stats {
        Stats { simulated: Duration::from_micros(self.now), ..self.stats }
    }

    fn journal(&mut self) -> &mut Journal {
        &mut self.recorder.journal
    }

    fn cues(&mut self) -> &mut Cues {
        &mut self.cues
    }

    fn extend(&mut self, scenario: Arc<Scenario>) {
        let known = self.setup.steps.len();
        (self.setup.steps, self.setup.scenario) = (scenario.steps.as_slice().into(), scenario);
        self.await_steps(known);
    }

    fn try_clone(&self) -> Option<Box<dyn AnyWorld>> {
        Some(Box::new(self.binding.clone?(self)))
    }

    fn end(&mut self) -> End {
        self.settle_attribution();
        End {
            formed: self.formed,
            digest: self.recorder.digest.finish(self.now),
            unmatched_faults: self.schedule.fired_but(|index| self.transit.faults().has_matched(index)),
            unfired_steps: self.schedule.unfired(self.cues.waiting_steps()),
            marks: std::mem::take(&mut self.marks),
            stats: self.stats(),
        }
    }
}
