//! The simulated world: machines, their clocks, the network between them, and the loop that moves time.
//!
//! At one instant, the agenda (steps first, in file order) goes before ticks (by node), and ticks go before frames
//! (in the order that they were sent).

mod agenda;
mod attribution;
mod clock;
mod digest;
mod faults;
mod host;
mod lease_store;
mod lifecycle;
mod panics;
mod queue;
mod recorder;
mod script;
mod stepping;
mod streams;
mod transit;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::time::Duration;

use quorate_core::{Capabilities, ConfigError, Effects, Protocol, WorkPlan};

use self::agenda::{Agenda, Task};
use self::attribution::Attribution;
use self::host::Host;
use self::lease_store::LeaseStore;
use self::recorder::Recorder;
use self::script::Script;
use self::streams::Stream;
use self::transit::Transit;
use crate::judge::{Judge, MakeInvariant, Terms};
use crate::scenario::{Settings, Step};
use crate::{Node, Observer, Outcome, RunError, Scenario, Stats};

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
pub(crate) struct Run<'a> {
    pub(crate) scenario: &'a Scenario,
    /// The scenario's steps, and those that `chaos` added.
    pub(crate) steps: &'a [Step],
    pub(crate) capabilities: &'a Capabilities,
    pub(crate) extra_invariants: &'a [MakeInvariant],
    pub(crate) seed: u64,
    pub(crate) max_events: u64,
    pub(crate) observer: Option<&'a mut dyn Observer>,
}

/// Turns a process's settings into its configuration.
pub(crate) type Configurer<'a, P> = &'a dyn Fn(&Settings) -> Result<<P as Protocol>::Config, ConfigError>;

/// Forms the cluster, plays the steps and judges the result.
pub(crate) fn run<'a, P: Protocol<Address = Node>>(
    run: Run<'a>,
    configure: Configurer<'a, P>,
) -> Result<Outcome, RunError> {
    // Times count from a moment that is known only once the cluster has formed. Forming it twice gives observers
    // exact times without keeping everything that happened until then.
    let mut zero = None;
    if run.observer.is_some() || !run.extra_invariants.is_empty() {
        let rehearsal = Run { observer: None, extra_invariants: &[], ..run };
        zero = Some(World::<P>::new(rehearsal, configure, None)?.form()?);
    }
    let mut world = World::<P>::new(run, configure, zero)?;
    let zero = world.form()?;
    world.play(zero)?;
    Ok(world.finish())
}

struct World<'a, P: Protocol<Address = Node>> {
    scenario: &'a Scenario,
    seed: u64,
    config: P::Config,
    configure: Configurer<'a, P>,
    work: WorkPlan,

    now: Micros,
    /// `NEVER` until time zero has come.
    zero: Micros,
    /// The loop runs until here. Steps and the end of the forming move it.
    end: Micros,
    forming: bool,

    hosts: Vec<Host<P>>,
    ticks: BinaryHeap<Reverse<(Micros, Node)>>,
    agenda: Agenda,
    script: Script<'a>,
    transit: Transit<P::Message>,
    lease_store: LeaseStore,
    /// Only for a protocol that knows no incarnations.
    attribution: Option<Attribution>,
    effects: Effects<Node, P::Message>,
    /// Inputs that wait for a paused process.
    backlog: usize,

    recorder: Recorder<'a>,
    marks: BTreeMap<&'static str, u64>,
    stats: Stats,
    max_events: u64,
    failure: Option<RunError>,
}

