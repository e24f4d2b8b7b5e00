//! Less noise and work, and plainer steps. Every edit leads away from the last, so none can be undone by another.

use std::time::Duration;

use quorate_core::{Ratio, Status};

use super::cues;
use super::search::Search;
use crate::scenario::{Action, Disk, Launch, Network, OwnWork, Step, Trigger, Work};
use crate::{Fact, Node, Scenario, Time};

const WORLD_EDITS: &[fn(&mut Scenario)] = &[
    |scenario| scenario.network = scenario.network.plain(),
    |scenario| scenario.network.loss = Ratio::ZERO,
    |scenario| scenario.network.duplicate = Ratio::ZERO,
    |scenario| scenario.network.latency = Network::default().latency,
    |scenario| scenario.network.bandwidth = None,
    |scenario| scenario.network.frame_cost = Duration::ZERO,
    |scenario| scenario.disk = Disk::default(),
    |scenario| scenario.supervise = None,
    |scenario| scenario.rejoin = false,
    |scenario| scenario.seeds.clear(),
    |scenario| scenario.seeds.truncate(1),
    |scenario| _ = scenario.seeds.pop(),
    |scenario| _ = scenario.seeds.drain(..scenario.seeds.len().min(1)),
    |scenario| scenario.work = Work::default(),
    |scenario| scenario.work.role = None,
    |scenario| scenario.roles.clear(),
    |scenario| scenario.work.shards = 0,
    |scenario| scenario.work.singletons = 0,
    |scenario| scenario.work.singletons = scenario.work.singletons.min(1),
    |scenario| scenario.work.shards = scenario.work.shards.min(1),
    |scenario| scenario.work.shards = scenario.work.shards.div_ceil(2),
    |scenario| scenario.work.handoff = Duration::ZERO,
];

const STEP_EDITS: &[fn(&mut Step)] = &[
    |step| step.repeat = None,
    |step| step.repeat.iter_mut().for_each(|repeat| repeat.times = repeat.times.div_ceil(2).max(repeat.times.min(2))),
    |step| {
        if let Action::Restart(launch) = &step.action {
            step.action = Action::Crash { node: launch.node };
        }
    },
    |step| {
        if let Action::Wipe { node } = step.action {
            step.action = Action::Crash { node };
        }
    },
    // Where nothing ran before.
    |step| {
        if let Action::Restart(launch) = &step.action {
            step.action = Action::Join(launch.clone());
        }
    },
    |step| edit_launch(step, |launch| *launch = Launch::new(launch.node)),
    |step| edit_launch(step, |launch| launch.founding = None),
    |step| edit_launch(step, |launch| launch.roles = None),
    |step| edit_launch(step, |launch| launch.settings.clear()),
    |step| edit_launch(step, |launch| launch.work = OwnWork::default()),
    |step| step.action.work_fault_mut().into_iter().for_each(|fault| fault.items.clear()),
    |step| step.action.work_fault_mut().into_iter().for_each(|fault| fault.lasting = None),
    |step| {
        if let Action::Drop { rate, .. } = &mut step.action {
            *rate = None;
        }
    },
    |step| {
        if let Action::Drop { count: Some(count), .. } = &mut step.action {
            *count = count.div_ceil(2);
        }
    },
    |step| {
        if let Action::Partition { groups, .. } = &mut step.action
            && let [.., _, into, last] = &mut groups[..]
        {
            into.append(last);
            into.sort();
            groups.pop();
        }
    },
    |step| {
        if let Action::Partition { lasting, .. }
        | Action::Cut { lasting, .. }
        | Action::Drop { lasting, .. }
        | Action::Delay { lasting, .. } = &mut step.action
        {
            *lasting = None;
        }
    },
];

fn edit_launch(step: &mut Step, change: fn(&mut Launch)) {
    if let Action::Join(launch) | Action::Restart(launch) = &mut step.action {
        change(launch);
    }
}

pub(super) fn simplify(search: &mut Search) {
    let drawn = search.drawn_settings();
    search.attempt(|scenario| scenario.settings.retain(|name, _| !drawn.contains(name)));
    for name in drawn {
        search.attempt(|scenario| _ = scenario.settings.remove(&name));
    }
    for change in WORLD_EDITS {
        while cues::attempt(search, change) {}
    }
    for index in 0..search.scenario().steps.len() {
        for change in STEP_EDITS {
            while search.attempt(|scenario| scenario.steps.get_mut(index).into_iter().for_each(change)) {}
        }
        super::commands::simplify(search, index);
        name_the_node(search, index);
        cues::bring_forward(search, index);
        fix_the_time(search, index);
    }
}

/// Replaces `leader` and `actor`. Leadership starts with the first node and passes on in order, so the first few are
/// worth a guess.
fn name_the_node(search: &mut Search, index: usize) {
    let guesses = search.scenario().initial_nodes().take(3);
    for (guess, alias) in guesses.flat_map(|guess| [(guess, Node::LEADER), (guess, Node::ACTOR)]) {
        search.attempt(|scenario| {
            let Some(step) = scenario.steps.get_mut(index) else { return };
            step.action.resolve(alias, guess);
            if let Action::Cut { from, to, .. } = &mut step.action {
                match (&from[..], &to[..]) {
                    (&[only], _) => to.retain(|node| *node != only),
                    (_, &[only]) => from.retain(|node| *node != only),
                    _ => {}
                }
            }
        });
    }
}

/// Replaces a `when` with the time at which it came.
fn fix_the_time(search: &mut Search, index: usize) {
    let Some(step) = search.scenario().steps.get(index).filter(|step| !step.action.nodes().contains(&Node::ACTOR))
    else {
        return;
    };
    let trigger = step.trigger;
    let came = match trigger {
        Trigger::At(_) => None,
        Trigger::When { node, is, .. } => first_report(search, node, is),
        Trigger::On { cue, .. } => cues::time_of(search, cue),
    };
    if let Some(came) = came {
        let at = Duration::from_millis(came.since(Time::ZERO).as_micros().div_ceil(1000) as u64) + trigger.wait();
        search.attempt(|scenario| scenario.steps[index].trigger = Trigger::At(at));
    }
}

fn first_report(search: &mut Search, node: Node, is: Status) -> Option<Time> {
    let reports =
        |fact: &Fact| matches!(*fact, Fact::Member { member, status, .. } if member.address == node && status == is);
    search.observations().into_iter().find(|seen| reports(&seen.fact) && seen.at >= Time::ZERO).map(|seen| seen.at)
}
