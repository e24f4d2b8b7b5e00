//! Work that fails, hangs or changes.

use serde_json::{Value, json};

use super::fleet::{BRISK, Fleet, PATIENT, free_address, metric, said};

fn count(lines: &[Value], action: &str) -> usize {
    lines.iter().filter(|line| line["action"] == action).count()
}

#[test]
fn work_that_keeps_failing_is_shown_and_moves() {
    let (mut fleet, http) = (Fleet::new(2, BRISK), free_address());
    fleet.seeds = fleet.addresses[0].clone();
    fleet.start(0, &format!("--fail-after 50ms --http {http}"));
    fleet.wait_for_log(0, "failed: the application dropped its guard unasked");
    fleet.wait_until("the failures show", |_| metric(&http, "items{state=\"failing\"}") == Some(9));
    assert!(said(&fleet.operate(0, &["members"])).contains("Work that is failing: singleton-0, shard/0"));

    fleet.start(1, "");
    fleet.wait_until("the sound node runs everything", |fleet| fleet.seen(1).held.len() == 9);
    assert!(metric(&http, "work_failures_total") >= Some(9) && metric(&http, "members_on_probation") >= Some(1));
    assert_eq!(fleet.members(1)["members"][0]["on_probation"], true);
    fleet.finish_safely();
}

#[test]
fn a_release_that_hangs_is_revoked_at_its_deadline() {
    let mut fleet = Fleet::new(2, &format!("{BRISK} --set leave-deadline=6s"));
    fleet.seeds = fleet.addresses[0].clone();
    fleet.start(0, "--handoff 1h");
    fleet.settle();
    fleet.start(1, "");
    fleet.wait_until("the newcomer gets its share", |fleet| fleet.seen(1).held.len() == 4);
    let lines = fleet.lines(0);
    assert_eq!(["release", "released", "revoke"].map(|action| count(&lines, action)), [4, 0, 4]);
    fleet.finish_safely();
}

#[test]
fn a_singleton_is_added_node_by_node() {
    let mut fleet = Fleet::formed(3, PATIENT);
    fleet.singletons = 2;
    for node in [2, 1, 0] {
        fleet.leave(&[node]);
        fleet.start(node, "");
        fleet.settle();
        if node == 2 {
            // The node that is asked does not declare the new singleton.
            fleet.wait_until("it counts ten items", |fleet| fleet.members(0)["items"]["placed"]["count"] == 10);
            assert_eq!(fleet.members(0)["members"][2]["singletons"], json!(["singleton-1"]));
        }
    }
    assert_eq!(count(&fleet.all_lines(), "revoke"), 0);
    fleet.finish_safely();
}

#[test]
fn work_that_no_member_can_take_is_shown() {
    let (mut fleet, http) = (Fleet::new(1, BRISK), free_address());
    fleet.start(0, &format!("--work-role db --http {http}"));
    fleet.wait_until("it shows", |_| metric(&http, "items{state=\"unplaced\"}") == Some(9));
    assert_eq!(fleet.members(0)["items"]["unplaced"]["names"][0], "singleton-0");
}

#[test]
fn a_refused_joiners_difference_is_in_both_logs_once() {
    let mut fleet = Fleet::new(2, BRISK);
    fleet.seeds = fleet.addresses[0].clone();
    fleet.start(0, "");
    fleet.shards = 9;
    let difference = "it declares \"shard\" as 9 shards, and the cluster as 8 shards";
    for _ in 0..2 {
        fleet.start(1, "");
        assert_eq!(fleet.exit_code(1), Some(2));
        assert!(fleet.log(1).contains(difference), "{}", fleet.log(1));
    }
    fleet.leave(&[0]);
    assert_eq!(fleet.log(0).matches(difference).count(), 1, "{}", fleet.log(0));
}
