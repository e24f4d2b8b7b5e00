//! What faults may cost, beyond what the invariants ask.

use std::time::Duration;

use quorate_core::{Refusal, Status, StopReason};
use quorate_sim::scenario::{Action, Frames};
use quorate_sim::{Ending, Fact, Node, NodeState, Observation, Scenario, Time, WorkAction};

use super::{Run, SECOND, five, runs, runs_of};

fn removals(run: &Run) -> Vec<Node> {
    (1..=5).map(Node).filter(|&node| run.reports(node, Status::Removed).next().is_some()).collect()
}

fn ending(run: &Run, node: u32) -> Option<&StopReason> {
    let NodeState::Ended(Ending::Stopped(reason)) = &run.outcome.nodes[&Node(node)] else { return None };
    Some(reason)
}

#[test]
fn the_crash_of_the_leader_interrupts_nobody_else() {
    for detector in ["deadline", "phi"] {
        for run in runs(five().with_setting("detector", detector).at(SECOND, Action::crash(Node(1))), 100) {
            assert_eq!(run.work(WorkAction::Revoke).chain(run.work(WorkAction::Release)).next(), None);
            assert_eq!(run.members_of(2), [2, 3, 4, 5]);
        }
    }
}

#[test]
fn a_three_second_partition_removes_nobody_and_stops_no_work() {
    for minority in [&[1][..], &[1, 2], &[2], &[4, 5]] {
        let sides: (Vec<_>, Vec<_>) = (1..=5).map(Node).partition(|node| minority.contains(&node.0));
        for run in runs(five().at(SECOND, Action::partition([sides.0, sides.1]).ending_after(3 * SECOND)), 100) {
            assert_eq!(removals(&run), [], "{minority:?}, seed {}", run.outcome.seed);
            assert_eq!(run.work(WorkAction::Revoke).next(), None, "{minority:?}, seed {}", run.outcome.seed);
        }
    }
}

#[test]
fn one_broken_link_costs_nobody_its_membership_or_its_work() {
    for (one, other) in [(1, 2), (2, 1), (1, 5), (2, 3)].map(|(one, other)| (Node(one), Node(other))) {
        for fault in [Action::cut([one], [other]), Action::partition([[one], [other]])] {
            for run in runs(five().at(SECOND, fault.clone()), 20) {
                assert_eq!(removals(&run), [], "{fault}");
                assert_eq!(run.work(WorkAction::Revoke).next(), None, "{fault}");
            }
        }
    }
}

#[test]
fn a_slow_leader_lets_no_lease_lapse() {
    for run in runs_of("slow-leader", 20) {
        assert_eq!(run.work(WorkAction::Revoke).next(), None, "seed {}", run.outcome.seed);
    }
}

#[test]
fn five_percent_loss_raises_no_alarm() {
    for run in runs_of("steady-loss", 200) {
        // The last view of the forming may still be on its way at time zero.
        let is_forming =
            |seen: &&Observation| matches!(seen.fact, Fact::View { .. }) && seen.at < Time::ZERO + 2 * SECOND;
        assert_eq!(run.observations.iter().find(|seen| !is_forming(seen)), None, "seed {}", run.outcome.seed);
    }
}

#[test]
fn a_leader_that_misses_most_rounds_makes_way() {
    for run in runs_of("leader-limps", 50) {
        let is_replaced =
            |fact: &Fact| matches!(fact, Fact::Leader { leader: Some(leader), .. } if leader.address != Node(1));
        let replaced = run.observations.iter().find(|seen| is_replaced(&seen.fact)).map(|seen| seen.at);
        assert!(replaced.is_some_and(|at| at < Time::ZERO + 20 * SECOND), "seed {}: {replaced:?}", run.outcome.seed);
    }
}

#[test]
fn everyone_is_still_a_member_after_a_blackout_of_any_length() {
    for millis in [1_500, 2_000, 2_300, 3_000, 4_500, 5_000, 7_000, 60_000] {
        let blackout = Action::drop_all(Frames::all()).ending_after(Duration::from_millis(millis));
        for run in runs(five().at(SECOND, blackout), 40) {
            assert_eq!(removals(&run), [], "{millis} ms, seed {}", run.outcome.seed);
            assert_eq!(run.members_of(3), [1, 2, 3, 4, 5]);
        }
    }
}

#[test]
fn without_a_quorum_nothing_changes_and_work_stops() {
    let scenario = (3..=5).fold(five(), |scenario, node| scenario.at(SECOND, Action::crash(Node(node))));
    for run in runs(scenario.at(2 * SECOND, Action::join(Node(6))), 20) {
        assert_eq!(run.members_of(1), [1, 2, 3, 4, 5]);
        assert_eq!(run.work(WorkAction::Acquire).next(), None);
        let revoked: Vec<Time> = run.work(WorkAction::Revoke).map(|(at, ..)| at).collect();
        assert!(revoked.len() >= 3 && revoked.iter().all(|&at| at <= Time::ZERO + 7 * SECOND), "{revoked:?}");
    }
}

#[test]
fn a_recovery_waits_out_every_lease_and_raises_the_generation() {
    for run in runs_of("recover-after-majority-dies", 20) {
        let (first, ..) = run.work(WorkAction::Acquire).next().unwrap();
        let (recovered, _) = run.reports(Node(1), Status::Removed).next().unwrap();
        assert!(first.since(recovered) >= Duration::from_millis(7_333));
        assert_eq!(run.work(WorkAction::Acquire).filter(|&(at, ..)| at < first + SECOND).count(), 9);
        assert_eq!(run.outcome.verdict("fences-grow").unwrap().name(), "held");
    }
}

#[test]
fn a_recovery_is_refused_while_a_quorum_answers() {
    for run in runs_of("recover-with-quorum", 20) {
        let is_refusal = |fact: &Fact| matches!(fact, Fact::Refused { refusal: Refusal::QuorumAnswers, .. });
        assert_eq!(run.observations.iter().filter(|seen| is_refusal(&seen.fact)).count(), 2);
    }
}

#[test]
fn a_leaver_tells_how_its_leave_ended() {
    let leave = five().at(SECOND, Action::leave(Node(3)));
    let cut_off = leave.clone().at(Duration::ZERO, Action::drop_all(Frames::all().sent_by([Node(3)])));
    let stranded = [1, 2, 4].into_iter().fold(leave.clone(), |all, node| all.at(SECOND, Action::crash(Node(node))));
    for (scenario, reason) in
        [(leave, StopReason::Left), (cut_off, StopReason::Removed), (stranded, StopReason::LeaveDeadline)]
    {
        runs(scenario, 20).for_each(|run| assert_eq!(ending(&run, 3), Some(&reason)));
    }
}

#[test]
fn work_that_is_never_released_is_revoked_in_time_for_the_removal() {
    for run in runs(Scenario::new(3).with_work(1, 0, 60 * SECOND).at(SECOND, Action::leave(Node(1))), 20) {
        assert_eq!(run.work(WorkAction::Revoke).next().map(|(at, ..)| at), Some(Time::ZERO + 26 * SECOND));
        assert_eq!(ending(&run, 1), Some(&StopReason::Left));
    }
}

#[test]
fn a_joiner_with_another_lease_is_told_why_it_is_refused() {
    let reason = StopReason::Refused("its `lease` is 20s, and the cluster's is 6s".to_owned());
    runs_of("joiner-with-another-lease", 5).for_each(|run| assert_eq!(ending(&run, 4), Some(&reason)));
}
