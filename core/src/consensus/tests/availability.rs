//! Work keeps running when members, leaders or applications half work. All settings are the defaults.

use std::time::Duration;

use super::cluster::Report;
use super::world::{Trouble, World, millis, secs};
use crate::consensus::frames::Body;
use crate::consensus::{Config, marks};
use crate::{Command, Effect, Item, ItemState, Ratio, Rng, WorkPlan};

fn shards(count: u32) -> WorkPlan {
    WorkPlan::numbered(0, count, None).unwrap()
}

fn singleton() -> WorkPlan {
    WorkPlan::numbered(1, 0, None).unwrap()
}

fn is_acquire(effect: &Report) -> bool {
    matches!(effect, Effect::Acquire { .. })
}

fn leader(world: &World, at: u8) -> Option<u8> {
    world.view(at).leader().map(|leader| leader.id.address)
}

/// In whole seconds.
#[track_caller]
fn time_to_get_work(world: &mut World, at: u8) -> u64 {
    world.run_until(secs(100), |world| world.loads()[usize::from(at)] > 0).as_secs()
}

#[test]
fn failover_takes_about_one_wait_whoever_crashes_and_interrupts_nobody_else() {
    let settled = World::settled(3, 3, &shards(3));
    for victim in 0..3 {
        let mut world = settled.clone();
        world.crash(victim);
        world.run_until(millis(7500), |world| world.loads().iter().sum::<usize>() == 3);
        assert_eq!(world.times(|effect| matches!(effect, Effect::Revoke(_) | Effect::Release(_))), []);
    }
}

#[test]
fn a_further_move_neither_ends_the_wait_nor_starts_it_again() {
    let mut world = World::settled(5, 5, &singleton());
    let cut_at = world.now;
    world.isolate(&[0]);
    world.run(secs(6));
    world.command(1, Command::Leave);
    world.run(secs(3));
    let [(started_at, 2)] = world.times(is_acquire)[..] else { panic!("{:?}", world.log) };
    assert!((millis(6800)..millis(7500)).contains(&started_at.since(cut_at)));
}

#[test]
fn a_handover_neither_ends_the_wait_nor_starts_it_again() {
    let mut world = World::settled(5, 5, &shards(5));
    let (cut_at, item) = (world.now, *world.nodes[4].running.keys().next().unwrap());
    world.isolate(&[4]);
    world.run(secs(3));
    world.command(0, Command::Leave);
    world.run(secs(6));
    let started_at = world.times(|effect| matches!(effect, Effect::Acquire { item: it, .. } if *it == item))[0].0;
    assert!((millis(6800)..millis(7500)).contains(&started_at.since(cut_at)));
}

#[test]
fn a_newcomer_gets_its_share_after_its_probation() {
    let mut world = World::new(Config::default(), 3, 1, &shards(6));
    world.settle(0..2);
    world.start(2);
    world.run(secs(1));
    assert!(world.view(0).is_on_probation(world.id(2)));
    assert!((9..=11).contains(&time_to_get_work(&mut world, 2)));
    world.run(secs(1));
    assert_eq!((world.loads(), world.times(is_acquire).len()), (vec![2, 2, 2], 2));
}

#[test]
fn what_a_leaver_hands_over_goes_straight_to_its_replacement() {
    let mut world = World::new(Config::default(), 4, 1, &shards(6));
    world.settle(0..3);
    world.start(3);
    world.run(secs(2));
    world.command(2, Command::Leave);
    world.run(secs(15));
    assert_eq!((world.loads(), world.times(is_acquire).len()), (vec![2, 2, 0, 2], 2));
}

#[test]
fn each_failure_with_work_makes_the_probation_longer_until_it_is_pardoned() {
    let mut world = World::settled(3, 1, &shards(3));
    let strikes = |world: &World| world.entry(0, 2).unwrap().strikes;
    world.start(2);
    assert!((20..=22).contains(&time_to_get_work(&mut world, 2)));
    world.run(secs(290));
    assert_eq!(strikes(&world), 1);
    world.run(secs(15));
    assert_eq!(strikes(&world), 0);

    world.start(2);
    time_to_get_work(&mut world, 2);
    // This time it is evicted first, so its strikes come from the tombstone.
    world.crash(2);
    world.run(secs(10));
    world.start(2);
    assert!((80..=82).contains(&time_to_get_work(&mut world, 2)));
}

#[test]
fn a_crash_loop_interrupts_work_once_and_earns_one_strike() {
    let mut world = World::settled(3, 1, &shards(3));
    for _ in 0..6 {
        world.start(2);
        world.run(secs(6));
    }
    assert_eq!((world.loads(), world.times(is_acquire).len()), (vec![2, 1, 0], 1));
    assert_eq!(world.entry(0, 2).unwrap().strikes, 1);
}

#[test]
fn a_member_that_is_too_far_away_for_a_lease_loses_its_work() {
    let mut world = World::settled(3, 3, &shards(3));
    for lag in 1..=6 {
        world.node(2).lag = millis(500) * lag;
        world.run(secs(1));
    }
    world.run_until(secs(20), |world| world.loads()[..2].iter().sum::<usize>() == 3);
    world.log.clear();
    world.run(secs(60));
    assert_eq!(world.times(is_acquire), []);
}

