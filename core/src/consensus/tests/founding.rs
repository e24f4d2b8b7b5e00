//! When seeds found a cluster, how one that is dead makes way for the next, and what a node says while it waits.

use super::cluster::{Frame, Report};
use super::world::{World, millis, secs};
use crate::consensus::{Config, marks};
use crate::{Command, Effect, Founding, Instant, Refusal, StopReason, Wait, WorkPlan};

fn singleton() -> WorkPlan {
    WorkPlan::numbered(1, 0, None).unwrap()
}

fn unstarted(size: u8, seeds: u8) -> World {
    World::new(Config::default(), size, seeds, &singleton())
}

/// Three seeds, of which the lowest has listened for long enough and has heard nothing.
fn cut_off_founder() -> World {
    let mut world = unstarted(3, 3);
    world.isolate(&[0]);
    (0..3).for_each(|at| world.start(at));
    world.run(millis(1100));
    world
}

/// Each of `seeds` answers the founder's latest question, and the founder asks again. Says whether it has founded.
fn hear(world: &mut World, seeds: &[u8]) -> bool {
    seeds.iter().for_each(|&seed| world.exchange(0, seed, &mut |_: &Frame| true));
    world.run(millis(250));
    world.view(0).cluster().is_some()
}

fn is_anchored(world: &World, at: u8) -> bool {
    world.nodes[usize::from(at)].agreed().is_some_and(|view| view.members.quorum.is_anchored())
}

fn is_acquire(effect: &Report) -> bool {
    matches!(effect, Effect::Acquire { .. })
}

#[test]
fn a_founder_needs_a_second_answer_from_every_seed() {
    let world = &mut cut_off_founder();
    assert!(!hear(world, &[1, 2]) && !hear(world, &[1]));
    assert!(hear(world, &[2]));
}

#[test]
fn a_second_answer_counts_only_if_it_was_asked_for_after_every_first() {
    let world = &mut cut_off_founder();
    assert!(!hear(world, &[1]) && !hear(world, &[1]) && !hear(world, &[2]) && !hear(world, &[2]));
    assert!(hear(world, &[1]));
}

#[test]
fn a_seed_that_restarts_between_its_answers_starts_the_count_again() {
    let world = &mut cut_off_founder();
    assert!(!hear(world, &[1, 2]));
    world.start(2);
    assert!(!hear(world, &[1, 2]) && !hear(world, &[2]));
    assert!(hear(world, &[1]));
}

#[test]
fn answers_from_before_a_change_of_seeds_do_not_count() {
    let world = &mut cut_off_founder();
    assert!(!hear(world, &[1, 2]));
    world.command(0, Command::Seeds(vec![0, 1]));
    assert!(!hear(world, &[1]));
    assert!(hear(world, &[1]));
}

#[test]
fn a_seed_that_would_found_a_cluster_itself_consents_to_no_other() {
    let mut world = unstarted(3, 2);
    world.node(1).seeds = vec![1, 2];
    (0..2).for_each(|at| world.start(at));
    world.run(secs(5));
    assert_eq!(world.view(0).cluster(), None);
}

#[test]
fn a_missing_or_join_only_seed_holds_a_founding_up_and_everyone_says_why() {
    let mut world = unstarted(4, 3);
    [0, 1, 3].into_iter().for_each(|at| world.start(at));
    world.run(secs(5));
    assert_eq!(world.view(0).wait(), Some(&Wait::Seeds(vec![2])));
    assert_eq!(world.view(3).wait(), Some(&Wait::Cluster));
    world.command(1, Command::Founding(Founding::Pending));
    assert_eq!(world.view(1).wait(), Some(&Wait::SeedNames));
    world.command(1, Command::Founding(Founding::Agreed));

    world.node(2).join_only = true;
    world.start(2);
    world.run(secs(5));
    assert_eq!(world.view(0).wait(), Some(&Wait::Seeds(vec![2])));

    world.node(2).join_only = false;
    world.start(2);
    world.run(secs(2));
    assert!((0..4).all(|at| world.view(at).wait() == Some(&Wait::OldLeases)));
    world.run_until(secs(8), World::is_whole);
    world.run(secs(1));
    assert!((0..4).all(|at| world.view(at).wait().is_none()));
}

