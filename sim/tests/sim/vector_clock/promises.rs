//! What the design promises in the basic scenarios. `quorate test` runs the same over more seeds.

use quorate_sim::scenario::Builtin;
use quorate_sim::{Scenario, Verdict};

use super::{builtin, outcomes};

#[test]
fn neither_membership_problem_occurs_in_any_basic_scenario() {
    let basics: Vec<_> = Builtin::all().iter().filter(|builtin| builtin.group() == "basics").collect();
    assert!(basics.len() >= 16);
    for builtin in basics {
        for outcome in outcomes(builtin.scenario(), 100) {
            for name in ["single-promoter", "leave-completes", "clean-leave", "no-resurrection", "convergence"] {
                assert!(!outcome.violates(name), "{} breaks {name} in seed {}", builtin.name(), outcome.seed);
            }
        }
    }
}

fn keeps(scenario: Scenario, seeds: u64, invariants: &[&str]) {
    let name = scenario.name.clone();
    for outcome in outcomes(scenario, seeds) {
        for invariant in invariants {
            assert_eq!(outcome.verdict(invariant), Some(&Verdict::Held), "{name}: {invariant}, seed {}", outcome.seed);
        }
    }
}

#[test]
fn a_leave_hands_its_work_over_first_under_either_ownership() {
    let promises = ["clean-leave", "leave-completes", "handoff-first", "single-owner", "work-placed"];
    for name in ["clean-leave", "lost-leave-frame", "leave-in-a-blip", "leader-leaves", "rolling-deploy"] {
        keeps(builtin(name), 200, &promises);
        keeps(builtin(name).with_setting("ownership", "lease"), 20, &promises);
    }
}

#[test]
fn only_leases_protect_the_work_of_a_frozen_owner() {
    let frozen = builtin("owner-pauses-past-the-margin");
    assert!(outcomes(frozen.clone(), 20).all(|outcome| outcome.violates("single-owner")));
    keeps(frozen.with_setting("ownership", "lease"), 50, &["single-owner", "fences-grow", "work-placed"]);
}

#[test]
fn the_phi_detector_gives_the_same_outcomes() {
    for name in ["member-crash", "long-partition", "leave-in-a-blip"] {
        keeps(builtin(name).with_setting("detector", "phi"), 20, &["convergence", "healthy-stay", "single-owner"]);
    }
}
