//! Graceful leaves. In a calm world these keep the premises of `clean-leave` and `handoff-first`.

use quorate_core::{FrameKind, Status};

use super::{Script, Temper, arrivals};
use crate::Node;
use crate::generate::dice::MILLISECOND;
use crate::scenario::{Action, Frames, Launch, StepKind};

pub(super) fn leave(script: &mut Script) {
    let node = script.budget.target(&mut script.dice);
    if node.is_machine() && script.dice.percent(10) {
        let every = script.dice.gap().max(MILLISECOND);
        script.repeat(every, 2, Action::Leave { node });
    } else {
        script.add(Action::Leave { node });
    }
}

/// Some of the frames that announce or acknowledge a leave are lost.
pub(super) fn unheard_leave(script: &mut Script) {
    let node = script.budget.victim(&mut script.dice);
    let peer = script.dice.pick(&script.budget.all_but(&[node])).filter(|_| script.dice.percent(40));
    let peers: Vec<Node> = peer.into_iter().collect();
    let frames = if script.dice.percent(65) {
        Frames::of(FrameKind::Leave).sent_by([node]).sent_to(peers)
    } else {
        Frames::of(FrameKind::LeaveAck).sent_by(peers).sent_to([node])
    };
    let (count, rate) = match script.dice.number(0..=4) {
        0 if script.temper > Temper::Calm => (None, None),
        0..=2 => (Some(script.dice.number(1..=8)), None),
        _ => (None, Some(script.dice.ratio(10..=50))),
    };
    script.add(Action::Drop { frames, count, rate, lasting: None });
    script.add(Action::Leave { node });
}

/// A node leaves before it has finished joining, or just after.
pub(super) fn joiner_leaves(script: &mut Script) {
    let Some(node) = arrivals::join_anywhere(script).filter(|&node| script.budget.harm(node)) else { return };
    let (status, after) = (script.dice.one_of([Status::Joining, Status::Up]), script.dice.moment());
    script.when(node, status, after, Action::Leave { node });
}

/// A node leaves and comes back. In a calm world it waits out its deadline first.
pub(super) fn redeploy(script: &mut Script) {
    let node = script.budget.victim(&mut script.dice);
    script.add(Action::Leave { node });
    let restart = Action::Restart(Launch::new(node));
    if script.temper == Temper::Calm {
        let wait = script.dice.timing.leave_deadline + MILLISECOND + script.dice.gap();
        script.after(wait, restart);
        // It is not there for the episodes in between.
        script.budget.stopped.insert(node);
    } else {
        let after = script.dice.moment();
        script.when(node, Status::Removed, after, restart);
    }
}

/// A member leaves while a dead one is still listed, so that the rest may need the leaver's vote.
pub(super) fn leave_after_a_crash(script: &mut Script) {
    let dead = script.budget.prominent_victim(&mut script.dice);
    script.add(Action::crash(dead));
    let (leaver, wait) = (script.budget.bystander(&mut script.dice), script.dice.gap());
    script.after(wait, Action::leave(leaver));
}

/// A member dies during a deploy, in which no leader stays for as long as an eviction takes.
pub(super) fn leaders_leave_after_a_crash(script: &mut Script) {
    let (dead, timing) = (script.budget.victim(&mut script.dice), script.dice.timing);
    script.add(Action::crash(dead));
    let every = script.dice.between(timing.down_after / 2, timing.down_after).max(MILLISECOND);
    script.now += every;
    let times = (0..4).take_while(|_| script.budget.spend(1)).count() as u32;
    if times > 1 {
        script.repeat(every, times, Action::leave(Node::LEADER));
    }
}

/// Long after the faults have ended, a node joins and another leaves. What the faults left behind must not matter.
pub(super) fn aftermath(script: &mut Script) {
    super::partitions::heal(script);
    script.now = script.last_end() + crate::generate::quiet_spell(script.capabilities) + script.dice.length();
    let seed = script.budget.bystander(&mut script.dice);
    if script.allows(StepKind::Join) && script.dice.percent(50) {
        arrivals::join_beside(script, seed);
    }
    let (node, wait) = (script.dice.one_of([Node::LEADER, seed]), script.dice.gap());
    script.after(wait, Action::Leave { node });
}

/// Many leave at once, and sometimes all.
pub(super) fn exodus(script: &mut Script) {
    let running = script.budget.running().len() as u32;
    let count = if script.dice.percent(35) { running } else { script.dice.number(2..=running) };
    let spread = script.dice.moment();
    for node in script.budget.victims(&mut script.dice, count as usize) {
        let wait = script.dice.up_to(spread);
        script.after(wait, Action::Leave { node });
    }
}
