//! What the README reports, on fewer seeds.

use quorate_foca::{FORCED_REJOIN, design};
use quorate_sim::explore::Summary;
use quorate_sim::testing::Test;

fn foca() -> Test {
    Test::new(design()).with_shrink_budget(50)
}

fn forced_rejoins(summary: &Summary) -> u64 {
    summary.marks().find(|&(name, _)| name == FORCED_REJOIN).expect("the mark is declared").1
}

#[test]
fn crashes_and_restarts_break_nothing() {
    for scenario in ["quiet", "member-crash", "quick-restart"] {
        assert_eq!(forced_rejoins(&foca().sweep(scenario, 0..20)), 0, "{scenario}");
    }
}

#[test]
fn a_leave_completes_but_looks_like_a_failure() {
    foca().with_checks(["leave-completes", "convergence"]).sweep("lost-leave-frame", 0..20);
    assert_eq!(foca().try_run("clean-leave", 0).unwrap_err().invariant(), Some("clean-leave"));
}

#[test]
fn loss_forces_healthy_members_to_rejoin() {
    assert!(forced_rejoins(&foca().with_checks(["no-panic"]).sweep("lossy.json", 0..20)) > 0);
    assert_eq!(foca().try_sweep("lossy.json", 0..20).unwrap_err().invariant(), Some("no-resurrection"));
}

#[test]
fn a_hunt_makes_it_neither_panic_nor_spin() {
    foca().with_checks(["no-panic"]).hunt(0..50);
}
