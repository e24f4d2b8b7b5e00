use std::ops::ControlFlow;

use quorate_sim::explore::{Audit, Sweep};

use super::simulation;

/// What is unmet when `lww` goes through a leave of n5 and a split that leaves n1 alone.
fn unmet(expectation: &str) -> Vec<(String, Option<u64>)> {
    let text = format!(
        r#"{{"nodes": 7, "work": {{"singletons": 1}}, "expect": [{{{expectation}}}], "steps": [
            {{"at": "1s", "do": "leave", "node": "n5"}},
            {{"at": "60s", "do": "partition", "groups": [["n1"], ["n2", "n3", "n4", "n6", "n7"]]}}]}}"#
    );
    let simulation = simulation(&text, "lww");
    let mut audit = Audit::new(&simulation.scenario().expect[0]);
    let summary = Sweep::new(simulation.clone(), 3..5).watch(|outcome, _| {
        audit.record(outcome);
        ControlFlow::Continue(())
    });
    audit.finish(&summary.unwrap()).into_iter().map(|unmet| (unmet.message, unmet.seed)).collect()
}

#[test]
fn true_expectations_are_met() {
    assert_eq!(unmet(r#""violates": ["single-owner"], "holds": ["no-panic"], "running": ["n1"], "gone": ["n5"]"#), []);
    assert_eq!(unmet(r#""at-most": {"total-unowned": "1m", "moves": 9}, "exceeds": {"moves": 0}"#), []);
}

#[test]
fn each_false_expectation_is_named_with_its_seed() {
    let cases = [
        (r#""holds": ["single-owner"]"#, "single-owner should hold, but broke in 2 of 2 runs", Some(3)),
        (r#""holds": "all""#, "single-owner should hold, but broke", Some(3)),
        (r#""violates": ["no-panic"]"#, "no-panic should break, but held in all 2 runs", None),
        (r#""holds": ["fences-grow"]"#, "fences-grow should hold, but was never judged", None),
        (r#""violates": ["fences-grow"]"#, "fences-grow should break, but was never judged", None),
        (r#""holds": ["no-such"]"#, "there is no invariant named no-such", None),
        (r#""at-most": {"moves": 0}"#, "moves should be at most 0, but reached", Some(3)),
        (r#""exceeds": {"longest-unowned": "1m"}"#, "longest-unowned should exceed 1m, but was at most", None),
        (r#""running": ["n1", "n2"]"#, "n1 and n2 should agree", Some(3)),
        (r#""running": ["n5"]"#, "n5 should be running, but has ended", Some(3)),
        (r#""gone": ["n2"]"#, "n2 should be gone, but n3 still lists it as up", Some(3)),
    ];
    for (expectation, start, seed) in cases {
        let unmet = unmet(expectation);
        assert!(unmet.iter().any(|it| it.0.starts_with(start) && it.1 == seed), "{expectation}: {unmet:?}");
    }
}

#[test]
fn holds_all_excepts_what_violates_names() {
    let unmet = unmet(r#""violates": ["single-owner"], "holds": "all""#);
    assert!(unmet.iter().all(|(message, _)| !message.starts_with("single-owner")), "{unmet:?}");
}

#[test]
#[should_panic(expected = "did you mean `single-owner`?")]
fn an_outcome_takes_a_files_spellings_and_refuses_an_unknown_name() {
    let outcome = simulation(r#"{"nodes": 1, "work": {"singletons": 1}}"#, "consensus").run(0).unwrap();
    assert!(outcome.holds(" Single_Owner") && !outcome.violates("single_owner") && !outcome.holds("clean-leave"));
    outcome.violates("single-ownr");
}
