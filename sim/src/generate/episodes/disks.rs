//! Disks that fail, and power cuts that catch a process before its sync. Only for a protocol that has a disk.

use super::{Episode, Script, Temper, clients};
use crate::generate::dice::{Dice, MILLISECOND};
use crate::scenario::{Act, Action, Cue, Disk, StepKind};

pub(super) const EPISODES: &[Episode] = &[
    (wipe, Temper::Rough, &[StepKind::Wipe], 4),
    (stall, Temper::Rough, &[StepKind::Stall], 4),
    (fill, Temper::Rough, &[StepKind::Fill], 4),
    (die_behind_a_stall, Temper::Rough, &[StepKind::Stall, StepKind::Restart], 4),
    (power_cut, Temper::Rough, &[StepKind::Restart], 8),
    (power_cut_at_a_takeover, Temper::Rough, &[StepKind::Crash, StepKind::Restart], 8),
];

/// From far quicker than a frame to far slower.
pub(in crate::generate) fn disk(dice: &mut Dice) -> Disk {
    let slowest = dice.timing.heartbeat * 2 / 5;
    let slowest = dice.one_of([MILLISECOND, *Disk::default().latency.end(), slowest / 4, slowest]).min(slowest);
    Disk { latency: MILLISECOND.min(slowest)..=slowest }
}

/// Mostly the machine comes back with its empty disk.
fn wipe(script: &mut Script) {
    let node = script.budget.victim(&mut script.dice);
    script.add(Action::Wipe { node });
    if script.dice.percent(85) {
        let wait = script.dice.gap();
        script.after(wait, Action::restart(node));
    }
}

fn stall(script: &mut Script) {
    let (node, lasting) = (script.budget.target(&mut script.dice), length(script));
    script.add(Action::Stall { node, lasting });
}

fn fill(script: &mut Script) {
    let (node, lasting) = (script.budget.target(&mut script.dice), length(script));
    script.add(Action::Fill { node, lasting });
}

fn length(script: &mut Script) -> std::time::Duration {
    if script.dice.percent(20) { script.spell() } else { script.dice.length() }
}

/// Whatever a process did during the stall is still unsynced when it dies.
fn die_behind_a_stall(script: &mut Script) {
    let count = script.dice.number(1..=3) as usize;
    let lasting = script.dice.length();
    for node in script.budget.victims(&mut script.dice, count) {
        script.add(Action::Stall { node, lasting });
        script.after(lasting.saturating_sub(MILLISECOND), Action::restart(node));
    }
    clients::just_before(script, lasting);
}

/// Every machine restarts at once. Where members survive that, it costs the cluster no majority.
fn power_cut(script: &mut Script) {
    let mut nodes = script.budget.running();
    if !script.capabilities.durable_members {
        nodes = script.budget.victims(&mut script.dice, nodes.len());
    }
    let wait = script.dice.timing.heartbeat;
    clients::just_before(script, wait);
    let dark = (script.allows(StepKind::Crash) && script.dice.percent(40)).then(|| script.dice.length());
    for node in nodes {
        if dark.is_some() {
            script.after(wait, Action::Crash { node });
        }
        let back = dark.map(|dark| script.dice.up_to(dark)).unwrap_or_default();
        script.after(wait + back, Action::restart(node));
    }
}

/// The leader dies, and everything restarts just as another takes over. The first missed all that, so what the others
/// promised their new leader is only as safe as their disks.
fn power_cut_at_a_takeover(script: &mut Script) {
    if !(script.capabilities.durable_members && script.capabilities.leader) {
        return;
    }
    let Some(leader) = script.budget.leader() else { return };
    script.add(Action::crash(leader));
    let after = script.dice.moment();
    for node in script.budget.running() {
        script.on(Cue::new(Act::leader_change()), after, Action::restart(node));
    }
}
