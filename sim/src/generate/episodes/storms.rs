//! Many short faults on single links, which leave each node with another idea of who can be heard.

use std::time::Duration;

use super::Script;
use crate::Node;
use crate::scenario::{Action, Frames, StepKind};

/// More would make a large cluster's links too seldom hit to matter.
const MOST_NODES: usize = 7;

pub(super) fn storm(script: &mut Script) {
    let mut nodes = script.dice.shuffled(&script.budget.running());
    nodes.truncate(MOST_NODES);
    let timing = script.dice.timing;
    let spell = script.dice.between(timing.unreachable_after, timing.down_after * 3);
    let longest = script.dice.one_of([timing.unreachable_after, timing.unreachable_after * 2, timing.down_after]);
    for _ in 0..script.dice.number(4..=24) {
        let (wait, lasting) = (script.dice.up_to(spell), script.dice.between(longest / 8, longest));
        if let Some(action) = gust(script, &nodes, lasting.max(Duration::from_millis(1))) {
            script.after(wait, action);
        }
    }
}

/// A fault between one node and some of the others.
fn gust(script: &mut Script, nodes: &[Node], lasting: Duration) -> Option<Action> {
    let one = if script.dice.percent(30) { Node::LEADER } else { script.dice.pick(nodes)? };
    let mut others = script.dice.shuffled(nodes);
    others.retain(|&node| node != one);
    others.truncate(script.dice.number(1..=nodes.len() as u32) as usize);
    others.sort();
    let (from, to) = if script.dice.percent(50) { (vec![one], others) } else { (others, vec![one]) };
    let action = match script.allows(StepKind::Delay) && script.dice.percent(30) {
        _ if from.is_empty() || to.is_empty() => return None,
        true => Action::delay(script.dice.any_length().min(lasting), Frames::all().sent_by(from).sent_to(to)),
        false => Action::cut(from, to),
    };
    Some(action.ending_after(lasting))
}
