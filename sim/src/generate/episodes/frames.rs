//! Frames that are lost or late.

use quorate_core::FrameKind;

use super::{Script, Temper, partitions};
use crate::Node;
use crate::scenario::{Action, Frames, StepKind};

/// Frames to or from one node, or in a hostile world anyone's.
fn some_frames(script: &mut Script) -> Frames {
    let kind = script.dice.pick(FrameKind::ALL).filter(|_| script.dice.percent(50));
    if script.temper == Temper::Hostile && script.dice.percent(50) {
        return Frames { kind, ..Frames::default() };
    }
    let node = vec![script.budget.target(&mut script.dice)];
    let (from, to) = if script.dice.percent(50) { (node, Vec::new()) } else { (Vec::new(), node) };
    Frames { kind, from, to, ..Frames::all() }
}

pub(super) fn lose(script: &mut Script) {
    let (frames, lasting) = (some_frames(script), script.window());
    let (count, rate) = match script.dice.number(0..=3) {
        0 => (None, None),
        1 => (Some(script.dice.number(1..=10)), None),
        _ => (None, Some(script.dice.ratio(10..=90))),
    };
    // Partial loss that never ends would leave the end checks unjudged.
    let must_end = rate.is_some() && script.temper < Temper::Hostile;
    let lasting = lasting.or_else(|| must_end.then(|| script.dice.length()));
    script.add(Action::Drop { frames, count, rate, lasting });
}

/// Frames arrive after the world has moved on.
pub(super) fn hold_back(script: &mut Script) {
    let (frames, by, lasting) = (some_frames(script), script.dice.length(), script.dice.length());
    script.add(Action::Delay { frames, by, lasting: Some(lasting) });
}

/// A node is cut off while answers to it are still on their way, so it hears old news as if it were fresh.
pub(super) fn late_then_lost(script: &mut Script) {
    let node = script.budget.victim(&mut script.dice);
    let timing = script.dice.timing;
    let (by, lasting) = (script.dice.between(timing.heartbeat, timing.down_after * 2), script.dice.gap());
    let lasting = lasting + timing.heartbeat;
    script.add(Action::Delay { frames: Frames::all().sent_to([node]), by, lasting: Some(lasting) });
    let window = script.window().map(|window| window + timing.down_after);
    for outward in [true, false] {
        if let Some(action) = partitions::cut_off(script, vec![node], outward, window) {
            script.after(lasting, action);
        }
    }
}

/// Requests to the lease store, or its answers, are lost or late.
pub(super) fn lease_outage(script: &mut Script) {
    if !script.capabilities.lease_store {
        return;
    }
    let count = script.dice.one_of([1, 1, usize::MAX]);
    let nodes = script.budget.victims(&mut script.dice, count);
    let (from, to) = if script.dice.percent(50) { (nodes, vec![Node::LEASE]) } else { (vec![Node::LEASE], nodes) };
    let (by, lasting) = (script.dice.length(), Some(script.dice.length()));
    if script.allows(StepKind::Delay) && script.dice.percent(40) {
        script.add(Action::Delay { frames: Frames::all().sent_by(from).sent_to(to), by, lasting });
    } else {
        script.add(Action::Cut { from, to, lasting });
    }
}
