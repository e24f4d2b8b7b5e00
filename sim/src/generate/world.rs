//! The kind of world that a seed picks before any step: temper, size, seeds, network and work.

use std::ops::RangeInclusive;
use std::time::Duration;

use quorate_core::{Capabilities, Ratio, Transport};

use super::dice::{Dice, MILLISECOND};
use crate::scenario::{Network, Work};
use crate::{Node, Scenario};

const ROLE: &str = "worker";
/// More would make a large cluster name too many nodes for a scenario.
const MOST_SEEDS: u32 = 100;

/// How hard a world is on its cluster, which decides the premises that it keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Temper {
    /// Leaves, with only the faults under which a leave must look clean.
    Calm,
    /// Any fault, as long as a majority stays sound. Liveness is judged.
    Rough,
    /// No limits. Mostly safety alone is judged.
    Hostile,
}

impl Temper {
    pub(super) fn draw(dice: &mut Dice) -> Self {
        dice.weighted(&[(Self::Calm, 17), (Self::Rough, 60), (Self::Hostile, 23)]).unwrap_or(Self::Rough)
    }

    pub(super) fn about(self) -> &'static str {
        match self {
            Self::Calm => "a calm world, in which leaves should look clean",
            Self::Rough => "a rough world that spares a majority",
            Self::Hostile => "a hostile world that spares nobody",
        }
    }

    /// The mildest temper from this one up that `nodes` allow: two nodes have no majority to spare.
    pub(super) fn for_size(self, nodes: usize) -> Self {
        if self == Self::Rough && nodes < 3 { Self::Hostile } else { self }
    }
}

/// Small clusters are favoured: they are cheaper, and their quorums are tighter.
pub(super) fn size(dice: &mut Dice, nodes: &RangeInclusive<u32>) -> u32 {
    let first = dice.number(nodes.clone());
    if dice.percent(50) { first.min(dice.number(nodes.clone())) } else { first }
}

/// A scenario with everything but its steps.
pub(super) fn stage(dice: &mut Dice, nodes: u32, temper: Temper, capabilities: &Capabilities) -> Scenario {
    let mut scenario = Scenario::new(nodes);
    scenario.network = network(dice, temper);
    if capabilities.transport == Transport::Tcp {
        (scenario.network.transport, scenario.network.duplicate) = (Some(Transport::Tcp), Ratio::ZERO);
    }
    if capabilities.work && dice.percent(94) {
        scenario.work = work(dice, temper);
        if dice.percent(12) {
            let initial: Vec<_> = scenario.initial_nodes().collect();
            let workers = dice.shuffled(&initial).into_iter().take(dice.number(1..=nodes) as usize);
            scenario.roles = workers.map(|node| (node, vec![ROLE.to_owned()])).collect();
            scenario.work.role = Some(ROLE.to_owned());
        }
    }
    if dice.percent(60) && capabilities.agreed_founding {
        scenario.seeds = seeds(dice, &scenario);
    }
    let is_deployed = !scenario.seeds.is_empty();
    if temper != Temper::Calm && dice.percent(if is_deployed { 35 } else { 15 }) {
        scenario.supervise = Some(dice.between(dice.timing.heartbeat, dice.timing.down_after * 2).max(MILLISECOND));
    } else {
        scenario.rejoin = is_deployed && dice.percent(50);
    }
    scenario
}

fn seeds(dice: &mut Dice, scenario: &Scenario) -> Vec<Node> {
    let mut seeds: Vec<Node> = scenario.initial_nodes().collect();
    if dice.percent(25) {
        seeds = dice.shuffled(&seeds);
    }
    seeds.truncate(dice.one_of([1, 3, 3, 3, 5, MOST_SEEDS]) as usize);
    seeds.sort();
    seeds
}

fn network(dice: &mut Dice, temper: Temper) -> Network {
    let heartbeat = dice.timing.heartbeat;
    // Even a hostile network must let the cluster form: a heartbeat and its answer fit into `down-after`.
    let hostile = heartbeat.min(dice.timing.down_after.saturating_sub(heartbeat) / 2);
    let ceiling = if temper == Temper::Hostile { hostile.max(heartbeat * 2 / 5) } else { heartbeat * 2 / 5 };
    let (fastest, slowest) = match dice.number(0..=9) {
        0..=3 => Network::default().latency.into_inner(),
        // Equal latencies make frames arrive at the same instant.
        4 => (MILLISECOND, MILLISECOND),
        5..=7 => (MILLISECOND, dice.between(MILLISECOND, ceiling / 5)),
        8 => (MILLISECOND, dice.between(MILLISECOND, ceiling)),
        _ => (dice.up_to(ceiling / 2), dice.between(ceiling / 2, ceiling)),
    };
    let slowest = slowest.min(ceiling);
    let loss = match temper {
        Temper::Rough if dice.percent(35) => dice.ratio(1..=5),
        Temper::Hostile if dice.percent(40) => dice.ratio(1..=30),
        _ => Ratio::ZERO,
    };
    let duplicate = if temper != Temper::Calm && dice.percent(25) { dice.ratio(1..=30) } else { Ratio::ZERO };
    Network { latency: fastest.min(slowest)..=slowest, loss, duplicate, ..Network::default() }
}

fn work(dice: &mut Dice, temper: Temper) -> Work {
    let deadline = dice.timing.leave_deadline;
    let handoff = match dice.number(0..=9) {
        0 => Duration::ZERO,
        1..=5 => dice.up_to(dice.timing.heartbeat),
        // So slow that a leaver must revoke.
        9 if temper != Temper::Calm => dice.between(deadline * 2 / 3, deadline * 4 / 3),
        _ => dice.up_to(deadline / 4),
    };
    let singletons = dice.number(0..=2);
    let shards = if singletons > 0 && dice.percent(30) { 0 } else { dice.number(1..=12) };
    Work { singletons, shards, handoff, role: None }
}
