//! Processes that start.

use quorate_core::Founding;

use super::Script;
use crate::Node;
use crate::scenario::{Action, Launch, StepKind};

pub(super) fn join(script: &mut Script) {
    for _ in 0..script.dice.one_of([1, 1, 1, 2, 3]) {
        join_anywhere(script);
    }
}

pub(super) fn join_anywhere(script: &mut Script) -> Option<Node> {
    let seed = script.budget.anyone(&mut script.dice);
    join_beside(script, seed)
}

/// Starts a node on the same side of every fault as `seed`, or else as a member that is better off.
pub(super) fn join_beside(script: &mut Script, seed: Node) -> Option<Node> {
    let seed = if script.budget.is_harmed(seed) && !script.budget.spend(1) {
        script.budget.bystander(&mut script.dice)
    } else {
        seed
    };
    let mut launch = script.newcomer(seed)?;
    let node = launch.node;
    if !script.is_deployed() && script.dice.percent(50) {
        launch.seeds = Some(vec![seed]);
    }
    script.budget.admit(node, seed);
    script.add(Action::Join(launch));
    Some(node)
}

/// Another cluster forms on the same network, and may take over an address from the first.
pub(super) fn second_cluster(script: &mut Script) {
    if script.is_deployed() {
        return;
    }
    let neighbour = script.budget.bystander(&mut script.dice);
    let mut launches: Vec<Launch> = Vec::new();
    // A `chaos` block could run out of steps between naming a seed and starting it.
    for _ in 0..if script.bounds.is_none() { script.dice.number(1..=3) } else { 1 } {
        let Some(launch) = script.newcomer(neighbour) else { return };
        script.budget.strangers.push(launch.node);
        launches.push(launch);
    }
    let nodes: Vec<Node> = launches.iter().map(|launch| launch.node).collect();
    for launch in launches {
        let is_founder = launch.node == nodes[0];
        let launch = if is_founder { launch.with_founding(Founding::Alone) } else { launch.with_seeds([nodes[0]]) };
        let wait = script.dice.moment();
        script.after(wait, Action::Join(launch));
    }
    let wait = script.dice.gap();
    if script.allows(StepKind::Restart) && script.dice.percent(60) {
        let node = script.budget.victim(&mut script.dice);
        script.after(wait, Action::Restart(Launch { seeds: Some(nodes), ..Launch::new(node) }));
        // The seeds of later newcomers include that address, so both clusters answer them.
        let mut wait = wait + script.dice.length();
        for _ in 0..script.dice.number(0..=4) {
            let Some(torn) = script.newcomer(neighbour) else { return };
            script.budget.strangers.push(torn.node);
            script.after(wait, Action::Join(torn));
            wait += script.dice.up_to(script.dice.timing.unreachable_after);
        }
    } else if let Some(launch) = script.newcomer(neighbour) {
        script.budget.strangers.push(launch.node);
        script.after(wait, Action::Join(Launch { seeds: Some(vec![neighbour, nodes[0]]), ..launch }));
    }
}
