//! Changes to a scenario's nodes that leave it valid.

use std::collections::BTreeSet;

use crate::scenario::{Action, Frames, Step};
use crate::{Node, Scenario};

/// The lists of nodes in a network fault.
pub(crate) fn sides(action: &mut Action) -> Vec<&mut Vec<Node>> {
    match action {
        Action::Partition { groups, .. } => groups.iter_mut().collect(),
        Action::Cut { from, to, .. }
        | Action::Drop { frames: Frames { from, to, .. }, .. }
        | Action::Delay { frames: Frames { from, to, .. }, .. } => vec![from, to],
        _ => Vec::new(),
    }
}

/// The machines on which the scenario starts a process.
pub(crate) fn started(scenario: &Scenario) -> BTreeSet<Node> {
    let launched = scenario.steps.iter().filter_map(|step| match &step.action {
        Action::Join(launch) | Action::Restart(launch) => Some(launch.node).filter(|node| node.is_machine()),
        _ => None,
    });
    scenario.initial_nodes().chain(launched).collect()
}

/// Removes every mention of a node that no step starts any more, and the steps that mean nothing without it.
pub(crate) fn forget_unstarted(scenario: &mut Scenario) {
    loop {
        let (started, before) = (started(scenario), scenario.steps.len());
        keep_nodes(scenario, &|node| started.contains(&node));
        if scenario.steps.len() == before {
            return;
        }
    }
}

/// Removes `node`, and closes the gap in the numbers.
pub(crate) fn remove_node(scenario: &mut Scenario, node: Node) {
    keep_nodes(scenario, &|other| other != node);
    if (1..=scenario.nodes).contains(&node.0) {
        scenario.nodes -= 1;
    }
    if node != Node(0) {
        rename(scenario, &|other| if other > node { Node(other.0 - 1) } else { other });
    }
    forget_unstarted(scenario);
}

/// Gives each machine the name that `new` returns for it.
pub(crate) fn rename(scenario: &mut Scenario, new: &dyn Fn(Node) -> Node) {
    for step in &mut scenario.steps {
        let watched = step.trigger.node_mut();
        for node in step.action.nodes_mut().into_iter().chain(watched).filter(|node| node.is_machine()) {
            *node = new(*node);
        }
        sides(&mut step.action).into_iter().for_each(|side| side.sort());
    }
    scenario.seeds.iter_mut().for_each(|seed| *seed = new(*seed));
    scenario.roles = std::mem::take(&mut scenario.roles).into_iter().map(|(node, roles)| (new(node), roles)).collect();
}

fn keep_nodes(scenario: &mut Scenario, keep: &dyn Fn(Node) -> bool) {
    let keep = |node: &Node| !node.is_machine() || keep(*node);
    scenario.roles.retain(|node, _| keep(node));
    scenario.seeds.retain(keep);
    scenario.rejoin &= !scenario.seeds.is_empty();
    scenario.steps.retain_mut(|step| narrow(step, &keep));
}

/// Narrows `step` to the nodes to `keep`, and says whether anything is left of it.
fn narrow(step: &mut Step, keep: &dyn Fn(&Node) -> bool) -> bool {
    if step.trigger.node_mut().is_some_and(|node| !keep(node)) {
        return false;
    }
    match &mut step.action {
        Action::Join(launch) | Action::Restart(launch) => {
            launch.seeds.iter_mut().for_each(|seeds| seeds.retain(keep));
            launch.seeds.take_if(|seeds| seeds.is_empty());
            keep(&launch.node)
        }
        Action::Partition { groups, .. } => {
            groups.iter_mut().for_each(|group| group.retain(keep));
            groups.retain(|group| !group.is_empty());
            groups.len() > 1
        }
        action => {
            // An empty list means everyone, so a list must not become empty.
            let survives = |side: &mut Vec<Node>| {
                let was_empty = side.is_empty();
                side.retain(keep);
                was_empty || !side.is_empty()
            };
            sides(action).into_iter().all(survives) && action.nodes().iter().all(keep)
        }
    }
}
