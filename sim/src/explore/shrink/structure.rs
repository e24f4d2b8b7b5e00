//! Fewer steps and fewer nodes, which matter most to a reader.

use super::cues;
use super::search::Search;
use crate::scenario::Action;
use crate::scenario::edit;
use crate::{Node, Scenario};

pub(super) fn simplify(search: &mut Search) {
    drop_steps(search);
    drop_nodes(search);
    let other_seeds = std::mem::take(&mut search.other_seeds);
    found_with_joiners(search);
    search.other_seeds = other_seeds;
    search.attempt(close_gaps);
}

/// Halves first, then quarters, and so on down to single steps, from the last to the first.
fn drop_steps(search: &mut Search) {
    // Other seeds seldom make up for the loss of many steps, so only small cuts get them.
    let other_seeds = search.other_seeds;
    let mut size = search.scenario().steps.len().next_power_of_two();
    while size > 0 {
        search.other_seeds = if size == 1 { other_seeds } else { other_seeds.min(1) };
        for start in (0..search.scenario().steps.len()).step_by(size).rev() {
            cues::attempt(search, |scenario| {
                let count = scenario.steps.len();
                scenario.steps.drain(start.min(count)..count.min(start + size));
            });
        }
        size /= 2;
    }
}

fn drop_nodes(search: &mut Search) {
    let other_seeds = search.other_seeds;
    search.other_seeds = other_seeds.min(6);
    let mut size = search.scenario().nodes.next_power_of_two() / 2;
    while size > 0 {
        for first in (1..search.scenario().nodes + 1).step_by(size as usize).rev() {
            cues::attempt(search, |scenario| {
                for number in (first..=scenario.nodes.min(first + size - 1)).rev() {
                    edit::remove_node(scenario, Node(number));
                }
            });
        }
        size /= 2;
    }
    search.other_seeds = other_seeds;
}

/// A node that only has to be there need not join: it can be one of the initial nodes.
fn found_with_joiners(search: &mut Search) {
    for index in (0..search.scenario().steps.len()).rev() {
        let Some(Action::Join(launch)) = search.scenario().steps.get(index).map(|step| &step.action) else { continue };
        let (joiner, next) = (launch.node, Node(search.scenario().nodes + 1));
        if joiner.is_machine() && (joiner >= next || joiner == Node(0)) {
            search.attempt(|scenario| {
                scenario.steps.remove(index);
                scenario.nodes += 1;
                edit::rename(scenario, &|node| match node {
                    _ if joiner == Node(0) => Node(node.0 + 1),
                    _ if node == joiner => next,
                    _ if node == next => joiner,
                    _ => node,
                });
            });
        }
    }
}

/// Numbers the nodes that join later from the next free number, in the same order.
fn close_gaps(scenario: &mut Scenario) {
    let nodes: Vec<Node> = edit::started(scenario).into_iter().filter(|&node| node != Node(0)).collect();
    edit::rename(scenario, &|node| nodes.binary_search(&node).map_or(node, |place| Node(place as u32 + 1)));
}
