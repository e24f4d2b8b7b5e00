//! Nodes that start, stop and run work on one true clock, and a judge of what must never happen among them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::cluster::{Frame, Report, Shared};
use crate::consensus::frames::{AgreedView, ClusterId, Entry, Version};
use crate::consensus::node::Phase;
use crate::consensus::{Config, Consensus, Message};
use crate::{
    Command, Effect, Effects, Fence, Incarnation, Input, Inspect, Instant, Item, LaunchOptions, Launcher, MemberId,
    Now, Profile, Protocol, StopReason, View, WorkPlan,
};

pub(super) const ONE_OWNER: &str = "no two nodes run an item at once";
pub(super) const FENCES_GROW: &str = "each new owner has a higher fence";
pub(super) const ONE_HISTORY: &str = "no cluster has two views for one epoch";

/// What the wall clocks show, in milliseconds, as the world begins.
const FIRST_WALL_TIME: u64 = 1000;

pub(super) const fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub(super) const fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

/// How the application on a node misbehaves.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(super) enum Trouble {
    NeverReleases,
    Fails(Item),
    Declines(Item),
}

/// The machine at one address. Its settings count from the next start.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(super) struct Node {
    pub(super) seeds: Vec<u8>,
    pub(super) join_only: bool,
    pub(super) profile: Profile,
    pub(super) work: WorkPlan,
    pub(super) trouble: Option<Trouble>,
    /// Its clock's rate, in percent of the true one. Set it before the first start.
    pub(super) rate: u64,
    /// How long each frame to or from it takes.
    pub(super) lag: Duration,
    pub(super) process: Option<Consensus<u8>>,
    pub(super) running: BTreeMap<Item, Fence>,
    starts: u64,
    paused_until: Instant,
}

impl Node {
    fn clock(&self, now: Instant) -> Now {
        Now { monotonic: Instant::from_micros(now.as_micros() * self.rate / 100), ..Now::default() }
    }

    fn next_tick(&self) -> Option<Instant> {
        let due = self.process.as_ref()?.next_tick()?.as_micros();
        Some(Instant::from_micros(due.saturating_mul(100).div_ceil(self.rate)).max(self.paused_until))
    }

    pub(super) fn agreed(&self) -> Option<&Arc<AgreedView<u8>>> {
        let Phase::Admitted(admitted) = &self.process.as_ref()?.phase else { return None };
        Some(&admitted.replica.view)
    }
}

/// Something that a test may alter: the frame that is about to arrive, or the node that has just taken a step.
pub(super) trait Meddler {
    /// False loses the frame.
    fn on_frame(&mut self, frame: &mut Frame) -> bool;

    fn after_step(&mut self, _: &mut Node) {}
}

impl<F: FnMut(&Frame) -> bool> Meddler for F {
    fn on_frame(&mut self, frame: &mut Frame) -> bool {
        self(frame)
    }
}

/// Node `n` has the address `n`. A node whose process is evicted or superseded starts another at once.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(super) struct World {
    pub(super) now: Instant,
    pub(super) nodes: Vec<Node>,
    /// The links, each from one node to another, that lose their frames.
    pub(super) cut: BTreeSet<(u8, u8)>,
    /// What has happened, apart from frames and changes of view.
    pub(super) log: Vec<(Instant, u8, Report)>,
    pub(super) broken: BTreeSet<&'static str>,
    config: Config,
    /// By time of arrival.
    in_flight: VecDeque<(Instant, Frame)>,
    /// The last frame that each cut link has lost.
    lost: BTreeMap<(u8, u8), Shared<Frame>>,
    views: BTreeMap<(ClusterId, Version), Shared<Arc<AgreedView<u8>>>>,
    /// By item's name, its latest fence and who had that.
    fences: BTreeMap<String, (Fence, MemberId<u8>)>,
}

