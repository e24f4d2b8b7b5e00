//! Faults that take the seeds or the quorum away. The nodes get over them with no operator and no `--rejoin`.

use std::collections::BTreeSet;
use std::time::Duration;

use super::fleet::{BRISK, Fleet};

/// Longer than an eviction and the failover wait of `BRISK`, so a side that could wrongly go on would have done so.
const LONG_ENOUGH: Duration = Duration::from_secs(5);

fn cluster(fleet: &Fleet) -> String {
    let names = (0..fleet.addresses.len()).map(|node| fleet.members(node)["cluster"].as_str().unwrap().to_owned());
    let mut names: BTreeSet<_> = names.collect();
    assert_eq!(names.len(), 1);
    names.pop_first().unwrap()
}

fn with_one_seed(size: usize) -> Fleet {
    let mut fleet = Fleet::new(size, BRISK);
    fleet.seeds = fleet.addresses[0].clone();
    fleet.form()
}

/// The last node is never among the `nodes`, and must move over to the successor by itself.
fn heals_after_a_restart(mut fleet: Fleet, nodes: &[usize], stop: fn(&mut Fleet, usize)) {
    let before = cluster(&fleet);
    nodes.iter().for_each(|&node| stop(&mut fleet, node));
    nodes.iter().for_each(|&node| fleet.start(node, ""));
    fleet.settle();
    assert_ne!(cluster(&fleet), before);
    let survivor = fleet.addresses.len() - 1;
    assert!(fleet.lines(survivor).iter().any(|line| line["reason"] == "superseded"));
    fleet.wait_for_log(survivor, "gone for good");
    fleet.finish_healed();
}

#[test]
fn the_only_seed_is_killed_and_restarted() {
    heals_after_a_restart(with_one_seed(3), &[0], Fleet::crash);
}

#[test]
fn the_only_seed_leaves_and_is_restarted() {
    heals_after_a_restart(with_one_seed(3), &[0], |fleet, node| fleet.leave(&[node]));
}

#[test]
fn a_generation_that_is_ahead_of_the_clock_outlives_the_only_seed() {
    let mut fleet = with_one_seed(2);
    assert!(fleet.operate(1, &["raise-generation", "9000000000000"]).status.success());
    fleet.wait_until("a new fence is in use", |fleet| {
        fleet.lines(1).iter().any(|line| line["fence"].as_str().is_some_and(|fence| fence.starts_with('9')))
    });
    heals_after_a_restart(fleet, &[0], Fleet::crash);
}

#[test]
fn three_seeds_of_five_are_restarted() {
    heals_after_a_restart(Fleet::formed(5, BRISK), &[0, 1, 2], Fleet::crash);
}

#[test]
fn two_of_three_are_restarted() {
    heals_after_a_restart(Fleet::formed(3, BRISK), &[0, 1], Fleet::crash);
}

#[test]
fn all_the_seeds_of_seven_are_paused() {
    let mut fleet = Fleet::formed(7, BRISK);
    fleet.pause(&[0, 1, 2], |fleet| {
        (3..7).for_each(|node| fleet.wait_for_log(node, "there is no quorum"));
        std::thread::sleep(LONG_ENOUGH);
        assert!((3..7).all(|node| fleet.seen(node).held.is_empty()), "a majority without a seed is no quorum");
    });
    fleet.settle();
    cluster(&fleet);
    fleet.finish_healed();
}