#[test]
fn a_node_says_whom_it_waits_for_to_found_or_to_admit_it() {
    let mut world = unstarted(3, 2);
    (0..2).for_each(|at| world.start(at));
    world.run(millis(500));
    assert_eq!(world.view(1).wait(), Some(&Wait::Founding(0)));
    world.run(secs(2));
    world.cut.insert((2, 0));
    world.start(2);
    world.run(millis(500));
    assert_eq!(world.view(2).wait(), Some(&Wait::Admission(0)));
}

#[test]
fn a_member_without_a_quorum_names_the_silent_seeds_and_refuses_changes() {
    let mut world = World::settled(4, 3, &singleton());
    world.isolate(&[2, 3]);
    world.run(secs(7));
    assert_eq!(world.view(3).wait(), Some(&Wait::Quorum { silent_seeds: Some(vec![0, 1]) }));
    world.command(3, Command::Down(0));
    world.command(3, Command::RaiseGeneration(1 << 40));
    assert_eq!(world.times(|effect| *effect == Effect::Refused(Refusal::NoQuorum)).len(), 2);
}

#[test]
fn work_starts_one_failover_wait_after_a_founding() {
    let mut world = unstarted(3, 3);
    (0..3).for_each(|at| world.start(at));
    world.run(secs(10));
    let founded = world.times(|effect| *effect == Effect::Mark(marks::FOUNDED_BY_AGREEMENT));
    assert_eq!(founded, [(Instant::ZERO + secs(1), 0)]);
    let waited = world.times(is_acquire)[0].0.since(founded[0].0);
    assert!((Config::default().failover_wait()..millis(7400)).contains(&waited), "{waited:?}");
}

#[test]
fn the_generation_is_the_highest_that_any_seed_started_with() {
    let mut world = unstarted(3, 3);
    world.start(1);
    world.run(secs(3));
    let latest = world.wall_time();
    world.start(2);
    world.start_with_clock_reset(0);
    world.run(secs(2));
    assert_eq!(world.view(0).generation(), Some(latest));
}

#[test]
fn a_raised_generation_gives_every_item_a_new_fence() {
    let mut world = World::settled(3, 3, &WorkPlan::numbered(1, 3, None).unwrap());
    world.command(2, Command::RaiseGeneration(1 << 40));
    world.run(secs(1));
    assert!(world.is_whole());
    assert!(world.nodes.iter().flat_map(|node| node.running.values()).all(|fence| fence.generation == 1 << 40));
}

/// The world itself checks that no fence is lower than the one before.
#[test]
fn a_raised_generation_outlives_the_seeds_if_a_member_does() {
    for (seeds, leaves) in [(1, false), (1, true), (2, false)] {
        let mut world = World::settled(seeds + 2, seeds, &singleton());
        world.command(0, Command::RaiseGeneration(1 << 40));
        world.run(secs(1));
        if leaves {
            world.command(0, Command::Leave);
            world.run(secs(1));
        }
        (0..seeds).for_each(|at| world.start(at));
        world.run_until(secs(25), World::is_whole);
        assert!(world.view(0).generation() > Some(1 << 40));
    }
}

#[test]
fn a_seed_that_gives_up_founds_above_its_old_generation() {
    let mut world = World::settled(3, 1, &singleton());
    world.command(0, Command::RaiseGeneration(1 << 40));
    world.run(secs(1));
    (1..3).for_each(|at| world.start(at));
    world.run_until(secs(25), World::is_whole);
    assert!(world.has_marked(marks::SEED_GIVES_UP) && world.view(0).generation() > Some(1 << 40));
}

/// If it went first, a quorum that came back a moment later would lack its vote, and a successor would lack a seed.
#[test]
fn a_leaving_seed_does_not_give_up_while_another_seed_is_a_member() {
    for leaver in 0..2 {
        let mut world = World::settled(5, 2, &singleton());
        (2..5).for_each(|at| world.crash(at));
        world.command(leaver, Command::Leave);
        world.run(secs(20));
        let gave_up = world.times(|effect| *effect == Effect::Mark(marks::SEED_GIVES_UP));
        let [(first, stayer), (second, _)] = gave_up[..] else { panic!("{gave_up:?}") };
        assert!(stayer != leaver && second.since(first) >= secs(4), "{gave_up:?}");
    }
}

