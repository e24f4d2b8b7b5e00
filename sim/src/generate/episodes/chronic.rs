//! Members that half work, for much longer than a design may take to get over it.

use std::time::Duration;

use quorate_core::FrameKind;

use super::{Script, partitions};
use crate::generate::dice::MILLISECOND;
use crate::scenario::{Action, Frames, StepKind};

/// Each process lives for a while, and the next starts at once or after a back-off.
pub(super) fn crash_loop(script: &mut Script) {
    let (node, spell, timing) = (script.budget.prominent_victim(&mut script.dice), script.spell(), script.dice.timing);
    let longest = script.dice.one_of([timing.unreachable_after, timing.down_after * 2, timing.down_after * 5]);
    let life = script.dice.between(timing.heartbeat, longest);
    let mut back_off = Duration::ZERO;
    if script.allows(StepKind::Crash) && script.dice.percent(50) {
        back_off = script.dice.between(MILLISECOND, timing.down_after * 2);
        script.keep_up(Duration::ZERO, life + back_off, spell, Action::Crash { node });
    }
    script.keep_up(back_off, life + back_off, spell, Action::restart(node));
}

/// Pause after pause, as under memory pressure. Some such members cannot hear either.
pub(super) fn stutter(script: &mut Script) {
    let (node, spell, timing) = (script.budget.prominent_victim(&mut script.dice), script.spell(), script.dice.timing);
    let longest = script.dice.one_of([timing.heartbeat * 2, timing.unreachable_after, timing.down_after]);
    let lasting = script.dice.between(timing.heartbeat / 2, longest).max(MILLISECOND);
    let awake = script.dice.between(timing.heartbeat / 2, timing.down_after);
    script.keep_up(Duration::ZERO, lasting + awake, spell, Action::Pause { node, lasting });
    if let Some(deaf) = partitions::cut_off(script, vec![node], false, Some(spell)).filter(|_| script.dice.percent(25))
    {
        script.add(deaf);
    }
}

pub(super) fn slow_member(script: &mut Script) {
    let (timing, lasting) = (script.dice.timing, Some(script.spell()));
    let longest = script.dice.one_of([timing.unreachable_after, timing.down_after]);
    let by = script.dice.between(timing.heartbeat / 2, longest);
    for frames in traffic_of_a_victim(script) {
        script.add(Action::Delay { frames, by, lasting });
    }
}

pub(super) fn lossy_member(script: &mut Script) {
    let (rate, lasting) = (Some(script.dice.ratio(10..=80)), Some(script.spell()));
    for frames in traffic_of_a_victim(script) {
        script.add(Action::Drop { frames, count: None, rate, lasting });
    }
}

/// A member's frames of one kind, or all of them, are lost again and again, for about as long as it takes to be missed.
pub(super) fn flicker(script: &mut Script) {
    let (spell, timing) = (script.spell(), script.dice.timing);
    let kind =
        script.dice.one_of([None, Some(FrameKind::Heartbeat), Some(FrameKind::Heartbeat), Some(FrameKind::Gossip)]);
    let lasting = script.dice.between(timing.unreachable_after / 2, timing.down_after);
    let every = lasting + script.dice.between(timing.heartbeat, timing.down_after * 2);
    for frames in traffic_of_a_victim(script) {
        script.keep_up(Duration::ZERO, every, spell, Action::drop_all(Frames { kind, ..frames }).ending_after(lasting));
    }
}

/// What one member sends, what it receives, or both.
fn traffic_of_a_victim(script: &mut Script) -> Vec<Frames> {
    let node = script.budget.prominent_victim(&mut script.dice);
    let (sent, received) = (Frames::all().sent_by([node]), Frames::all().sent_to([node]));
    match script.dice.number(0..=3) {
        0 => vec![sent],
        1 => vec![received],
        _ => vec![sent, received],
    }
}
