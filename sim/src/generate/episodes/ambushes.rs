//! Faults timed to hit a change half done. Chance alone would seldom find these windows.

use std::collections::BTreeSet;
use std::time::Duration;

use quorate_core::Status;

use super::{Script, arrivals, clocks, partitions};
use crate::Node;
use crate::generate::dice::MILLISECOND;
use crate::scenario::{Action, Frames, Launch, StepKind};

/// Some way to take `node` out, among those that are allowed.
fn blow(script: &mut Script, node: Node) -> Vec<Action> {
    let mut kinds = vec![StepKind::Crash, StepKind::Restart, StepKind::Pause, StepKind::Cut, StepKind::Cut];
    kinds.retain(|&kind| script.allows(kind));
    match script.dice.pick(&kinds) {
        Some(StepKind::Crash) => vec![Action::Crash { node }],
        Some(StepKind::Restart) => vec![Action::Restart(Launch::new(node))],
        Some(StepKind::Pause) => vec![Action::Pause { node, lasting: script.dice.length() }],
        Some(_) => {
            let (ways, lasting) =
                (script.dice.one_of::<&[bool], 3>([&[true], &[false], &[true, false]]), script.window());
            ways.iter().filter_map(|&outward| partitions::cut_off(script, vec![node], outward, lasting)).collect()
        }
        None => Vec::new(),
    }
}

/// Hits `node` or the leader just as `node` reaches one of `statuses`.
fn ambush<const N: usize>(script: &mut Script, node: Node, statuses: [Status; N]) {
    let leader = script.dice.percent(60).then(|| script.budget.leader()).flatten();
    let Some(target) = leader.or_else(|| script.budget.harm(node).then_some(node)) else { return };
    let (status, after) = (script.dice.one_of(statuses), script.dice.moment());
    for action in blow(script, target) {
        script.when(node, status, after, action);
    }
}

pub(super) fn leaver(script: &mut Script) {
    let node = script.budget.victim(&mut script.dice);
    script.add(Action::Leave { node });
    ambush(script, node, [Status::Leaving, Status::Exiting, Status::Removed]);
}

pub(super) fn joiner(script: &mut Script) {
    if let Some(node) = arrivals::join_anywhere(script) {
        ambush(script, node, [Status::Joining, Status::Up]);
    }
}

/// A node dies, and whoever leads is hit while it takes over or evicts.
pub(super) fn successor(script: &mut Script) {
    let node = script.budget.victim(&mut script.dice);
    script.add(Action::Crash { node });
    let Some(leader) = script.budget.leader() else { return };
    let timing = script.dice.timing;
    let threshold = script.dice.one_of([Some(timing.unreachable_after), Some(timing.down_after), None]);
    let wait = match threshold {
        Some(threshold) => script.dice.near(threshold),
        None => script.dice.moment(),
    };
    for action in blow(script, leader) {
        match threshold {
            Some(_) => script.after(wait, action),
            None => script.when(node, Status::Down, wait, action),
        }
    }
}

/// The leader makes a change that only some hear of, and then is gone.
pub(super) fn half_heard_leader(script: &mut Script) {
    let first = script.budget.members[0];
    if !script.budget.harm(first) {
        return;
    }
    let Some(node) = arrivals::join_beside(script, first) else { return };
    let (status, after) = (script.dice.one_of([Status::Joining, Status::Joining, Status::Up]), script.dice.moment());
    let (outward, lasting) = (script.dice.percent(30), script.window());
    if let Some(action) = partitions::cut_off(script, vec![first], outward, lasting) {
        script.when(node, status, after, action);
    }
    let wait = after + script.dice.up_to(script.dice.timing.heartbeat);
    for action in blow(script, first) {
        script.when(node, status, wait, action);
    }
}

/// The worst case for a lease: its holder's clock is slow, the others' are fast, and then it is cut off.
pub(super) fn slow_owner(script: &mut Script) {
    let (slow, off) = (script.budget.victim(&mut script.dice), clocks::allowed_drift(script));
    script.add(Action::Drift { node: slow, rate: clocks::rate(off, false) });
    // The oldest of the others are the likeliest to decide the failover.
    for node in script.budget.running().into_iter().filter(|&node| node != slow).take(2) {
        script.add(Action::Drift { node, rate: clocks::rate(off, true) });
    }
    let (wait, lasting) = (script.dice.gap(), script.window().map(|lasting| lasting + script.dice.timing.down_after));
    if let Some(action) = partitions::split(script, vec![slow], lasting) {
        script.after(wait, action);
    }
    if script.dice.percent(50) {
        // An operator's `down` starts the failover sooner than silence would.
        let (by, wait) = (script.budget.bystander(&mut script.dice), wait + script.dice.moment());
        script.after(wait, Action::Down { node: slow, by });
    }
}