impl<'a, P: Protocol<Address = Node>> World<'a, P> {
    fn new(run: Run<'a>, configure: Configurer<'a, P>, zero: Option<Micros>) -> Result<Self, RunError> {
        let Run { scenario, steps, seed, .. } = run;
        let work = WorkPlan::numbered(scenario.work.singletons, scenario.work.shards, scenario.work.role.as_deref())
            .map_err(|error| RunError::Driver(error.to_string()))?;
        let judge = Judge::new(Terms::of(scenario, run.capabilities, &work), run.extra_invariants);
        let named = steps.iter().filter_map(|step| step.action.node()).filter(|node| node.is_machine());
        let highest = named.map(|node| node.0).fold(scenario.nodes, u32::max);
        let mut origins = Stream::Clocks.of(seed);
        Ok(Self {
            scenario,
            seed,
            config: configure(&scenario.settings).map_err(|error| RunError::Driver(error.to_string()))?,
            configure,
            work,
            now: 0,
            zero: NEVER,
            end: FORMING_LIMIT,
            forming: true,
            hosts: (0..=highest).map(|_| Host::new(&mut origins)).collect(),
            ticks: BinaryHeap::new(),
            agenda: Agenda::default(),
            script: Script::new(steps),
            transit: Transit::new(&scenario.network, seed),
            lease_store: LeaseStore::new(seed),
            attribution: (!run.capabilities.incarnations).then(Attribution::default),
            effects: Effects::default(),
            backlog: 0,
            recorder: Recorder::new(judge, run.observer, zero),
            marks: BTreeMap::new(),
            stats: Stats::default(),
            max_events: run.max_events,
            failure: None,
        })
    }

    /// Runs until the initial nodes are one cluster, and a seeded moment longer. That is time zero.
    fn form(&mut self) -> Result<Micros, RunError> {
        let mut moments = Stream::Forming.of(self.seed);
        let offset = moments.below(SECOND);
        for node in self.scenario.initial_nodes() {
            self.agenda.add(moments.below(SECOND), Task::Boot(node));
        }
        self.notice_forming();
        self.advance()?;
        if std::mem::take(&mut self.forming) {
            self.recorder.judge_mut().never_formed();
        }
        self.end += offset;
        self.advance()?;
        Ok(self.end)
    }

    fn notice_forming(&mut self) {
        if self.forming && self.recorder.judge().is_formed() {
            (self.forming, self.end) = (false, self.now);
        }
    }

    fn play(&mut self, zero: Micros) -> Result<(), RunError> {
        (self.now, self.zero) = (zero, zero);
        self.recorder.set_zero(zero);
        self.transit.begin_noise(&self.scenario.network);
        self.schedule_steps();
        self.advance()?;
        self.now = self.end;
        Ok(())
    }

    /// Handles everything that is due until `end`.
    fn advance(&mut self) -> Result<(), RunError> {
        loop {
            let task_at = self.agenda.next_at();
            let tick_at = self.ticks.peek().map_or(NEVER, |Reverse((at, _))| *at);
            let frame_at = self.transit.next_at();
            let at = task_at.min(tick_at).min(frame_at);
            if at > self.end {
                return self.failure.take().map_or(Ok(()), Err);
            }
            self.now = at;
            if at == task_at {
                self.run_next_task();
            } else if at == tick_at {
                self.run_next_tick();
            } else {
                self.deliver_next_frame();
            }
            if self.stats.events > self.max_events {
                return Err(RunError::TooManyEvents { limit: self.max_events });
            }
            if self.transit.len() + self.backlog > FLOOD_LIMIT {
                return Err(RunError::Flooded { limit: FLOOD_LIMIT as u64 });
            }
        }
    }

    fn run_next_task(&mut self) {
        self.stats.events += 1;
        match self.agenda.pop() {
            Some(Task::Boot(node)) => self.boot(node),
            Some(Task::Step { index, repeats_left }) => self.fire(index, repeats_left),
            Some(Task::Resume(process)) => self.resume(process),
            Some(Task::Supervise(process)) => self.supervise(process),
            Some(Task::Released { process, item, ticket }) => self.finish_release(process, item, ticket),
            None => {}
        }
    }

    fn finish(mut self) -> Outcome {
        self.settle_attribution();
        let ended_at = self.recorder.time(self.now);
        let (digest, findings) = self.recorder.finish(ended_at);
        Outcome {
            seed: self.seed,
            digest,
            verdicts: findings.verdicts,
            violations: findings.violations,
            omitted_violations: findings.omitted,
            notes: findings.notes,
            nodes: findings.nodes,
            unmatched_faults: self.script.fired_but(|index| self.transit.faults().has_matched(index)),
            unfired_steps: self.script.unfired(),
            marks: self.marks,
            ended_at,
            stats: Stats { simulated: Duration::from_micros(self.now), ..self.stats },
        }
    }
}