#[test]
fn an_item_that_keeps_failing_moves_after_three_attempts() {
    let mut world = World::settled(3, 3, &singleton());
    world.node(0).trouble = Some(Trouble::Fails(Item(0)));
    let began = world.now;
    world.command(0, Command::Failed(Item(0)));
    assert_eq!(world.view(0).state(Item(0)), ItemState::Failing);
    world.run(secs(10));
    let starts: Vec<_> = world.times(is_acquire).iter().map(|&(when, at)| (when.since(began).as_secs(), at)).collect();
    assert_eq!(starts, [(1, 0), (2, 0), (2, 1)]);
    assert!(world.view(1).is_on_probation(world.id(0)));
}

#[test]
fn an_item_that_all_decline_goes_round_slowly_and_holds_nothing_else_up() {
    let mut world = World::new(Config::default(), 3, 1, &WorkPlan::numbered(1, 6, None).unwrap());
    world.settle(0..2);
    (0..3).for_each(|at| world.node(at).trouble = Some(Trouble::Declines(Item(0))));
    world.command(0, Command::Decline(Item(0)));
    world.start(2);
    world.run(secs(60));
    let attempts = world.times(|effect| matches!(effect, Effect::Acquire { item: Item(0), .. }));
    assert!((6..=40).contains(&attempts.len()), "{attempts:?}");
    assert_eq!((world.loads(), world.view(1).state(Item(0))), (vec![2, 2, 2], ItemState::Failing));
}

#[test]
fn a_release_that_hangs_is_revoked_at_its_deadline() {
    let mut world = World::new(Config::default(), 2, 1, &shards(2));
    world.settle([0]);
    world.node(0).trouble = Some(Trouble::NeverReleases);
    world.start(1);
    time_to_get_work(&mut world, 1);
    let asked_at = world.times(|effect| matches!(effect, Effect::Release(_)))[0].0;
    let deadline = asked_at + Config::default().timing.release_deadline();
    assert_eq!(world.times(|effect| matches!(effect, Effect::Revoke(_))), [(deadline, 0)]);
}

/// Node `at` is paused for 0.6 s in every 2 s, until `is_done`.
#[track_caller]
fn stutter(world: &mut World, at: u8, limit: Duration, is_done: impl Fn(&World) -> bool) {
    let deadline = world.now + limit;
    while !is_done(world) {
        assert!(world.now < deadline, "{:?}", world.log);
        world.pause(at, millis(600));
        world.run(secs(2));
    }
}

#[test]
fn a_leader_that_stutters_still_evicts_a_dead_member() {
    let mut world = World::settled(3, 3, &singleton());
    world.crash(2);
    stutter(&mut world, 0, secs(10), |world| world.entry(1, 2).is_none());
}

#[test]
fn a_deaf_leader_that_stutters_is_still_replaced() {
    let mut world = World::settled(3, 3, &singleton());
    world.cut = [(1, 0), (2, 0)].into();
    stutter(&mut world, 0, secs(6), |world| leader(world, 2) == Some(1));
}

#[test]
fn a_voter_that_stutters_still_misses_a_dead_leader() {
    let mut world = World::settled(3, 3, &singleton());
    world.crash(0);
    stutter(&mut world, 2, secs(6), |world| world.has_marked(marks::TAKEOVER));
}

#[test]
fn a_leader_that_hands_over_passes_on_what_it_has_against_a_member() {
    let mut world = World::settled(5, 5, &singleton());
    world.crash(4);
    world.run(secs(3));
    world.command(0, Command::Leave);
    world.run_until(secs(3), |world| world.entry(1, 4).is_none());
    assert_eq!(leader(&world, 2), Some(1));
}

#[test]
fn a_takeover_keeps_what_the_old_leader_had_against_a_member() {
    let mut world = World::settled(5, 5, &singleton());
    world.crash(4);
    world.run(secs(4));
    world.crash(0);
    world.run_until(millis(3900), |world| world.entry(1, 4).is_none());
}

#[test]
fn a_leader_that_loses_frames_gives_way() {
    let settled = World::settled(5, 5, &shards(5));
    let mut gave_way = 0;
    for seed in 0..4 {
        let (mut world, mut rng) = (settled.clone(), Rng::new(seed, 0));
        // A lost round is sent again once a ping is answered, so the leader keeps its quorum.
        world.run_with(secs(30), |frame| {
            let is_at_risk = frame.from == 0 && matches!(frame.message.body, Body::Round(_));
            !(is_at_risk && rng.chance(Ratio::from_percent(55)))
        });
        assert_ne!(leader(&world, 1), Some(0));
        assert_eq!(world.times(|effect| matches!(effect, Effect::Stop(_))), []);
        gave_way += usize::from(world.has_marked(marks::LEADER_GIVES_WAY));
    }
    assert!(gave_way > 0);
}