impl World {
    /// `size` nodes that have not started, of which the first `seeds` are everybody's seeds.
    pub(super) fn new(config: Config, size: u8, seeds: u8, work: &WorkPlan) -> Self {
        let node = Node {
            seeds: (0..seeds).collect(),
            join_only: false,
            profile: Profile::default(),
            work: work.clone(),
            trouble: None,
            rate: 100,
            lag: Duration::ZERO,
            process: None,
            running: BTreeMap::new(),
            starts: 0,
            paused_until: Instant::ZERO,
        };
        Self {
            now: Instant::ZERO,
            nodes: vec![node; size.into()],
            cut: BTreeSet::new(),
            log: Vec::new(),
            broken: BTreeSet::new(),
            config,
            in_flight: VecDeque::new(),
            lost: BTreeMap::new(),
            views: BTreeMap::new(),
            fences: BTreeMap::new(),
        }
    }

    /// One with the default settings, in which node 0 leads, the others are younger in order, and all the work runs.
    pub(super) fn settled(size: u8, seeds: u8, work: &WorkPlan) -> Self {
        let mut world = Self::new(Config::default(), size, seeds, work);
        world.settle(0..size);
        world
    }

    /// Starts `nodes`, and forgets all that happens until their cluster has run its work for a while.
    pub(super) fn settle(&mut self, nodes: impl IntoIterator<Item = u8>) {
        nodes.into_iter().for_each(|at| self.start(at));
        self.run(self.config.failover_wait() * 3 / 2);
        self.log.clear();
    }

    pub(super) fn node(&mut self, at: u8) -> &mut Node {
        &mut self.nodes[usize::from(at)]
    }

    pub(super) fn addresses(&self) -> std::ops::Range<u8> {
        0..self.nodes.len() as u8
    }

    /// Starts a process with no memory, in place of any that runs.
    pub(super) fn start(&mut self, at: u8) {
        self.launch(at, self.wall_time(), None);
    }

    /// As [`start`](Self::start), on a machine whose wall clock has been reset.
    pub(super) fn start_with_clock_reset(&mut self, at: u8) {
        self.launch(at, 1, None);
    }

    pub(super) fn wall_time(&self) -> u64 {
        FIRST_WALL_TIME + self.now.as_micros() / 1000
    }

    fn launch(&mut self, at: u8, wall_time: u64, after: Option<&StopReason>) {
        let node = &mut self.nodes[usize::from(at)];
        let options = LaunchOptions { join_only: node.join_only, rejoin: true, ..LaunchOptions::default() };
        let names: Vec<_> = node.seeds.iter().map(|&seed| vec![seed]).collect();
        let mut launcher = Launcher::new(at, options, &names);
        node.process = None;
        node.running.clear();
        if after.is_some_and(|reason| launcher.stopped(reason).is_none()) {
            return;
        }
        node.starts += 1;
        let mut start = launcher.start(Incarnation(node.starts * 100 + u64::from(at)), wall_time);
        (start.profile, start.work) = (node.profile.clone(), node.work.clone());
        node.process = Some(Consensus::new(self.config.clone(), start, node.clock(self.now)).unwrap());
        node.paused_until = Instant::ZERO;
    }

    pub(super) fn crash(&mut self, at: u8) {
        self.node(at).process = None;
        self.node(at).running.clear();
    }

    /// Frames to the node wait until it wakes.
    pub(super) fn pause(&mut self, at: u8, span: Duration) {
        self.node(at).paused_until = self.now + span;
    }

    /// Cuts every link between `side` and the rest, and mends all the others.
    pub(super) fn isolate(&mut self, side: &[u8]) {
        let links = self.addresses().flat_map(|from| self.addresses().map(move |to| (from, to)));
        self.cut = links.filter(|(from, to)| side.contains(from) != side.contains(to)).collect();
    }

