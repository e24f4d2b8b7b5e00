//! Processes that die or freeze, and what operators do about it.

use super::Script;
use crate::Node;
use crate::scenario::{Action, Launch};

pub(super) fn crash(script: &mut Script) {
    let node = script.budget.target(&mut script.dice);
    script.add(Action::Crash { node });
    if node.is_machine() && script.dice.percent(40) {
        let (wait, launch) = (script.dice.length(), relaunch(script, node));
        script.after(wait, Action::Restart(launch));
    }
}

/// One restart, or a few in quick succession.
pub(super) fn restart(script: &mut Script) {
    let node = script.budget.target(&mut script.dice);
    let action = Action::Restart(relaunch(script, node));
    if node.is_machine() && script.dice.percent(20) {
        let (every, times) = (script.dice.near(script.dice.timing.heartbeat), script.dice.number(2..=4));
        script.repeat(every, times, action);
    } else {
        script.add(action);
    }
}

fn relaunch(script: &mut Script, node: Node) -> Launch {
    let mut launch = Launch::new(node);
    if !script.is_deployed() && script.dice.percent(20) {
        launch.seeds = Some(vec![script.budget.bystander(&mut script.dice)]).filter(|seeds| seeds[0] != node);
    }
    launch
}

pub(super) fn pause(script: &mut Script) {
    let (node, lasting) = (script.budget.target(&mut script.dice), script.dice.length());
    if node.is_machine() && script.dice.percent(15) {
        let lasting = script.dice.near(script.dice.timing.unreachable_after);
        let (every, times) = (lasting + script.dice.near(script.dice.timing.heartbeat), script.dice.number(2..=4));
        script.repeat(every, times, Action::Pause { node, lasting });
    } else {
        script.add(Action::Pause { node, lasting });
    }
}

pub(super) fn down(script: &mut Script) {
    let node = script.budget.target(&mut script.dice);
    let by = script.budget.anyone(&mut script.dice);
    script.add(Action::Down { node, by });
}

/// Half or more of the members die, and an operator recovers one of the rest.
pub(super) fn lose_majority(script: &mut Script) {
    let running = script.dice.shuffled(&script.budget.running());
    let most = (running.len() / 2).max(1);
    let some = script.dice.number(1..=most as u32) as usize;
    let survivors = script.dice.one_of([1, some, most, most.min(2)]);
    let Some(&survivor) = running.first() else { return };
    for &node in running.iter().skip(survivors) {
        script.add(Action::Crash { node });
    }
    // A quick operator recovers while the survivors' leases still run.
    let quick = script.dice.near(script.dice.timing.unreachable_after + script.dice.timing.heartbeat);
    let wait = if script.dice.percent(50) { script.dice.length() } else { quick };
    script.after(wait, Action::Recover { node: survivor });
    script.now += wait;
}

/// An operator recovers whether or not the quorum is lost.
pub(super) fn recover(script: &mut Script) {
    let node = script.budget.anyone(&mut script.dice);
    script.add(Action::Recover { node });
}
