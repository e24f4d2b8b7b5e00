//! When `recover` goes ahead, when it is refused, and that it always gets exactly one reply.

use super::cluster::Report;
use super::world::{World, millis, secs};
use crate::{Command, Effect, Refusal, WorkPlan};

const RECOVER: Command<u8> = Command::Recover { generation: 1 };

fn settled(size: u8, seeds: u8) -> World {
    World::settled(size, seeds, &WorkPlan::numbered(1, 0, None).unwrap())
}

/// Five nodes, of which only the last two have survived.
fn stranded(seeds: u8) -> World {
    let mut world = settled(5, seeds);
    (0..3).for_each(|at| world.crash(at));
    world.run(secs(3));
    world
}

/// All that node `at` has replied, once any recovery is long over.
fn replies(world: &mut World, at: u8) -> Vec<Report> {
    world.run(secs(12));
    let replies = world.log.iter().filter(|it| it.1 == at && matches!(it.2, Effect::Refused(_) | Effect::Recovered));
    replies.map(|(.., effect)| effect.clone()).collect()
}

#[test]
fn survivors_with_a_seed_go_on_in_a_higher_generation() {
    let mut world = stranded(4);
    let before = world.view(4).generation();
    world.command(4, RECOVER);
    world.command(4, RECOVER);
    assert_eq!(replies(&mut world, 4), [Effect::Refused(Refusal::InProgress), Effect::Recovered]);
    assert!(world.view(3).members().len() == 2 && world.view(3).generation() > before);
    assert!(world.runner("singleton-0").is_some());
}

#[test]
fn survivors_without_a_seed_are_refused() {
    let mut world = stranded(3);
    world.command(4, RECOVER);
    assert_eq!(replies(&mut world, 4), [Effect::Refused(Refusal::NoSeed)]);
}

#[test]
fn a_member_that_reaches_a_quorum_again_is_refused() {
    let mut world = settled(3, 3);
    world.isolate(&[2]);
    world.run(secs(3));
    world.command(2, RECOVER);
    world.run(millis(500));
    world.cut.clear();
    assert_eq!(replies(&mut world, 2), [Effect::Refused(Refusal::QuorumAnswers)]);
}

#[test]
fn a_member_that_was_evicted_is_refused() {
    let mut world = settled(3, 3);
    world.isolate(&[2]);
    world.run(secs(10));
    world.cut.clear();
    world.command(2, RECOVER);
    assert_eq!(replies(&mut world, 2), [Effect::Refused(Refusal::LiveCluster)]);
}

#[test]
fn a_member_that_reaches_any_member_of_a_successor_is_refused() {
    let settled = settled(3, 1);
    for reached in 0..2 {
        let mut world = settled.clone();
        world.isolate(&[2]);
        (0..2).for_each(|at| world.start(at));
        world.run(secs(10));
        world.cut.retain(|&(from, to)| from != reached && to != reached);
        world.command(2, RECOVER);
        assert_eq!(replies(&mut world, 2), [Effect::Refused(Refusal::LiveCluster)]);
    }
}

#[test]
fn of_two_at_once_the_one_at_the_higher_address_is_refused() {
    let mut world = stranded(5);
    (3..5).for_each(|at| world.command(at, RECOVER));
    assert_eq!(replies(&mut world, 3), [Effect::Recovered]);
    assert_eq!(replies(&mut world, 4), [Effect::Refused(Refusal::InProgress)]);
}

#[test]
fn a_process_that_stops_during_its_poll_still_replies() {
    let mut world = stranded(5);
    world.command(4, Command::Leave);
    world.run(secs(29));
    world.command(4, RECOVER);
    assert_eq!(replies(&mut world, 4), [Effect::Refused(Refusal::NotAMember)]);
}
