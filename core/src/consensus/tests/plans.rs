//! Members that declare different work, and what becomes of the items as their positions change.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::subsequence;

use super::cluster::{Frame, id};
use super::world::{World, millis, secs};
use crate::consensus::Config;
use crate::consensus::frames::{AgreedView, Body, Grant, Seat};
use crate::{Command, Effect, Item, ItemState, Profile, Ratio, StopReason, WorkPlan};

/// A name of one letter is a singleton's, and a longer one has a shard for each letter.
fn plan(names: &[&str]) -> WorkPlan {
    let add = |plan: WorkPlan, name: &&str| match name.len() {
        1 => plan.with_singleton(*name, None).unwrap(),
        shards => plan.with_shards(*name, shards as u32, None).unwrap(),
    };
    names.iter().fold(WorkPlan::default(), add)
}

fn any_plan() -> impl Strategy<Value = WorkPlan> {
    subsequence(vec!["a", "b", "c", "dd", "eee"], 0..=5).prop_shuffle().prop_map(|names| plan(&names))
}

proptest! {
    #[test]
    fn an_item_keeps_its_grant_under_any_numbering_and_a_new_one_waits(old in any_plan(), one in any_plan(), other in any_plan()) {
        let mut table = (*AgreedView::founded(id(0), Profile::default(), Seat::Member, old.clone(), 1).work).clone();
        table.grants = old.items().map(|item| Grant::unowned(item.0.into(), Ratio::ZERO)).collect();
        let kept: BTreeMap<_, _> = old.items().map(|item| (old.name(item), table.grant(item).unwrap())).collect();

        let new = table.with_plans(vec![(1, one.clone()), (2, other.clone())], 99);
        let mut declared = BTreeMap::new();
        for plan in [one, other] {
            for (item, position) in plan.items().zip(plan.positions_in(&new.items)) {
                prop_assert_eq!(new.items.name(position.unwrap()), plan.name(item));
                declared.insert(plan.name(item), new.grant(position.unwrap()).unwrap());
            }
        }
        prop_assert_eq!((declared.len(), new.items.len()), (new.grants.len(), new.grants.len()));
        for (name, grant) in declared {
            let fresh = Grant::unowned(99, Ratio::ONE);
            prop_assert_eq!(grant, kept.get(&name).copied().unwrap_or(&fresh));
        }
    }
}

#[test]
fn a_rollout_adds_and_retires_work_and_disturbs_nothing_else() {
    let mut world = World::new(Config::default(), 3, 2, &plan(&["a", "b"]));
    world.node(0).work = plan(&["a"]);
    world.node(2).work = plan(&["c", "b"]);
    world.settle(0..2);
    let running = world.nodes[1].running.clone();

    world.start(2);
    world.run(secs(7));
    assert_eq!((world.runner("c"), world.view(2).state(Item(0))), (None, ItemState::Waiting));
    world.run(secs(1));
    assert_eq!(["a", "b", "c"].map(|name| world.runner(name)), [Some(0), Some(1), Some(2)]);

    // The first plan goes, and every position changes.
    world.crash(0);
    world.run(secs(10));
    assert!(running.iter().all(|(item, fence)| world.nodes[1].running.get(item) == Some(fence)));
    assert_eq!(world.times(|effect| matches!(effect, Effect::Release(_) | Effect::Revoke(_))), []);
    assert_eq!(["a", "b", "c"].map(|name| world.runner(name)), [Some(1), Some(1), Some(2)]);

    world.command(2, Command::Leave);
    world.run(secs(1));
    assert_eq!(world.nodes[1].agreed().unwrap().work.items, plan(&["a", "b"]));
}

#[test]
fn an_item_that_is_retired_and_declared_again_waits_for_its_last_owner() {
    let mut world = World::new(Config::default(), 4, 2, &WorkPlan::default());
    (2..4).for_each(|at| world.node(at).work = plan(&["a"]));
    world.settle(0..3);
    world.isolate(&[2]);
    world.command(0, Command::Down(2));
    world.run(millis(500));
    assert!(world.nodes[0].agreed().unwrap().work.items.is_empty());
    world.start(3);
    world.run_until(secs(8), |world| world.runner("a") == Some(3));
}

#[test]
fn a_release_from_before_a_renumbering_frees_no_other_item() {
    let mut world = World::new(Config::default(), 4, 1, &WorkPlan::default());
    for (at, names) in [(1, &["a"][..]), (2, &["b", "c"]), (3, &["c"])] {
        world.node(at).work = plan(names);
    }
    for at in 0..4 {
        world.start(at);
        world.run(secs(2));
    }
    world.run(secs(10));
    // The items are a, b, c, and then b, c. Both b and c were granted to node 2 in one view.
    world.command(2, Command::Decline(Item(0)));
    let mut late = None;
    let mut holds_back = |frame: &Frame| {
        let is_release = frame.from == 2 && matches!(frame.message.body, Body::Released(_));
        late = late.take().or(is_release.then(|| frame.clone()));
        !is_release
    };
    world.run_with(millis(50), &mut holds_back);
    world.command(1, Command::Leave);
    world.run_with(millis(50), &mut holds_back);
    assert_eq!(world.nodes[0].agreed().unwrap().work.items, plan(&["b", "c"]));
    world.post(world.now, late.unwrap());
    world.run(secs(1));
    assert_eq!(world.view(3).owner(Item(0)).map(|owner| owner.id.address), Some(2));
}

#[test]
fn a_joiner_that_shards_a_name_otherwise_is_refused_and_both_sides_say_why() {
    let mut world = World::new(Config::default(), 2, 1, &plan(&["dd"]));
    world.node(1).work = WorkPlan::default().with_shards("dd", 3, None).unwrap();
    world.settle([0]);
    world.start(1);
    world.run(secs(1));
    let reason = r#"it declares "dd" as 3 shards, and the cluster as 2 shards"#.to_owned();
    let said: Vec<_> = world.log.iter().map(|(_, at, effect)| (*at, effect.clone())).collect();
    let turned_away = Effect::TurnedAway { joiner: world.id(1), reason: reason.clone() };
    assert_eq!(said, [(0, turned_away), (1, Effect::Stop(StopReason::Refused(reason)))]);
}
