//! Restarts, crashes and pauses, judged from the merged logs by `quorate check`.

use quorate_core::Fence;
use serde_json::Value;

use super::fleet::{BRISK, Fleet, PATIENT, said};
use super::trace::text;

fn fences(lines: &[Value]) -> Vec<Fence> {
    lines.iter().filter(|line| line["action"] == "acquire").map(|line| text(line, "fence").parse().unwrap()).collect()
}

fn roll(mut fleet: Fleet, flags: &str) -> Fleet {
    for node in 0..fleet.addresses.len() {
        fleet.leave(&[node]);
        fleet.start(node, flags);
        fleet.settle();
    }
    let alarms =
        |line: &&Value| line["type"] == "reachability" || line["status"] == "down" || line["action"] == "revoke";
    assert_eq!(fleet.all_lines().iter().find(alarms), None);
    fleet
}

#[test]
fn five_nodes_go_through_a_rolling_restart_with_no_alarm() {
    roll(Fleet::formed(5, &format!("{PATIENT} --handoff 50ms")), "").finish_safely();
}

#[test]
fn a_cluster_can_be_rolled_to_join_only() {
    roll(Fleet::formed(4, PATIENT), "--join-only").finish_safely();
}

#[test]
fn vector_clock_nodes_go_through_a_rolling_restart_with_no_alarm() {
    let patient = "--set unreachable-after=20s --set down-after=30s --set leave-deadline=150s";
    let mut fleet =
        roll(Fleet::formed(3, &format!("--protocol vector-clock --set gossip=100ms {patient}")), "--join-only");
    fleet.leave(&[0, 1, 2]);
    let output = fleet.check("single-owner,no-resurrection,legal-transitions");
    assert!(output.status.success(), "{}", said(&output));
}

#[test]
fn the_work_of_a_killed_leader_moves() {
    let mut fleet = Fleet::formed(5, BRISK);
    fleet.crash(fleet.leader());
    fleet.settle();
    fleet.finish_safely();
}

#[test]
fn a_leader_paused_past_its_lease_revokes_first_and_rejoins() {
    let mut fleet = Fleet::formed(5, &format!("{BRISK} --rejoin"));
    let leader = fleet.leader();
    let before = fleet.seen(leader);
    assert!(!before.held.is_empty());
    fleet.pause_until_evicted(leader);
    fleet.settle();
    assert_ne!(fleet.seen(leader).id, before.id);
    fleet.finish_safely();
}

#[test]
fn fences_grow_across_a_restart_of_every_node() {
    let mut fleet = Fleet::formed(3, BRISK);
    (0..3).for_each(|node| fleet.crash(node));
    let before = fences(&fleet.all_lines());
    [1, 0, 2].into_iter().for_each(|node| fleet.start(node, ""));
    fleet.settle();
    let after = fences(&(0..3).flat_map(|node| fleet.lines(node)).collect::<Vec<_>>());
    assert!(before.iter().max().unwrap() < after.iter().min().unwrap());
    fleet.finish_safely();
}

#[test]
fn check_finds_two_owners_in_real_logs() {
    let mut fleet =
        Fleet::formed(3, &format!("{BRISK} --protocol vector-clock --set gossip=100ms --set stable-after=1s"));
    fleet.pause_until_evicted(0);
    fleet.exit_code(0);
    // Nothing excuses the overlap if the pause is kept from the checker.
    fleet.steps.clear();
    fleet.leave(&[1, 2]);
    let output = fleet.check("single-owner");
    assert_eq!(output.status.code(), Some(1), "{}", said(&output));
    assert!(said(&output).contains(&fleet.addresses[0]), "{}", said(&output));
}
