//! Members that survive their restarts. Each false report is shown by the same protocol when it does not declare that.

use quorate_sim::story::Story;
use quorate_sim::{Design, Outcome, Verdict};

use super::roster::Roster;
use super::simulation;

fn run(durable: bool, nodes: u32, steps: &str) -> (String, Outcome) {
    let json = format!(r#"{{"nodes": {nodes}, "settings": {{"durable": {durable}}}, "steps": [{steps}]}}"#);
    let (story, outcome) = Story::of(&simulation(&Design::of::<Roster>("roster", ""), &json), 1).unwrap();
    (story.to_string(), outcome)
}

#[track_caller]
fn assert_clean(nodes: u32, steps: &str) -> String {
    let (story, outcome) = run(true, nodes, steps);
    assert_eq!(outcome.violations, [], "{story}");
    for invariant in ["linear-history", "healthy-stay", "no-resurrection", "convergence", "join-completes"] {
        assert_eq!(outcome.verdict(invariant), Some(&Verdict::Held), "{invariant}\n{story}");
    }
    story
}

#[test]
fn a_leader_knows_the_promotions_in_its_recovered_log() {
    let steps = r#"{"at": "1s", "do": "restart", "node": "n2"}, {"at": "2s", "do": "restart", "node": "n1"},
        {"at": "5s", "do": "join", "node": "n4"}"#;
    assert!(run(false, 3, steps).1.violates("linear-history"));
    assert_clean(3, steps);
}

const REJOIN: &str = r#"{"at": "1s", "do": "leave", "node": "n3"}, {"at": "50s", "do": "join", "node": "n3"}"#;

#[test]
fn an_old_removal_is_not_blamed_on_a_node_that_has_rejoined() {
    for replay in [
        r#"{"at": "100s", "do": "restart", "node": "n2"}"#,
        r#"{"at": "100s", "do": "restart", "node": "n3"}"#,
        r#"{"at": "100s", "do": "join", "node": "n6"}"#,
        r#"{"at": "100s", "do": "wipe", "node": "n2"}, {"at": "100s", "do": "restart", "node": "n2"}"#,
    ] {
        let steps = format!("{REJOIN}, {replay}");
        assert!(run(false, 5, &steps).1.violates("no-resurrection"), "{replay}");
        assert_clean(5, &steps);
    }
}

#[test]
fn no_removal_is_told_that_nobody_reported() {
    let steps = r#"{"at": "1s", "do": "restart", "node": "n2"}"#;
    assert!(run(false, 3, steps).0.contains("removed"));
    assert!(!assert_clean(3, steps).contains("removed"));
}

#[test]
fn a_cluster_whose_members_all_restart_is_still_judged() {
    let all = (1..=3).map(|n| format!(r#"{{"at": "1s", "do": "restart", "node": "n{n}"}}"#));
    assert_clean(3, &all.collect::<Vec<_>>().join(","));
}

#[test]
fn a_member_that_was_removed_while_down_may_be_admitted_again() {
    assert_clean(
        3,
        r#"{"at": "1s", "do": "crash", "node": "n3"}, {"at": "9s", "do": "down", "node": "n3", "by": "n1"},
        {"at": "99s", "do": "restart", "node": "n3"}"#,
    );
}

fn evict(at: &str) -> String {
    format!(r#"{{"at": "{at}", "do": "command", "node": "n1", "name": "evict", "data": 3}}"#)
}

#[test]
fn a_new_removal_of_a_healthy_member_is_still_caught() {
    for before in [REJOIN, r#"{"at": "149s", "do": "restart", "node": "n3"}"#] {
        let (story, outcome) = run(true, 5, &format!("{before}, {}", evict("150s")));
        assert!(outcome.violates("healthy-stay") && outcome.violates("no-resurrection"), "{story}");
    }
}

#[test]
fn a_member_may_be_evicted_for_a_long_downtime_or_a_bad_disk() {
    for (fault, is_reason) in [
        (r#"{"at": "1s", "do": "crash", "node": "n3"}, {"at": "8s", "do": "restart", "node": "n3"}"#, true),
        (r#"{"at": "1s", "do": "wipe", "node": "n3"}, {"at": "1s", "do": "restart", "node": "n3"}"#, true),
        (r#"{"at": "1s", "do": "stall", "node": "n3", "for": "10s"}"#, true),
        (r#"{"at": "8s", "do": "fill", "node": "n3", "for": "100ms"}"#, true),
        (r#"{"at": "1s", "do": "stall", "node": "n3", "for": "500ms"}"#, false),
        (r#"{"at": "1s", "do": "stall", "node": "n4", "for": "10s"}"#, false),
        (r#"{"at": "1s", "do": "fill", "node": "n4", "for": "10s"}"#, false),
    ] {
        let (story, outcome) = run(true, 5, &format!("{fault}, {}", evict("9s")));
        assert_eq!(outcome.holds("healthy-stay"), is_reason, "{story}");
        assert_eq!(outcome.violates("healthy-stay"), !is_reason, "{story}");
    }
}

#[test]
fn a_cluster_owes_nothing_while_most_of_its_disks_are_out() {
    for verb in ["stall", "fill"] {
        let most = [1, 2, 4].map(|n| format!(r#"{{"at": "1s", "do": "{verb}", "node": "n{n}", "for": "20s"}}"#));
        assert!(!run(true, 5, &format!("{}, {}", most.join(","), evict("9s"))).1.violates("healthy-stay"));
    }
}