/// A joiner's frames are held back in mid-handshake, and arrive after it has been replaced or has left.
pub(super) fn ghost(script: &mut Script) {
    let Some(node) = arrivals::join_anywhere(script).filter(|&node| script.budget.harm(node)) else { return };
    let (start, by) = (MILLISECOND + script.dice.moment(), script.dice.length());
    let lasting = script.dice.near(script.dice.timing.heartbeat);
    let frames = Frames::all().sent_by([node]);
    script.after(start, Action::Delay { frames, by, lasting: Some(lasting) });
    let end = start + lasting + script.dice.up_to(by);
    let fate = if script.dice.percent(60) { Action::Restart(Launch::new(node)) } else { Action::Leave { node } };
    script.after(end, fate);
}

/// The first leader freezes as it is split off, and wakes beside a member that knows no better.
pub(super) fn sleeper(script: &mut Script) {
    let first = script.budget.members[0];
    if !script.budget.harm(first) {
        return;
    }
    let mut side = script.budget.victims(&mut script.dice, 1);
    side.retain(|&node| node != first);
    side.push(first);
    let (start, asleep) = (script.dice.moment(), script.dice.length() + script.dice.length());
    let lasting = script.window().map(|lasting| lasting + asleep);
    if let Some(action) = partitions::split(script, side, lasting) {
        script.add(action);
        script.after(start, Action::Pause { node: first, lasting: asleep });
    }
}

/// The worst case for a founding: one seed restarts and is cut off. The others restart beside it in turn, and each but
/// the last goes over to the cluster after a while, so the first hears from every seed that it belongs to none.
pub(super) fn founder(script: &mut Script) {
    let Some((&first, others)) = script.stage.seeds.split_first().filter(|(_, others)| (1..=4).contains(&others.len()))
    else {
        return;
    };
    let timing = script.dice.timing;
    let apart = |script: &mut Script, side: &[Node], lasting| {
        partitions::split(script, side.to_vec(), Some(lasting)).into_iter().for_each(|action| script.add(action));
        script.now += lasting;
    };
    // Once every seed has been replaced, another member leads, and a seed's restart costs no takeover.
    if script.dice.percent(50) {
        for &seed in script.stage.seeds.iter().rev() {
            script.add(Action::restart(seed));
            script.now += timing.down_after;
        }
    }
    script.add(Action::restart(first));
    if script.capabilities.fences && script.dice.percent(30) {
        script.after(timing.heartbeat / 2, Action::raise_generation(others[0], Duration::ZERO));
    }
    let alone = script.dice.between(timing.heartbeat, timing.down_after);
    apart(script, &[first], alone);
    let mut turns = script.dice.shuffled(others).repeat(script.dice.number(1..=2) as usize);
    let last = turns.split_off(if script.dice.percent(25) { 0 } else { turns.len() - 1 });
    for seed in turns {
        script.add(Action::restart(seed));
        for side in [&[first, seed][..], &[first]] {
            let lasting = script.dice.between(timing.heartbeat / 2, timing.heartbeat * 3 / 2);
            apart(script, side, lasting.max(MILLISECOND));
        }
    }
    let side: BTreeSet<Node> = last.into_iter().collect();
    side.iter().for_each(|&seed| script.add(Action::restart(seed)));
    let lasting = script.dice.length() + timing.down_after;
    apart(script, &Vec::from_iter(side.into_iter().chain([first])), lasting);
}

/// A long split, in which joiners that only one side may have promoted tip the balance.
pub(super) fn split_mid_join(script: &mut Script) {
    let running = script.budget.running();
    let Some((&first, others)) = running.split_first() else { return };
    let mut side = vec![first];
    side.extend(script.dice.shuffled(others));
    side.truncate((others.len() / 2).max(1));
    for _ in 0..running.len().saturating_sub(side.len() * 2) {
        side.extend(arrivals::join_beside(script, first));
    }
    let timing = script.dice.timing;
    let wait = script.dice.up_to(timing.unreachable_after * 2);
    let lasting = script.window().map(|lasting| lasting + timing.leave_deadline);
    if let Some(action) = partitions::split(script, side, lasting) {
        script.after(wait, action);
    }
}
