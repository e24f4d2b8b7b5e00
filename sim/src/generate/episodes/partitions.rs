//! The shapes in which a network comes apart.

use std::time::Duration;

use super::{Script, Temper, arrivals};
use crate::Node;
use crate::generate::dice::MILLISECOND;
use crate::scenario::{Action, StepKind};

/// `side` against everyone else, if there is anyone else.
pub(super) fn split(script: &Script, mut side: Vec<Node>, lasting: Option<Duration>) -> Option<Action> {
    let rest = script.budget.all_but(&side);
    side.sort();
    (!side.is_empty() && !rest.is_empty()).then(|| Action::Partition { groups: vec![side, rest], lasting })
}

fn split_off(script: &mut Script, side: Vec<Node>, lasting: Option<Duration>) {
    if let Some(action) = split(script, side, lasting) {
        script.add(action);
    }
}

fn small_side(script: &mut Script) -> Vec<Node> {
    let most = (script.budget.members.len() as u32 - 1) / 2;
    let count = script.dice.number(1..=most).max(script.dice.number(1..=most));
    script.budget.victims(&mut script.dice, count as usize)
}

pub(super) fn isolate(script: &mut Script) {
    let (node, lasting) = (script.budget.target(&mut script.dice), script.window());
    split_off(script, vec![node], lasting);
}

/// Two or three members are cut off in turn, each about as the last comes back.
pub(super) fn roll(script: &mut Script) {
    let count = script.dice.number(2..=3);
    let mut wait = Duration::ZERO;
    for turn in 1..=count {
        let node = if script.dice.percent(40) { Node::LEADER } else { script.budget.anyone(&mut script.dice) };
        let lasting = if turn == count { script.dice.length() } else { script.dice.any_length() };
        if let Some(action) = split(script, vec![node], Some(lasting)) {
            script.after(wait, action);
        }
        wait += lasting.saturating_sub(script.dice.moment());
    }
}

pub(super) fn minority(script: &mut Script) {
    let (side, lasting) = (small_side(script), script.window());
    split_off(script, side, lasting);
}

pub(super) fn even_split(script: &mut Script) {
    let mut side = script.dice.shuffled(&script.budget.running());
    side.truncate(side.len() / 2);
    let lasting = script.window();
    split_off(script, side, lasting);
}

/// Three or more sides, up to one for each node.
pub(super) fn shatter(script: &mut Script) {
    let nodes = script.dice.shuffled(&script.budget.all_but(&[]));
    let count = (script.dice.one_of([3, 3, usize::MAX])).min(nodes.len());
    let mut groups: Vec<Vec<Node>> =
        (0..count).map(|first| nodes.iter().skip(first).step_by(count).copied().collect()).collect();
    groups.iter_mut().for_each(|group| group.sort());
    groups.sort();
    let lasting = script.window();
    if count > 1 {
        script.add(Action::Partition { groups, lasting });
    }
}

/// Two sides that cannot reach each other, and nodes in between that reach both.
pub(super) fn bridge(script: &mut Script) {
    let count = script.dice.number(2..=script.budget.members.len() as u32 - 1);
    let mut left = script.budget.victims(&mut script.dice, count as usize);
    if left.len() > 1 {
        let right = left.split_off(script.dice.number(1..=left.len() as u32 - 1) as usize);
        let lasting = script.window();
        script.add(Action::Partition { groups: vec![left, right], lasting });
    }
}

/// Each node reaches only its neighbours in a circle: a majority in all, but not the same one as any other node.
pub(super) fn ring(script: &mut Script) {
    let nodes = script.dice.shuffled(&script.budget.running());
    // In a large cluster several nodes share a place, or the cuts alone would make the run slow.
    let circle: Vec<&[Node]> = nodes.chunks(nodes.len().div_ceil(12).max(1)).collect();
    let (reach, lasting) = ((circle.len() / 2).div_ceil(2), script.window());
    for (place, here) in circle.iter().enumerate() {
        let far = (reach + 1..circle.len().saturating_sub(reach)).map(|offset| circle[(place + offset) % circle.len()]);
        let (mut from, mut to) = (here.to_vec(), far.collect::<Vec<_>>().concat());
        from.sort();
        to.sort();
        if !to.is_empty() {
            script.add(Action::Cut { from, to, lasting });
        }
    }
}

/// The same partition comes and goes.
pub(super) fn flap(script: &mut Script) {
    let timing = script.dice.timing;
    let threshold = script.dice.one_of([timing.heartbeat, timing.unreachable_after, timing.down_after]);
    let (side, apart) = (small_side(script), script.dice.near(threshold));
    let together = script.dice.between(MILLISECOND, timing.unreachable_after);
    let times = script.dice.number(2..=6);
    if let Some(action) = split(script, side, Some(apart)) {
        script.repeat(apart + together, times, action);
    }
}

/// An outage too short to make anyone doubtful, so it may fall anywhere.
pub(super) fn blip(script: &mut Script) {
    let limit = (script.dice.timing.unreachable_after / 2).min(Duration::from_secs(1));
    let lasting = script.dice.between(MILLISECOND, limit.saturating_sub(MILLISECOND));
    let mut side = script.dice.shuffled(&script.budget.members);
    side.truncate(script.dice.number(1..=side.len() as u32 / 2) as usize);
    split_off(script, side, Some(lasting));
}

/// Each side of a partition is asked to admit a node.
pub(super) fn joins_on_both_sides(script: &mut Script) {
    let (side, wait) = (small_side(script), script.dice.length());
    let lasting = script.window().map(|lasting| lasting + wait);
    let others: Vec<Node> = script.budget.running().into_iter().filter(|node| !side.contains(node)).collect();
    let seeds = [script.dice.pick(&side), script.dice.pick(&others)];
    split_off(script, side, lasting);
    script.now += wait;
    for seed in seeds.into_iter().flatten() {
        arrivals::join_beside(script, seed);
    }
}

/// Frames between `side` and everyone else are lost in one direction.
pub(super) fn cut_off(script: &Script, side: Vec<Node>, outward: bool, lasting: Option<Duration>) -> Option<Action> {
    let rest = Some(script.budget.all_but(&side)).filter(|rest| !rest.is_empty())?;
    let (from, to) = if outward { (side, rest) } else { (rest, side) };
    Some(Action::Cut { from, to, lasting })
}

/// Some nodes can send but not hear, or hear but not send.
pub(super) fn one_way(script: &mut Script) {
    let side = if script.dice.percent(70) { vec![script.budget.target(&mut script.dice)] } else { small_side(script) };
    let (outward, lasting) = (script.dice.percent(50), script.window());
    if let Some(action) = cut_off(script, side, outward, lasting) {
        script.add(action);
    }
}

/// One direction between two nodes.
pub(super) fn broken_link(script: &mut Script) {
    let ends = script.budget.victims(&mut script.dice, 2);
    if let [from, to] = script.dice.shuffled(&ends)[..] {
        let lasting = script.window();
        script.add(Action::Cut { from: vec![from], to: vec![to], lasting });
    }
}

pub(super) fn heal(script: &mut Script) {
    let is_network = |kind| matches!(kind, StepKind::Partition | StepKind::Cut | StepKind::Drop | StepKind::Delay);
    // A `chaos` block may also heal what the scenario's own steps broke.
    if script.bounds.is_some() || script.steps.iter().any(|(_, step)| is_network(step.action.kind())) {
        let wait = if script.temper == Temper::Hostile { script.dice.length() } else { Duration::ZERO };
        script.after(wait, Action::Heal);
    }
}
