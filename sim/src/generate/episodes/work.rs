//! Work that goes wrong, and releases that change it. Each comes to nothing where the design does not offer it.

use std::time::Duration;

use quorate_core::{FrameKind, Item};

use super::{Script, arrivals, deploys, partitions};
use crate::Node;
use crate::scenario::{Action, Declared, Frames, Launch, OwnWork, Step, StepKind, WorkFault};

pub(super) fn fail(script: &mut Script) {
    let Some(fault) = some_work(script).filter(|_| script.capabilities.work_failures) else { return };
    let timing = script.dice.timing;
    let longest = script.dice.one_of([Duration::ZERO, timing.heartbeat, timing.down_after, timing.down_after * 4]);
    let runs_for = script.dice.up_to(longest);
    script.add(Action::Fail { fault, runs_for });
}

pub(super) fn decline(script: &mut Script) {
    if let Some(fault) = some_work(script).filter(|_| script.capabilities.work_failures) {
        script.add(Action::Decline(fault));
    }
}

/// Releases hang, and often something asks for one.
pub(super) fn hang(script: &mut Script) {
    let Some(fault) = some_work(script) else { return };
    script.add(Action::Hang(fault));
    if script.allows(StepKind::Join) && script.dice.percent(60) {
        arrivals::join_anywhere(script);
    }
}

fn some_work(script: &mut Script) -> Option<WorkFault> {
    let work = Some(script.stage.usual_work()).filter(|work| script.capabilities.work && work.items() > 0)?;
    let node = match script.dice.number(0..=9) {
        0 => None,
        // The oldest member has the singletons at first.
        1..=4 => Some(script.budget.members[0]),
        _ => Some(script.budget.anyone(&mut script.dice)),
    };
    let items = match script.dice.number(0..=3) {
        0 if work.shards > 0 => vec!["shard".to_owned()],
        1 | 2 => vec![work.plan(None).name(Item(script.dice.number(0..=work.items() - 1)))],
        _ => Vec::new(),
    };
    let lasting = (!script.dice.percent(25)).then(|| script.spell());
    Some(WorkFault { node, items, lasting })
}

/// Above the clock, a generation lasts only as long as a member remembers it. So the seeds often restart next.
pub(super) fn raise_generation(script: &mut Script) {
    if !script.capabilities.fences {
        return;
    }
    let node = script.budget.anyone(&mut script.dice);
    let by = script.dice.one_of([Duration::ZERO, Duration::from_hours(24)]);
    script.add(Action::raise_generation(node, by));
    if !by.is_zero() && script.dice.percent(50) {
        script.now += script.dice.length();
        deploys::seeds_restart(script);
    }
}

/// A rollout adds or retires a singleton or the shards. Later restarts roll it back, node by node.
pub(super) fn roll_out_new_work(script: &mut Script) {
    let (usual, mut work) = (script.stage.usual_work(), OwnWork::default());
    if !can_change_work(script) {
        return;
    }
    match script.dice.number(0..=3) {
        0 if usual.shards > 0 => work.shards = Some(0),
        0 | 1 if usual.shards == 0 => work.shards = Some(script.dice.number(1..=8)),
        1 | 2 if usual.singletons > 0 => work.singletons = Some(usual.singletons - 1),
        _ => work.singletons = Some(usual.singletons + 1),
    }
    let before = script.steps.len();
    let is_graceful = script.allows(StepKind::Leave) && script.dice.percent(60);
    if is_graceful {
        deploys::roll_with_leaves(script)
    } else {
        deploys::roll_with_kills(script)
    }
    for (_, step) in &mut script.steps[before..] {
        if let Action::Join(launch) | Action::Restart(launch) = &mut step.action {
            launch.work = work;
        }
    }
}

/// Starts a newcomer that declares `work`.
fn start_canary(script: &mut Script, work: OwnWork) -> Option<Node> {
    let seed = can_change_work(script).then(|| script.budget.bystander(&mut script.dice))?;
    let node = arrivals::join_beside(script, seed)?;
    if let Some((_, Step { action: Action::Join(launch), .. })) = script.steps.last_mut() {
        launch.work = work;
    }
    Some(node)
}

/// Newcomers try out new singletons and new shards, one of which they decline. The singletons are withdrawn while the
/// frames about work are slow, so what was said of one set of items is heard under another.
pub(super) fn withdraw_a_trial(script: &mut Script) {
    let (usual, timing) = (script.stage.usual_work(), script.dice.timing);
    if usual.shards > 0 || !script.capabilities.work_failures {
        return;
    }
    let singletons = Some(usual.singletons + script.dice.number(1..=3));
    let Some(withdrawn) = start_canary(script, OwnWork { singletons, ..OwnWork::default() }) else { return };
    let (shards, by) = (script.dice.number(2..=8), script.dice.between(timing.down_after, timing.down_after * 4));
    script.now += script.dice.gap();
    let with_shards = OwnWork { shards: Some(shards), ..OwnWork::default() };
    let Some(_) = start_canary(script, with_shards) else { return };
    let (lasting, item) = (by + timing.down_after * 2, Item(script.dice.number(0..=shards - 1)));
    let items = vec![Declared { singletons: 0, shards }.plan(None).name(item)];
    script.add(Action::Decline(WorkFault { node: None, items, lasting: Some(lasting) }));
    script.add(Action::delay(by, Frames::of(FrameKind::Work)).ending_after(lasting));
    script.now += script.dice.up_to(timing.down_after * 3);
    start_canary(script, with_shards);
    script.now += script.dice.up_to(by);
    script.add(Action::leave(withdrawn));
}

/// A newcomer is the only one to declare some work. It is cut off, and replaced about when it is given up on.
pub(super) fn replace_canary(script: &mut Script) {
    let (usual, timing) = (script.stage.usual_work(), script.dice.timing);
    let work = OwnWork { singletons: Some(usual.singletons + 1), ..OwnWork::default() };
    let Some(canary) = start_canary(script, work) else { return };
    script.now += script.dice.between(timing.heartbeat, timing.down_after * 4);
    let lasting = script.window().map(|lasting| lasting + timing.down_after);
    if let Some(action) = partitions::split(script, vec![canary], lasting).filter(|_| script.budget.harm(canary)) {
        script.add(action);
        script.now += script.dice.near(timing.down_after);
        start_canary(script, work);
    }
}

/// One node comes back with another number of shards, which no cluster can take.
pub(super) fn miscount_shards(script: &mut Script) {
    let shards = script.stage.work.shards;
    if can_change_work(script) && shards > 0 {
        let node = script.budget.victim(&mut script.dice);
        let work = OwnWork { shards: Some(shards * 2), ..OwnWork::default() };
        script.add(Action::Restart(Launch { work, ..Launch::new(node) }));
        script.budget.stopped.insert(node);
    }
}

/// Not in a `chaos` block: the items of a run are those that its file declares.
fn can_change_work(script: &Script) -> bool {
    script.capabilities.mixed_work && script.bounds.is_none()
}
