//! A few processes, each with its own clock, and the frames between them. The caller decides what happens next.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use crate::consensus::node::Phase;
use crate::consensus::replica::Replica;
use crate::consensus::{Config, Consensus, Message};
use crate::{Effect, Effects, Founding, Incarnation, Input, Instant, MemberId, Now, Protocol, Start, WorkPlan};

/// Shared between the states of a search, and hashed once.
#[derive(Clone, Debug)]
pub(super) struct Shared<T>(Arc<T>, u64);

impl<T: Hash> Shared<T> {
    pub(super) fn new(value: T) -> Self {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Self(Arc::new(value), hasher.finish())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.1.hash(hasher);
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1 && self.0 == other.0
    }
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(super) struct Frame {
    pub(super) from: u8,
    pub(super) to: u8,
    pub(super) message: Message<u8>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub(super) struct Process {
    pub(super) node: Consensus<u8>,
    pub(super) clock: Instant,
}

impl Process {
    pub(super) fn replica(&self) -> Option<&Replica<u8>> {
        let Phase::Admitted(admitted) = &self.node.phase else { return None };
        Some(&admitted.replica)
    }
}

/// What a step did apart from sending.
pub(super) type Report = Effect<u8, Message<u8>>;

/// Process `n` has the address `n`.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub(super) struct Cluster {
    pub(super) processes: Vec<Shared<Process>>,
    pub(super) in_flight: VecDeque<Shared<Frame>>,
}

pub(super) fn id(address: u8) -> MemberId<u8> {
    MemberId::new(address, Incarnation(100 + u64::from(address)))
}

impl Cluster {
    /// `size` members that are all up, led by process 0, with nothing in flight.
    pub(super) fn formed(size: u8, work: &WorkPlan) -> Self {
        let mut cluster = Self::default();
        for _ in 0..size {
            cluster.launch(work);
            cluster.run(Duration::from_millis(10));
        }
        cluster
    }

    /// Starts the next process, which asks process 0 for admission.
    pub(super) fn launch(&mut self, work: &WorkPlan) {
        self.launch_as(if self.processes.is_empty() { Founding::Alone } else { Founding::Never }, vec![0], work);
    }

    pub(super) fn launch_as(&mut self, founding: Founding, seeds: Vec<u8>, work: &WorkPlan) {
        let address = self.processes.len() as u8;
        let mut start = Start::new(id(address));
        (start.founding, start.seeds, start.work) = (founding, seeds, work.clone());
        let node = Consensus::new(Config::default(), start, Now::default()).unwrap();
        self.processes.push(Shared::new(Process { node, clock: Instant::ZERO }));
        self.step(address, Input::Tick, &mut |_, _| {});
    }

    /// One step, which `watch` sees together with its reports.
    pub(super) fn step(&mut self, at: u8, input: Input<u8, Message<u8>>, watch: &mut impl FnMut(&Process, &[Report])) {
        let Some(process) = self.processes.get(usize::from(at)) else { return };
        self.step_at(at, process.clock, input, watch);
    }

    fn step_at(
        &mut self,
        at: u8,
        clock: Instant,
        input: Input<u8, Message<u8>>,
        watch: &mut impl FnMut(&Process, &[Report]),
    ) {
        let mut process = Process { node: self.processes[usize::from(at)].node.clone(), clock };
        let (mut effects, mut reports) = (Effects::default(), Vec::new());
        process.node.step(Now { monotonic: clock, ..Now::default() }, input, &mut effects);
        for effect in effects.drain() {
            match effect {
                Effect::Send { to, message } => self.in_flight.push_back(Shared::new(Frame { from: at, to, message })),
                report => reports.push(report),
            }
        }
        watch(&process, &reports);
        self.processes[usize::from(at)] = Shared::new(process);
    }

    pub(super) fn deliver(&mut self, frame: &Frame, watch: &mut impl FnMut(&Process, &[Report])) {
        self.step(frame.to, Input::Message { from: frame.from, message: frame.message.clone() }, watch);
    }

    /// Runs the ticks that process `at` wants within `span`, and returns where that span ends.
    pub(super) fn tick(&mut self, at: u8, span: Duration, watch: &mut impl FnMut(&Process, &[Report])) -> Instant {
        let end = self.processes[usize::from(at)].clock + span;
        for _ in 0..1000 {
            match self.processes[usize::from(at)].node.next_tick() {
                Some(due) if due <= end => self.step_at(at, due, Input::Tick, watch),
                _ => return end,
            }
        }
        panic!("process {at} spins: {:?}", self.processes[usize::from(at)]);
    }

    /// Lets `span` pass on the clock of process `at`.
    pub(super) fn wait(&mut self, at: u8, span: Duration, watch: &mut impl FnMut(&Process, &[Report])) {
        let clock = self.tick(at, span, watch);
        let node = self.processes[usize::from(at)].node.clone();
        self.processes[usize::from(at)] = Shared::new(Process { node, clock });
    }

    /// Lets `span` pass on the clock of process `at` with no tick, as if it were frozen, and then wakes it.
    pub(super) fn pause(&mut self, at: u8, span: Duration, watch: &mut impl FnMut(&Process, &[Report])) {
        self.step_at(at, self.processes[usize::from(at)].clock + span, Input::Tick, watch);
    }

    /// Lets `span` pass everywhere, on a perfect network.
    pub(super) fn run(&mut self, span: Duration) {
        for _ in 0..10 {
            self.flush();
            (0..self.processes.len() as u8).for_each(|at| self.wait(at, span / 10, &mut |_, _| {}));
        }
        self.flush();
    }

    fn flush(&mut self) {
        for _ in 0..10_000 {
            let Some(frame) = self.in_flight.pop_front() else { return };
            self.deliver(&frame, &mut |_, _| {});
        }
        panic!("the processes answer each other for ever: {:?}", self.in_flight.front());
    }
}
