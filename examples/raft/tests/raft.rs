//! What the README reports, on fewer seeds.

use quorate_raft::designs;
use quorate_sim::testing::Test;

fn test(name: &str) -> Test {
    Test::new(designs().into_iter().find(|design| design.name() == name).unwrap()).with_shrink_budget(100)
}

fn raft() -> Test {
    test("raft")
}

#[test]
fn the_correct_adapter_is_clean_and_deterministic() {
    raft().with_determinism_check().hunt(0..100);
    raft().with_checks(["one-leader-a-term", "no-lost-write", "clean-leave", "convergence"]).hunt(0..30);
    for file in std::fs::read_dir("scenarios").unwrap() {
        raft().sweep(file.unwrap().path().to_str().unwrap(), 0..30);
    }
    raft().run("scenarios/lossy-leader.json", 989);
}

#[test]
fn each_bug_breaks_its_scenario_and_is_found_by_a_hunt() {
    for (design, scenario, invariant) in [
        ("raft-unsaved-vote", "scenarios/second-vote.json", "one-leader-a-term"),
        ("raft-early-answer", "scenarios/early-answer.json", "no-lost-write"),
    ] {
        let faulty = test(design).with_checks([invariant]);
        assert_eq!(faulty.try_sweep(scenario, 0..200).unwrap_err().invariant(), Some(invariant));
        assert_eq!(faulty.try_hunt(0..5000).unwrap_err().invariant(), Some(invariant));
    }
}
