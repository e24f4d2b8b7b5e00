//! What the handshake and leases promise beyond the invariants, which the scenarios' `expect` blocks cover.

use quorate_core::{Refusal, Status, StopReason};
use quorate_sim::{
    Design, Ending, Fact, Node, NodeState, Observation, Outcome, Scenario, Simulation, Time, Verdict, WorkAction,
};
use rayon::prelude::*;

const HANDSHAKE: (&str, &str) = ("leave", "handshake");

fn lww(name: &str, settings: &[(&str, &str)]) -> Simulation {
    let scenario = Scenario::builtin(name).unwrap();
    let scenario = settings.iter().fold(scenario, |scenario, &(name, value)| scenario.with_setting(name, value));
    Simulation::new(scenario, &Design::builtin("lww").unwrap()).unwrap()
}

fn sweep(simulation: &Simulation, seeds: u64) -> Vec<Outcome> {
    (0..seeds).into_par_iter().map(|seed| simulation.run(seed).unwrap()).collect()
}

fn count(outcomes: &[Outcome], invariant: &str, verdict: &Verdict) -> usize {
    outcomes.iter().filter(|outcome| outcome.verdict(invariant) == Some(verdict)).count()
}

/// The facts from time zero on.
fn facts(simulation: &Simulation, seed: u64) -> Vec<Fact> {
    let mut observations = Vec::<Observation>::new();
    simulation.observe(seed, &mut observations).unwrap();
    observations.into_iter().filter(|seen| seen.at >= Time::ZERO).map(|seen| seen.fact).collect()
}

#[test]
fn the_handshake_leaves_cleanly_whichever_frames_are_lost() {
    for name in ["clean-leave", "lost-leave-frame", "leave-in-a-blip"] {
        let outcomes = sweep(&lww(name, &[HANDSHAKE]), 1000);
        for invariant in ["clean-leave", "leave-completes", "handoff-first"] {
            assert_eq!(count(&outcomes, invariant, &Verdict::Held), 1000, "{invariant} in {name}");
        }
    }
    assert_eq!(count(&sweep(&lww("clean-leave", &[]), 20), "handoff-first", &Verdict::Violated), 20);
}

#[test]
fn one_acknowledgment_is_not_enough() {
    let unclean =
        |acks| count(&sweep(&lww("handshake-one-ack", &[("leave-acks", acks)]), 40), "clean-leave", &Verdict::Violated);
    assert_eq!(unclean("all"), 0);
    assert!(unclean("one") > 0);
}

#[test]
fn leases_keep_one_owner_through_a_long_partition() {
    assert_eq!(count(&sweep(&lww("long-partition", &[]), 20), "single-owner", &Verdict::Violated), 20);
    let leased = sweep(&lww("long-partition", &[("ownership", "lease")]), 200);
    assert_eq!(count(&leased, "single-owner", &Verdict::Held), 200);
    assert_eq!(count(&leased, "fences-grow", &Verdict::Held), 200);
}

#[test]
fn a_leaver_says_whether_it_was_removed_or_gave_up() {
    for (name, leaver, reason) in [
        ("handshake-leader-leaves", 1, StopReason::Left),
        ("handshake-leader-dies", 3, StopReason::Left),
        ("handshake-last-node", 1, StopReason::Left),
        ("handshake-all-at-once", 4, StopReason::Left),
        ("handshake-still-joining", 6, StopReason::Left),
        ("handshake-overdue", 3, StopReason::Left),
        ("handshake-under-old-leader", 6, StopReason::LeaveDeadline),
    ] {
        for outcome in sweep(&lww(name, &[]), 10) {
            let ending = NodeState::Ended(Ending::Stopped(reason.clone()));
            assert_eq!(outcome.nodes[&Node(leaver)], ending, "{name}, seed {}", outcome.seed);
        }
    }
}

#[test]
fn a_leavers_work_starts_elsewhere_only_after_its_release() {
    let simulation = lww("handshake-leader-leaves", &[]);
    for seed in 0..20 {
        let facts = facts(&simulation, seed);
        let work = |fact: &Fact| match *fact {
            Fact::Work { by, item, action, .. } => Some((by.address, item, action)),
            _ => None,
        };
        let moves: Vec<_> = facts.iter().filter_map(work).collect();
        let mut handed_over = 0;
        for (position, &(node, item, action)) in moves.iter().enumerate() {
            if (node, action) == (Node(1), WorkAction::Released) {
                let taken_over =
                    moves.iter().position(|&(_, other, action)| other == item && action == WorkAction::Acquire);
                assert!(taken_over > Some(position), "seed {seed}, {item:?}");
                handed_over += 1;
            }
        }
        assert_eq!(handed_over, 3, "n1 has the singleton and two shards");
    }
}

#[test]
fn overdue_work_is_revoked_before_the_removal() {
    let facts = facts(&lww("handshake-overdue", &[]), 0);
    let revoked = facts.iter().rposition(|fact| matches!(fact, Fact::Work { action: WorkAction::Revoke, .. }));
    let removed = facts.iter().position(|fact| matches!(fact, Fact::Member { status: Status::Removed, .. }));
    assert!(revoked.unwrap() < removed.unwrap());
}

#[test]
fn a_second_leave_is_refused() {
    let facts = facts(&lww("handshake-called-twice", &[]), 0);
    assert!(facts.iter().any(|fact| matches!(fact, Fact::Refused { refusal: Refusal::InProgress, .. })));
}