#[test]
fn any_set_of_nodes_may_restart_at_once() {
    for (size, seeds) in [(2, 2), (3, 1), (4, 2), (4, 3)] {
        let settled = World::settled(size, seeds, &singleton());
        for set in 1..1u32 << size {
            let mut world = settled.clone();
            (0..size).filter(|at| set >> at & 1 == 1).for_each(|at| world.start(at));
            world.run_until(secs(25), World::is_whole);
        }
    }
}

#[test]
fn seeds_that_are_far_apart_still_found_a_successor() {
    let mut world = World::settled(3, 3, &singleton());
    world.node(2).lag = millis(1200);
    (0..2).for_each(|at| world.start(at));
    world.run_until(secs(40), |world| world.has_marked(marks::FOUNDED_BY_AGREEMENT));
}

#[test]
fn the_cluster_resumes_after_a_blackout_of_any_length() {
    let settled = World::settled(3, 3, &singleton());
    for length in [3, 7, 8, 30] {
        let mut world = settled.clone();
        world.run_with(secs(length), |_| false);
        world.run(secs(15));
        assert!(world.is_whole() && world.times(|effect| matches!(effect, Effect::Stop(_))).is_empty());
        assert_eq!(world.nodes[0].running, settled.nodes[0].running, "after {length} s");
    }
}

#[test]
fn a_majority_without_a_seed_runs_nothing_and_moves_over_to_the_successor() {
    let mut world = World::settled(4, 1, &singleton());
    world.isolate(&[0]);
    world.run(secs(30));
    assert_eq!(world.loads(), [1, 0, 0, 0]);
    world.cut.clear();
    world.run_until(Config::default().timing.down_after, World::is_whole);
    assert_eq!(world.times(|effect| matches!(effect, Effect::Stop(StopReason::Superseded { .. }))).len(), 4);
}

#[test]
fn the_last_seed_to_leave_has_all_work_released_and_ends_the_cluster() {
    let mut world = World::settled(3, 1, &WorkPlan::numbered(0, 3, None).unwrap());
    world.command(0, Command::Leave);
    world.run(secs(1));
    assert_eq!(world.times(|effect| matches!(effect, Effect::Release(_))).len(), 3);
    assert_eq!(world.times(|effect| matches!(effect, Effect::Revoke(_))), []);
    assert_eq!(world.times(|effect| *effect == Effect::Stop(StopReason::Left)).len(), 1);
    assert!((1..3).all(|at| world.view(at).wait() == Some(&Wait::Cluster)));
}

#[test]
fn a_join_only_seed_lifts_the_anchor_for_as_long_as_it_is_one() {
    let mut world = World::settled(5, 2, &singleton());
    for join_only in [true, false, true] {
        world.node(1).join_only = join_only;
        world.start(1);
        world.run(secs(2));
        assert_eq!(is_anchored(&world, 4), !join_only);
    }
    (0..2).for_each(|at| world.crash(at));
    world.run_until(secs(10), |world| world.runner("singleton-0").is_some());
}

#[test]
fn seeds_that_hear_of_a_cluster_that_is_not_anchored_found_no_other() {
    let mut world = World::settled(5, 2, &singleton());
    world.node(1).join_only = true;
    world.start(1);
    world.run(secs(2));
    (0..2).for_each(|at| world.crash(at));
    world.run(secs(10));
    world.log.clear();
    world.node(1).join_only = false;
    (0..2).for_each(|at| world.start(at));
    // The leader's calls arrive, and nothing goes back.
    world.run_with(secs(20), |frame| frame.from >= 2 || frame.to < 2);
    assert!(!world.has_marked(marks::FOUNDED_BY_AGREEMENT));
    world.run_until(secs(5), |world| world.is_whole() && is_anchored(world, 0));
}

#[test]
fn a_first_node_without_seeds_founds_no_second_cluster_beside_those_that_list_it() {
    let mut world = unstarted(3, 3);
    world.node(0).seeds.clear();
    world.settle(0..3);
    world.start(0);
    world.run(secs(25));
    assert!(world.is_whole());
}
