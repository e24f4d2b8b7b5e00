//! A few real processes on a network that the test controls, to get at states and frames that can really occur.

use std::collections::BTreeMap;
use std::time::Duration;

use proptest::prelude::*;

use crate::settings::Configure;
use crate::vector_clock::{Config, Message, VectorClock};
use crate::{
    Command, Effect, Effects, Founding, Incarnation, Input, Instant, MemberId, Now, Protocol, Rng, Start, WorkPlan,
};

pub(super) const NODES: u8 = 5;
const STEP: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub(super) struct Sent {
    pub(super) from: u8,
    pub(super) to: u8,
    pub(super) message: Message<u8>,
}

#[derive(Clone)]
pub(super) struct Cluster {
    pub(super) processes: BTreeMap<u8, VectorClock<u8>>,
    pub(super) history: Vec<Sent>,
    pub(super) now: Now,
    /// One bit for each node on the far side of a split.
    pub(super) split: u8,
    in_flight: Vec<Sent>,
    config: Config<u8>,
    rng: Rng,
}

#[derive(Clone, Debug)]
pub(super) enum Fault {
    Restart(u8),
    Crash(u8),
    Leave(u8),
    Down { node: u8, by: u8 },
    Split(u8),
}

/// Faults, each with the quarter seconds that pass after it.
pub(super) fn faults() -> impl Strategy<Value = Vec<(Fault, u32)>> {
    let fault = prop_oneof![
        (0..NODES).prop_map(Fault::Restart),
        (0..NODES).prop_map(Fault::Crash),
        (0..NODES).prop_map(Fault::Leave),
        (0..NODES, 0..NODES).prop_map(|(node, by)| Fault::Down { node, by }),
        (0..1_u8 << NODES).prop_map(Fault::Split),
        Just(Fault::Split(0)),
    ];
    prop::collection::vec((fault, prop_oneof![0..3_u32, 0..40_u32]), 1..12)
}

impl Cluster {
    /// Waits are short, so that a run of a minute sees evictions and pruning.
    pub(super) fn formed(seed: u64) -> Self {
        let mut config = Config::default();
        for (name, value) in [("stable-after", "4s"), ("leave-deadline", "8s"), ("tombstone-life", "9s")] {
            config.set(name, value).unwrap();
        }
        let (processes, rng) = (BTreeMap::new(), Rng::new(seed, 0));
        let mut cluster =
            Self { processes, history: Vec::new(), now: Now::default(), split: 0, in_flight: Vec::new(), config, rng };
        cluster.start(0, Founding::Alone);
        (1..NODES).for_each(|node| cluster.start(node, Founding::Never));
        cluster.run(60);
        cluster
    }

    pub(super) fn after(seed: u64, faults: &[(Fault, u32)]) -> Self {
        let mut cluster = Self::formed(seed);
        for (fault, wait) in faults {
            match *fault {
                Fault::Restart(node) => cluster.start(node, Founding::Never),
                Fault::Crash(node) => drop(cluster.processes.remove(&node)),
                Fault::Leave(node) => drop(cluster.input(node, Input::Command(Command::Leave))),
                Fault::Down { node, by } => drop(cluster.input(by, Input::Command(Command::Down(node)))),
                Fault::Split(sides) => cluster.split = sides,
            }
            cluster.run(*wait);
        }
        cluster
    }

    pub(super) fn start(&mut self, node: u8, founding: Founding) {
        self.start_with(node, |start| start.founding = founding);
    }

    pub(super) fn start_with(&mut self, node: u8, adjust: impl FnOnce(&mut Start<u8>)) {
        let mut start = Start::new(MemberId::new(node, Incarnation(self.rng.word())));
        (start.seeds, start.work) = ((0..NODES).collect(), WorkPlan::numbered(1, 4, None).unwrap());
        adjust(&mut start);
        self.processes.insert(node, VectorClock::new(self.config.clone(), start, self.now).unwrap());
    }

    /// Frames arrive in any order, and some wait for a later quarter second.
    pub(super) fn run(&mut self, quarter_seconds: u32) {
        for _ in 0..quarter_seconds {
            self.now.monotonic += STEP;
            let is_due = |process: &VectorClock<u8>| process.next_tick().unwrap_or(Instant::MAX) <= self.now.monotonic;
            let due: Vec<_> = self.processes.iter().filter(|(_, process)| is_due(process)).map(|(&n, _)| n).collect();
            due.into_iter().for_each(|node| drop(self.input(node, Input::Tick)));
            for _ in 0..self.in_flight.len() * 2 {
                if !self.in_flight.is_empty() {
                    let sent = self.in_flight.swap_remove(self.rng.below(self.in_flight.len() as u64) as usize);
                    self.deliver(sent);
                }
            }
        }
    }

    pub(super) fn deliver(&mut self, Sent { from, to, message }: Sent) -> Vec<Effect<u8, Message<u8>>> {
        self.input(to, Input::Message { from, message })
    }

    pub(super) fn input(&mut self, node: u8, input: Input<u8, Message<u8>>) -> Vec<Effect<u8, Message<u8>>> {
        let Some(process) = self.processes.get_mut(&node) else { return Vec::new() };
        let mut out = Effects::default();
        process.step(self.now, input, &mut out);
        let effects: Vec<_> = out.drain().collect();
        let side = |split: u8, node: u8| split.checked_shr(node.into()).unwrap_or(0) & 1;
        for effect in effects.clone() {
            match effect {
                Effect::Send { to, message } => {
                    let sent = Sent { from: node, to, message };
                    self.history.push(sent.clone());
                    self.in_flight.extend((side(self.split, node) == side(self.split, to)).then_some(sent));
                }
                Effect::Release(item) => drop(self.input(node, Input::Command(Command::Released(item)))),
                Effect::Stop(_) => drop(self.processes.remove(&node)),
                _ => {}
            }
        }
        effects
    }
}
