use quorate_sim::{Ending, Node, NodeState, RunError};

use super::*;

fn fired(json: &str) -> Vec<(i64, String)> {
    steps(&tape(&probe(json)).1)
}

fn named(steps: &[(i64, &str)]) -> Vec<(i64, String)> {
    steps.iter().map(|&(at, name)| (at, name.to_owned())).collect()
}

#[test]
fn steps_fire_by_time_and_then_in_file_order_and_do_nothing_to_a_stopped_node() {
    let steps = fired(
        r#"{"nodes": 2, "steps": [{"at": "2s", "do": "leave", "node": "n2"}, {"at": "1s", "do": "heal", "every": "1s", "times": 3},
            {"at": "2s", "do": "pause", "node": "n2", "for": "1s"}, {"at": "2s", "do": "join", "node": "n1"}]}"#,
    );
    let expected = [
        (1000, "heal"),
        (2000, "leave n2"),
        (2000, "heal"),
        (2000, "pause n2 ignored"),
        (2000, "join n1 ignored"),
        (3000, "heal"),
    ];
    assert_eq!(steps, named(&expected));
}

#[test]
fn the_run_ends_settle_after_the_last_window() {
    let json = r#"{"nodes": 1, "settle": "5s", "steps": [{"at": "1s", "do": "drop", "for": "3s", "every": "10s", "times": 2}]}"#;
    assert_eq!(probe(json).run(0).unwrap().ended_at.as_millis_f64(), 19_000.0);
}

#[test]
fn a_trigger_fires_once_after_the_first_report_and_extends_the_run() {
    let simulation = probe(
        r#"{"nodes": 3, "settle": "1s", "steps": [{"when": {"node": "n3", "is": "removed"}, "after": "7s", "do": "crash", "node": "n1"},
            {"when": {"node": "n2", "is": "leaving"}, "do": "heal"},
            {"at": "1s", "do": "down", "node": "n3", "by": "n1"}, {"at": "2s", "do": "down", "node": "n3", "by": "n2"}]}"#,
    );
    let (outcome, tape) = tape(&simulation);
    assert_eq!(steps(&tape), named(&[(1000, "down n3"), (2000, "down n3"), (8000, "crash n1")]));
    assert_eq!((outcome.ended_at.as_millis_f64(), outcome.unfired_steps.len()), (9000.0, 1));
}

#[test]
fn overlapping_pauses_merge_and_commands_wait_for_their_end() {
    let (_, tape) = tape(&probe(
        r#"{"nodes": 2, "steps": [{"at": "1s", "do": "pause", "node": "n2", "for": "5s"}, {"at": "2s", "do": "pause", "node": "n2", "for": "1s"},
            {"at": "4s", "do": "pause", "node": "n2", "for": "4s"}, {"at": "2s", "do": "leave", "node": "n2"}]}"#,
    ));
    let by_n2 = |fact: &Fact| {
        matches!(fact, Fact::Frame { from: Node(2), .. }) || fact.by().is_some_and(|by| by.address == Node(2))
    };
    let times: Vec<f64> =
        tape.iter().filter(|o| by_n2(&o.fact)).map(|o| o.at.as_millis_f64()).filter(|&at| at >= 1000.0).collect();
    assert!(!times.is_empty() && times.iter().all(|&at| at == 8000.0), "{times:?}");
}

#[test]
fn the_supervisor_restarts_only_what_stopped_by_itself() {
    let steps = fired(
        r#"{"nodes": 4, "supervise": "3s", "steps": [{"at": "1s", "do": "down", "node": "n2", "by": "n2"},
            {"at": "1s", "do": "leave", "node": "n3"}, {"at": "1s", "do": "crash", "node": "n4"}]}"#,
    );
    assert_eq!(steps[3..], named(&[(4000, "restart n2")]));
}

#[test]
fn leader_is_whoever_leads_when_the_step_fires() {
    let json = r#"{"nodes": 5, "steps": [{"at": "1s", "do": "crash", "node": "leader", "every": "30s", "times": 2}]}"#;
    assert_eq!(
        steps(&tape(&simulation(&Design::builtin("lww").unwrap(), json)).1),
        named(&[(1000, "crash n1"), (31_000, "crash n2")])
    );
    assert_eq!(fired(json)[0].1, "crash leader ignored");
}

#[test]
fn a_panic_or_a_spin_ends_one_process_and_the_run_goes_on() {
    for (how, says) in [("panic", "n2 panicked at probe.rs"), ("spin", "10000 ticks")] {
        let json = format!(
            r#"{{"nodes": 2, "settings": {{"on-leave": "{how}"}}, "steps": [{{"at": "1s", "do": "leave", "node": "n2"}}]}}"#
        );
        let outcome = probe(&json).run(0).unwrap();
        assert!(
            outcome.violations.iter().any(|v| v.invariant == "no-panic" && v.message.contains(says)),
            "{:?}",
            outcome.violations
        );
        assert!(matches!(outcome.nodes[&Node(2)], NodeState::Ended(Ending::Panicked(_))));
        assert!(matches!(outcome.nodes[&Node(1)], NodeState::Running(_)));
    }
}

#[test]
fn settings_on_a_restart_reach_that_process_alone() {
    let outcome = probe(
        r#"{"nodes": 2, "steps": [{"at": "1s", "do": "restart", "node": "n2", "settings": {"on-leave": "panic"}},
            {"at": "2s", "do": "leave", "node": "n1"}, {"at": "2s", "do": "leave", "node": "n2"}]}"#,
    );
    let nodes = outcome.run(0).unwrap().nodes;
    assert!(matches!(nodes[&Node(1)], NodeState::Ended(Ending::Stopped(_))));
    assert!(matches!(nodes[&Node(2)], NodeState::Ended(Ending::Panicked(_))));
}

#[test]
fn a_cluster_that_never_forms_breaks_join_completes() {
    let outcome = probe(r#"{"nodes": 2, "settle": "1s", "network": {"latency": "10m"}}"#).run(0).unwrap();
    assert!(outcome.violates("join-completes"));
    assert_eq!(outcome.stats.simulated.as_secs(), 301);
}

#[test]
fn a_run_stops_at_its_limit_of_events() {
    assert!(matches!(
        probe(r#"{"nodes": 3}"#).with_max_events(1000).run(0),
        Err(RunError::TooManyEvents { limit: 1000, .. })
    ));
}

#[test]
fn a_panic_while_the_cluster_forms_has_the_same_time_watched_or_not() {
    let simulation = probe(r#"{"nodes": 2, "settings": {"on-leave": "panic-at-once"}}"#);
    let outcome = simulation.run(1).unwrap();
    assert!(outcome.violates("no-panic"));
    assert_eq!(outcome, tape(&simulation).0);
}