    /// The last frame that was lost from one node to the other arrives after all, and so does the last one back.
    pub(super) fn exchange(&mut self, one: u8, other: u8, meddler: &mut impl Meddler) {
        for link in [(one, other), (other, one)] {
            if let Some(frame) = self.lost.remove(&link) {
                self.deliver(Frame::clone(&frame), meddler);
            }
            // A reply takes the place of whatever its link has lost before.
            for (due, frame) in std::mem::take(&mut self.in_flight) {
                match self.cut.contains(&(frame.from, frame.to)) {
                    true => _ = self.lost.insert((frame.from, frame.to), Shared::new(frame)),
                    false => self.in_flight.push_back((due, frame)),
                }
            }
        }
    }

    pub(super) fn command(&mut self, at: u8, command: Command<u8>) {
        self.input(at, Input::Command(command));
    }

    /// Lets `span` pass, in which no guarantee may be broken.
    pub(super) fn run(&mut self, span: Duration) {
        self.run_with(span, |_| true);
    }

    /// As [`run`](Self::run), and loses the frames that do not pass.
    pub(super) fn run_with(&mut self, span: Duration, mut passes: impl FnMut(&Frame) -> bool) {
        self.advance(self.now + span, &mut passes, |_| false);
        assert!(self.broken.is_empty(), "by {:?}, this did not hold: {:?}", self.now, self.broken);
    }

    /// Runs until `is_done`, and says how long that took.
    #[track_caller]
    pub(super) fn run_until(&mut self, limit: Duration, is_done: impl Fn(&Self) -> bool) -> Duration {
        let began = self.now;
        while !is_done(self) {
            assert!(self.now.since(began) < limit, "it has not happened within {limit:?}: {:?}", self.log);
            self.run(millis(50));
        }
        self.now.since(began)
    }

    /// Takes steps until `end`. After the first, it stops short ahead of any arrival that `stops_at` picks.
    pub(super) fn advance(&mut self, end: Instant, meddler: &mut impl Meddler, stops_at: impl Fn(&Frame) -> bool) {
        for steps in 0..200_000 {
            let tick = self.addresses().filter_map(|at| Some((self.nodes[usize::from(at)].next_tick()?, at))).min();
            let tick = tick.filter(|&(due, _)| due <= end);
            let is_next = |&mut (due, _): &mut (Instant, Frame)| due <= tick.map_or(end, |it| it.0.max(self.now));
            if let Some((due, frame)) = self.in_flight.pop_front_if(is_next) {
                self.now = self.now.max(due);
                let wakes_at = self.node(frame.to).paused_until;
                if self.cut.contains(&(frame.from, frame.to)) {
                    self.lost.insert((frame.from, frame.to), Shared::new(frame));
                } else if self.now < wakes_at {
                    self.post(wakes_at, frame);
                } else if steps > 0 && stops_at(&frame) {
                    return self.in_flight.push_front((due, frame));
                } else {
                    self.deliver(frame, meddler);
                }
            } else if let Some((due, at)) = tick {
                self.now = self.now.max(due);
                self.input(at, Input::Tick);
                meddler.after_step(self.node(at));
            } else {
                return self.now = end;
            }
        }
        panic!("the processes spin at {:?}: {:?}", self.now, self.in_flight.front());
    }

    pub(super) fn post(&mut self, due: Instant, frame: Frame) {
        self.in_flight.insert(self.in_flight.partition_point(|&(other, _)| other <= due), (due, frame));
    }

    fn deliver(&mut self, mut frame: Frame, meddler: &mut impl Meddler) {
        if meddler.on_frame(&mut frame) {
            self.input(frame.to, Input::Message { from: frame.from, message: frame.message });
            meddler.after_step(self.node(frame.to));
        }
    }

