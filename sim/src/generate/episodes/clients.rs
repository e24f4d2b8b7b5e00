//! The protocol's own commands, as clients would give them. Only for a protocol that declares some.

use std::time::Duration;

use super::{Episode, Script, Temper};
use crate::Node;
use crate::generate::dice::MILLISECOND;
use crate::scenario::{Action, StepKind};

pub(super) const EPISODES: &[Episode] = &[(burst, Temper::Calm, &[StepKind::Command], 6)];

/// Any of them, for the leader or any node.
fn command(script: &mut Script) -> Option<Action> {
    let commands: Vec<_> = script.capabilities.commands.iter().collect();
    let command = (!commands.is_empty()).then(|| script.dice.pick(&commands))??;
    let data = script.dice.pick(&Vec::from_iter(&command.samples)).cloned().unwrap_or_default();
    let is_for_leader = script.capabilities.leader && script.dice.percent(50);
    let node = if is_for_leader { Node::LEADER } else { script.budget.anyone(&mut script.dice) };
    Some(Action::Command { node, name: command.name.clone(), data })
}

fn burst(script: &mut Script) {
    for _ in 0..script.dice.number(1..=4) {
        let Some(command) = command(script) else { return };
        let wait = script.dice.moment();
        script.after(wait, command);
    }
}

/// Commands that are still under way when a fault strikes, `wait` into the episode.
pub(super) fn just_before(script: &mut Script, wait: Duration) {
    let Some(command) = command(script) else { return };
    let slowest = *script.stage.network.latency.end() + *script.stage.disk.latency.end();
    let lead = script.dice.up_to(slowest * 4).min(wait);
    script.keep_up(wait - lead, (lead / 4).max(MILLISECOND), lead, command);
}

/// Clients go on asking through the faults, and for a while after them.
pub(super) fn keep_asking(script: &mut Script) {
    const MOST_EACH: u32 = 60;
    if script.capabilities.commands.is_empty() {
        return;
    }
    let spell = script.last_end() + script.dice.timing.down_after;
    script.now = Duration::ZERO;
    for _ in 0..script.dice.number(1..=3) {
        let Some(command) = command(script) else { return };
        let every = (spell / MOST_EACH).max(script.dice.near(script.dice.timing.heartbeat));
        let (every, wait) = (script.dice.between(every, every * 2), script.dice.up_to(every));
        script.keep_up(wait, every, spell, command);
    }
}
