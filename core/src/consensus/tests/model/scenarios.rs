//! The clusters that the ownership check starts from, and what may befall them.

use std::time::Duration;

use self::Fault::{Exchange, Isolate, Leave, Mute, Restart, RestartWithClockReset};
use crate::consensus::tests::world::{Meddler, World, millis, secs};
use crate::consensus::{Config, marks};
use crate::{Command, Profile, Ratio, WorkPlan};

/// Clocks may be this many percent off, and each is off by exactly that.
const DRIFT: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    Restart(u8),
    RestartWithClockReset(u8),
    Leave(u8),
    /// Only the links between these nodes and the rest are cut from now on.
    Isolate(&'static [u8]),
    /// Only the links from this node are cut from now on.
    Mute(u8),
    /// The last frames that were lost between two nodes arrive after all, first the one from the first node.
    Exchange(u8, u8),
}

impl Fault {
    pub(super) fn strike(self, world: &mut World, meddler: &mut impl Meddler) {
        match self {
            Restart(at) => world.start(at),
            RestartWithClockReset(at) => world.start_with_clock_reset(at),
            Leave(at) => world.command(at, Command::Leave),
            Isolate(side) => world.isolate(side),
            Mute(at) => world.cut = world.addresses().map(|to| (at, to)).collect(),
            Exchange(one, other) => world.exchange(one, other, meddler),
        }
    }
}

pub(super) struct Scenario {
    pub(super) name: &'static str,
    /// Makes the first state, given the node whose clock is slow. The others are fast.
    pub(super) setup: fn(u8) -> World,
    pub(super) slow_nodes: &'static [u8],
    /// What may happen. The faults of one move strike together.
    pub(super) moves: &'static [&'static [Fault]],
    /// The most moves on a path in the ordinary tests. The deep run has one more.
    pub(super) bound: u8,
    /// A move may come at the start of each of this many beats. The first comes in the first.
    pub(super) beats: u8,
    pub(super) beat: Duration,
    /// A move may also come between any two frames of a takeover or of a vote.
    pub(super) splits_votes: bool,
    /// The rare paths that some run must take.
    pub(super) reaches: &'static [&'static str],
}

/// Eviction comes early in a lease, so that it cannot hide a wait that is too short.
pub(super) fn config() -> Config {
    let mut config = Config { lease: secs(4), max_drift: Ratio::from_percent(DRIFT), ..Config::default() };
    (config.timing.unreachable_after, config.timing.down_after) = (secs(1), millis(1500));
    config
}

/// A cluster that node 0 leads. The first of the `workers` runs its one item.
fn running(size: u8, seeds: u8, workers: &[u8], slow_node: u8) -> World {
    let mut world = World::new(config(), size, seeds, &WorkPlan::numbered(1, 0, Some("worker")).unwrap());
    for at in world.addresses() {
        world.node(at).rate = u64::from(if at == slow_node { 100 - DRIFT } else { 100 + DRIFT });
    }
    workers.iter().for_each(|&at| world.node(at).profile = Profile::default().with_role("worker").unwrap());
    world.addresses().take(usize::from(seeds.max(workers[0] + 1))).for_each(|at| world.start(at));
    world.run(secs(2));
    let waiting: Vec<u8> = world.addresses().filter(|&at| world.node(at).process.is_none()).collect();
    world.settle(waiting);
    assert!(world.is_whole() && world.runner("singleton-0") == Some(workers[0]));
    world
}

/// Three seeds, of which the leader runs the item.
pub(super) const TAKEOVER: Scenario = Scenario {
    name: "takeover",
    setup: |slow_node| running(3, 3, &[0, 1, 2], slow_node),
    slow_nodes: &[0, 1],
    moves: &[
        &[Isolate(&[0])],
        &[Isolate(&[1])],
        &[Isolate(&[])],
        &[Mute(0)],
        &[Restart(0)],
        &[Restart(1)],
        &[Leave(0)],
        &[Exchange(1, 0)],
        &[RestartWithClockReset(0), Restart(1), Restart(2)],
    ],
    bound: 2,
    beats: 6,
    beat: millis(500),
    splits_votes: true,
    reaches: &[
        marks::TAKEOVER,
        marks::TAKEOVER_FINISHES_PROPOSAL,
        marks::LEASE_LAPSE,
        marks::FAILOVER_WAIT,
        marks::SEED_GIVES_UP,
        marks::FOUNDED_BY_AGREEMENT,
    ],
};

/// One seed, which leads, and three members that may run the item.
pub(super) const ONE_SEED: Scenario = Scenario {
    name: "one seed",
    setup: |slow_node| running(4, 1, &[1, 2, 3], slow_node),
    slow_nodes: &[1],
    moves: &[
        &[Isolate(&[0])],
        &[Isolate(&[1])],
        &[Isolate(&[0, 3])],
        &[Mute(1)],
        &[Restart(0)],
        &[Restart(2)],
        &[Leave(0)],
        &[Leave(2)],
        &[Exchange(0, 1)],
    ],
    bound: 2,
    beats: 6,
    beat: millis(500),
    splits_votes: true,
    reaches: &[
        marks::EVICTION,
        marks::FAILOVER_WAIT,
        marks::FINAL_VIEW,
        marks::SEED_GIVES_UP,
        marks::SUCCESSOR_FOUND,
        marks::FOUNDED_BY_AGREEMENT,
    ],
};

/// The lowest of three seeds has restarted and is cut off. The other two restart and rejoin while it asks them.
pub(super) const CUT_OFF_FOUNDER: Scenario = Scenario {
    name: "cut-off founder",
    setup: |slow_node| {
        let mut world = running(5, 3, &[3], slow_node);
        world.node(0).profile = world.node(3).profile.clone();
        // Each seed makes way in turn, so that a member that is no seed comes to lead.
        for seed in 0..3 {
            world.command(seed, Command::Leave);
            world.run(secs(1));
            world.isolate(&[0]);
            world.start(seed);
            world.run(secs(1));
        }
        assert_eq!(world.view(1).leader().map(|leader| leader.id.address), Some(3));
        world
    },
    slow_nodes: &[3],
    moves: &[
        &[Restart(1), Exchange(0, 1)],
        &[Restart(2), Exchange(0, 2)],
        &[Restart(1), Restart(2), Exchange(0, 1), Exchange(0, 2)],
        &[Exchange(0, 1), Exchange(0, 2)],
    ],
    bound: 4,
    beats: 4,
    beat: millis(220),
    splits_votes: false,
    reaches: &[marks::SUCCESSOR_EVICTS, marks::SUCCESSOR_FOUND, marks::FOUNDED_BY_AGREEMENT],
};
