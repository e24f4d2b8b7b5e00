//! Many processes replaced, together or in turn.

use std::time::Duration;

use quorate_core::{Founding, Ratio};

use super::{Script, Temper, arrivals};
use crate::Node;
use crate::scenario::{Action, Launch, StepKind};

/// A longer rollout would only make the run dearer.
const MOST_ROLLED: usize = 9;

pub(super) fn seeds_restart(script: &mut Script) {
    restart_together(script, script.stage.seeds.clone());
}

pub(super) fn majority_restarts(script: &mut Script) {
    let mut nodes = script.dice.shuffled(&script.budget.running());
    nodes.truncate(nodes.len() / 2 + 1);
    restart_together(script, nodes);
}

pub(super) fn everything_restarts(script: &mut Script) {
    restart_together(script, script.budget.members.clone());
}

/// The nodes are killed or leave at about the same time, and come back. Only seeds can get a cluster over that.
fn restart_together(script: &mut Script, nodes: Vec<Node>) {
    if !script.is_deployed() && script.temper < Temper::Hostile {
        return;
    }
    let (spread, away) = (script.dice.gap(), script.dice.length());
    let stop: Option<fn(Node) -> Action> = script.dice.one_of([None, None, Some(Action::crash), Some(Action::leave)]);
    for node in nodes {
        let mut wait = script.dice.up_to(spread);
        if let Some(stop) = stop {
            script.after(wait, stop(node));
            wait += away + script.dice.up_to(spread);
        }
        script.after(wait, Action::restart(node));
    }
}

pub(super) fn roll_with_kills(script: &mut Script) {
    let pace = pace(script);
    for (turn, node) in (0..).zip(rollout_order(script)) {
        script.after(pace * turn, Action::restart(node));
    }
}

pub(super) fn roll_with_leaves(script: &mut Script) {
    let (pace, mut wait) = (pace(script), Duration::ZERO);
    for node in rollout_order(script) {
        wait = replace_in_place(script, node, wait) + pace;
    }
}

/// A new machine joins before each old one leaves. Seeds keep their addresses, as the manual asks.
pub(super) fn roll_with_surge(script: &mut Script) {
    let pace = pace(script);
    let contact = script.budget.bystander(&mut script.dice);
    for node in rollout_order(script) {
        if script.stage.seeds.contains(&node) || node == contact {
            let back = replace_in_place(script, node, Duration::ZERO);
            script.now += back;
        } else if arrivals::join_beside(script, contact).is_some() {
            script.now += script.dice.between(script.dice.timing.heartbeat, script.dice.timing.down_after);
            script.add(Action::leave(node));
        }
        script.now += pace;
    }
}

/// `node` leaves after `wait`, and starts again. Returns the wait until that start.
fn replace_in_place(script: &mut Script, node: Node, wait: Duration) -> Duration {
    let timing = script.dice.timing;
    script.after(wait, Action::leave(node));
    let handoff = script.stage.work.handoff.min(timing.down_after * 2);
    let back = wait + handoff + script.dice.between(timing.unreachable_after, timing.down_after);
    // A `restart` kills a leaver that is not done yet.
    let is_patient = script.temper == Temper::Calm || !script.allows(StepKind::Restart);
    script.after(back, if is_patient { Action::join(node) } else { Action::restart(node) });
    back
}

/// Nobody, if the cluster has no node to spare and no seeds to bring it back.
fn rollout_order(script: &mut Script) -> Vec<Node> {
    if !script.is_deployed() && !script.budget.spend(2) {
        return Vec::new();
    }
    let mut nodes = script.budget.running();
    match script.dice.number(0..=2) {
        0 => nodes.reverse(),
        1 => nodes = script.dice.shuffled(&nodes),
        _ => {}
    }
    nodes.truncate(MOST_ROLLED);
    nodes
}

/// The time from one node's start until the next node's turn.
fn pace(script: &mut Script) -> Duration {
    let timing = script.dice.timing;
    let slowest = script.dice.one_of([timing.unreachable_after, timing.down_after, timing.down_after * 3]);
    script.dice.between(timing.heartbeat, slowest)
}

/// Once the faults are over, an operator starts whichever seeds do not run.
pub(super) fn bring_seeds_back(script: &mut Script) {
    let seeds = &script.stage.seeds;
    if script.temper == Temper::Hostile || seeds.iter().all(|&seed| script.budget.is_harmed(seed)) {
        script.now = script.last_end() + script.dice.length();
        seeds.iter().for_each(|&seed| script.add(Action::join(seed)));
    }
}

/// From its first restart on, one seed runs with `--join-only`.
pub(super) fn make_a_seed_join_only(script: &mut Script) {
    let Some(seed) = script.dice.pick(&script.stage.seeds).filter(|_| script.stage.seeds.len() > 1) else { return };
    // That might be the seed, and it would lose the flag.
    if script.steps.iter().any(|(_, step)| step.action == Action::restart(Node::LEADER)) {
        return;
    }
    for (_, step) in &mut script.steps {
        if let Action::Join(launch) | Action::Restart(launch) = &mut step.action
            && launch.node == seed
        {
            launch.founding = Some(Founding::Never);
        }
    }
}

/// The node that founded the cluster outright comes back as its only seed. Returns false if the world does not suit that.
///
/// No design without a disk can keep it from founding another unless it hears of the first, so no fault may come with it.
pub(in crate::generate) fn make_the_founder_a_seed(script: &mut Script) -> bool {
    let (stage, founder) = (script.stage, script.budget.members[0]);
    let is_heard = stage.nodes >= 3 && script.temper == Temper::Rough && stage.network.loss == Ratio::ZERO;
    if script.is_deployed() || !(is_heard && script.capabilities.agreed_founding && script.allows(StepKind::Restart)) {
        return false;
    }
    let mut wait = Duration::ZERO;
    if stage.supervise.is_none() && script.dice.percent(70) {
        let stop: fn(Node) -> Action = script.dice.one_of([Action::crash, Action::leave]);
        script.add(stop(founder));
        wait = script.dice.length();
    }
    script.after(wait, Action::Restart(Launch::new(founder).with_seeds([founder]).with_founding(Founding::Agreed)));
    true
}
