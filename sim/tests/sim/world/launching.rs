//! Scenarios with `seeds`, whose processes start as those of `quorate node` do.

use quorate_core::Founding::{self, Agreed, Alone, Never};
use quorate_sim::story::Narrator;
use quorate_sim::{Node, NodeState};

use super::*;

/// The number of each process's node, those of its seeds, and whether it may found.
fn starts(json: &str) -> Vec<(u32, Vec<u32>, Founding)> {
    let mut seen: Vec<Observation> = Vec::new();
    probe(json).observe(1, &mut seen).unwrap();
    let start = |seen: Observation| match seen.fact {
        Fact::Start { by, seeds, founding, .. } => {
            Some((by.address.0, seeds.iter().map(|it| it.0).collect(), founding))
        }
        _ => None,
    };
    seen.into_iter().filter_map(start).collect()
}

/// A cluster of three in which n3 stops as downed at 1s.
fn downed(fields: &str, later_steps: &str) -> String {
    format!(
        r#"{{"nodes": 3, "seeds": ["n1", "n2"], {fields},
            "steps": [{{"at": "1s", "do": "down", "node": "n3", "by": "n3"}}, {later_steps}]}}"#
    )
}

fn runs(outcome: &Outcome, node: u32) -> bool {
    matches!(outcome.nodes[&Node(node)], NodeState::Running(_))
}

#[test]
fn every_process_gets_the_seeds_and_only_a_seed_may_found() {
    let mut all = starts(
        r#"{"nodes": 3, "seeds": ["n2", "n1"], "supervise": "1s", "settle": "3s", "steps": [
            {"at": "1s", "do": "join", "node": "n4"}, {"at": "2s", "do": "restart", "node": "n1"},
            {"at": "3s", "do": "down", "node": "n2", "by": "n2"}]}"#,
    );
    all[..3].sort_by_key(|start| start.0);
    let expected = [(1, Agreed), (2, Agreed), (3, Never), (4, Never), (1, Agreed), (2, Agreed)];
    assert_eq!(all, expected.map(|(node, founding)| (node, vec![1, 2], founding)));
}

#[test]
fn a_step_overrides_the_seeds_and_the_right_to_found() {
    let all = starts(
        r#"{"nodes": 2, "seeds": ["n1", "n2"], "settle": "1s", "steps": [
            {"at": "1s", "do": "restart", "node": "n1", "found": false},
            {"at": "2s", "do": "restart", "node": "n1", "seeds": "n2"},
            {"at": "3s", "do": "join", "node": "n3", "found": true}]}"#,
    );
    assert_eq!(all[2..], [(1, vec![1, 2], Never), (1, vec![2], Never), (3, vec![], Alone)]);
}

#[test]
fn a_rejoin_is_no_step_and_does_not_move_the_end() {
    let simulation = probe(&downed(r#""rejoin": true, "supervise": "100ms", "settle": "2s""#, ""));
    let (outcome, tape) = tape(&simulation);
    let started = tape.iter().filter(|seen| matches!(seen.fact, Fact::Start { .. }));
    assert_eq!(started.map(|seen| seen.at.as_micros()).collect::<Vec<_>>(), [1_500_000]);
    assert_eq!(steps(&tape), [(1000, "down n3".to_owned())]);
    assert_eq!(outcome.ended_at.as_micros(), 3_000_000);

    let mut narrator = Narrator::new(simulation.scenario());
    simulation.observe(1, &mut narrator).unwrap();
    assert!(narrator.finish(&outcome).lines.iter().any(|line| line.text.contains("n3 starts afresh")));
}

#[test]
fn a_node_stays_stopped_without_rejoin_or_if_it_is_ended_in_between() {
    let rejoin = r#""rejoin": true, "settle": "2s""#;
    assert!(runs(&probe(&downed(rejoin, "")).run(1).unwrap(), 3));
    assert!(!runs(&probe(&downed(r#""settle": "2s""#, "")).run(1).unwrap(), 3));
    for verb in ["crash", "leave"] {
        let step = format!(r#"{{"at": "1200ms", "do": "{verb}", "node": "n3"}}"#);
        assert!(!runs(&probe(&downed(rejoin, &step)).run(1).unwrap(), 3), "{verb}");
    }
}

#[test]
fn every_design_forms_from_seeds() {
    for name in ["consensus", "lww", "seen-set", "vector-clock"] {
        let json = r#"{"nodes": 4, "seeds": ["n2", "n3", "n4"], "work": {"shards": 4}, "settle": "1s"}"#;
        let outcome = simulation(&Design::builtin(name).unwrap(), json).run(0).unwrap();
        assert!(!outcome.violates("join-completes") && outcome.stats.simulated.as_secs() < 60, "{name}");
    }
}

#[test]
fn a_cluster_that_is_founded_again_meets_the_leases_of_the_last() {
    let json = r#"{"nodes": 3, "seeds": "n1", "settings": {"ownership": "lease"}, "work": {"shards": 3}, "settle": "40s",
        "steps": {"at": "1s", "do": "restart", "node": "n1"}}"#;
    for seed in 0..3 {
        let outcome = simulation(&Design::builtin("lww").unwrap(), json).run(seed).unwrap();
        assert!(!outcome.violates("single-owner") && !outcome.violates("fences-grow"), "{:?}", outcome.violations);
    }
}