    fn input(&mut self, at: u8, input: Input<u8, Message<u8>>) {
        let node = &mut self.nodes[usize::from(at)];
        let (now, trouble) = (node.clock(self.now), node.trouble);
        let known = node.agreed().map(|view| view.version);
        let Some(process) = &mut node.process else { return };
        let mut effects = Effects::default();
        process.step(now, input, &mut effects);
        if let Some(view) = node.agreed().filter(|view| Some(view.version) != known) {
            let first = self.views.entry((view.cluster, view.version)).or_insert_with(|| Shared::new(view.clone()));
            self.broken.extend((**first != *view).then_some(ONE_HISTORY));
        }
        let mut answers = Vec::new();
        for effect in effects.drain() {
            match effect {
                Effect::Send { to, message } => {
                    let lag = self.node(at).lag + self.node(to).lag;
                    self.post(self.now + lag, Frame { from: at, to, message });
                    continue;
                }
                Effect::Event(_) => continue,
                Effect::Acquire { item, fence } => {
                    self.acquire(at, item, fence.expect("consensus gives fences"));
                    answers.extend((trouble == Some(Trouble::Fails(item))).then_some(Command::Failed(item)));
                    answers.extend((trouble == Some(Trouble::Declines(item))).then_some(Command::Decline(item)));
                }
                Effect::Release(_) if trouble == Some(Trouble::NeverReleases) => {}
                Effect::Release(item) => {
                    self.node(at).running.remove(&item);
                    answers.push(Command::Released(item));
                }
                Effect::Revoke(item) => _ = self.node(at).running.remove(&item),
                Effect::Stop(ref reason) => self.launch(at, self.wall_time(), Some(reason)),
                _ => {}
            }
            self.log.push((self.now, at, effect));
        }
        answers.into_iter().for_each(|answer| self.command(at, answer));
    }

    fn acquire(&mut self, at: u8, item: Item, fence: Fence) {
        let (name, me) = (self.node(at).work.name(item), self.id(at));
        self.broken.extend(self.runner(&name).map(|_| ONE_OWNER));
        if let Some((last, owner)) = self.fences.insert(name, (fence, me)) {
            self.broken.extend((fence < last || (fence == last && owner != me)).then_some(FENCES_GROW));
        }
        self.node(at).running.insert(item, fence);
    }

    /// The latest process at the address.
    pub(super) fn id(&self, at: u8) -> MemberId<u8> {
        MemberId::new(at, Incarnation(self.nodes[usize::from(at)].starts * 100 + u64::from(at)))
    }

    /// Who runs the item called `name`. The guarantee leaves out a paused owner, which only the fence can stop.
    pub(super) fn runner(&self, name: &str) -> Option<u8> {
        self.addresses().find(|&at| {
            let node = &self.nodes[usize::from(at)];
            self.now >= node.paused_until && node.running.keys().any(|&item| node.work.name(item) == name)
        })
    }

    /// How many items each node runs.
    pub(super) fn loads(&self) -> Vec<usize> {
        self.nodes.iter().map(|node| node.running.len()).collect()
    }

    pub(super) fn view(&self, at: u8) -> View<u8> {
        self.nodes[usize::from(at)].process.as_ref().expect("the node runs").view()
    }

    /// What node `at` has agreed about the latest process of node `about`.
    pub(super) fn entry(&self, at: u8, about: u8) -> Option<&Entry<u8>> {
        self.nodes[usize::from(at)].agreed()?.members.get(self.id(about))
    }

    /// Every node is a voter in one cluster, and as many items run as node 0 declares.
    pub(super) fn is_whole(&self) -> bool {
        let lists_all = |at| self.addresses().all(|about| self.entry(at, about).is_some_and(Entry::is_voter));
        self.loads().iter().sum::<usize>() == self.nodes[0].work.len() && self.addresses().all(lists_all)
    }

    /// When, and on which node, each effect in the log came that `is_wanted` picks.
    pub(super) fn times(&self, is_wanted: impl Fn(&Report) -> bool) -> Vec<(Instant, u8)> {
        self.log.iter().filter(|(.., effect)| is_wanted(effect)).map(|&(when, at, _)| (when, at)).collect()
    }

    pub(super) fn has_marked(&self, mark: &'static str) -> bool {
        self.log.iter().any(|(.., effect)| *effect == Effect::Mark(mark))
    }
}
