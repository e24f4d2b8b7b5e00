use std::time::Duration;

use quorate_core::{Ratio, Refusal, StopReason};

use crate::Verdict;
use crate::judge::test_history::{History, Status};

// These histories have the grace of a design that declares no waits, which is 45 s.

/// The nodes that `healthy-stay` would let a cluster of `nodes` throw out.
fn expendable(nodes: u32, faults: impl Fn(History) -> History) -> Vec<u32> {
    let may_go = |&node: &u32| match faults(History::formed(nodes)).sees(1, node, Status::Down).judge("healthy-stay") {
        (Verdict::NotJudged(reason), _) => panic!("{reason}"),
        (verdict, _) => verdict == Verdict::Held,
    };
    (1..=nodes).filter(may_go).collect()
}

fn after(step: &str) -> Vec<u32> {
    expendable(5, |history| history.step(step).at(8.0))
}

/// Whether the sound are a majority now, so that throwing n1 out is judged.
fn has_majority(history: History) -> bool {
    history.sees(1, 1, Status::Down).judge("healthy-stay").0 == Verdict::Violated
}

fn pause(node: u32, length: &str) -> String {
    format!(r#""do": "pause", "node": "n{node}", "for": "{length}""#)
}

/// The nodes `by` remove `node`.
fn removed(history: History, node: u32, by: &[u32]) -> History {
    by.iter().fold(history, |history, &by| history.sees(by, node, Status::Removed))
}

#[test]
fn a_network_fault_cuts_off_all_but_its_greatest_side() {
    assert_eq!(after(r#""do": "partition", "groups": [["n1", "n2"], ["n3", "n4", "n5"]]"#), [1, 2]);
    assert_eq!(after(r#""do": "partition", "groups": [["n1", "n2", "n3"], ["n4"], ["n5"]]"#), [4, 5]);
    assert_eq!(after(r#""do": "cut", "from": "n1", "to": ["n2", "n3", "n4", "n5"]"#), [1]);
    assert_eq!(after(r#""do": "cut", "from": ["n1", "n2", "n3"], "to": ["n4", "n5"]"#), [4, 5]);
    assert_eq!(after(r#""do": "cut", "from": "n2", "to": ["n1", "n2", "n3", "n4", "n5"]"#), [2]);
    assert_eq!(after(r#""do": "drop", "to": "n3", "rate": 0.6, "for": "9s""#), [3]);
    assert_eq!(after(r#""do": "delay", "kind": "gossip", "from": "n3", "by": "3s", "for": "9s""#), [3]);
    assert!(!has_majority(History::formed(5).step(r#""do": "drop", "rate": 0.3, "for": "2s""#).at(9.0)));
    assert!(!has_majority(
        History::formed(4).step(r#""do": "partition", "groups": [["n1", "n2"], ["n3", "n4"]]"#).at(9.0)
    ));
}

#[test]
fn where_others_bridge_a_fault_either_side_may_go_but_the_work_must_run() {
    assert_eq!(after(r#""do": "cut", "from": "n2", "to": "n4""#), [2, 4]);
    assert_eq!(after(r#""do": "partition", "groups": [["n1", "n2"], ["n3"]]"#), [1, 2, 3]);
    History::formed(3).step(r#""do": "cut", "from": "n1", "to": "n2""#).breaks("work-available", "to the end");
}

#[test]
fn leave_frames_the_lease_store_and_noise_cut_off_nobody() {
    for step in [
        r#""do": "drop", "kind": "leave""#,
        r#""do": "delay", "kind": "leave-ack", "by": "1m""#,
        r#""do": "partition", "groups": [["n1"], ["lease"]]"#,
        r#""do": "cut", "from": "lease", "to": "n1""#,
        r#""do": "cut", "from": "n1", "to": "lease""#,
        r#""do": "drop", "from": "n2", "rate": 0.05"#,
        r#""do": "delay", "from": "n2", "by": "244ms""#,
        r#""do": "drop", "from": "n2", "count": 1"#,
    ] {
        assert_eq!(after(step), [0; 0], "{step}");
    }
}

#[test]
fn with_no_heartbeats_to_spare_one_lossy_member_may_cost_any_other_its_place() {
    let lossy = |history: History, down_after| {
        let history = history.offering(|it| it.timing.down_after = Duration::from_millis(down_after));
        history.step(r#""do": "drop", "from": "n1", "rate": 0.4, "for": "9s""#).at(8.0)
    };
    assert_eq!(expendable(3, |history| lossy(history, 4000)), [1]);
    assert_eq!(expendable(3, |history| lossy(history, 3999)), [1, 2, 3]);
}

#[test]
fn noise_adds_up() {
    let (loss, delay) = (
        r#""do": "drop", "from": "n2", "rate": 0.03, "for": "5s""#,
        r#""do": "delay", "to": "n3", "by": "125ms", "for": "5s""#,
    );
    assert_eq!(expendable(5, |history| history.step(loss).step(loss).step(delay).step(delay).at(5.0)), [2, 3]);
    assert_eq!(expendable(5, |history| history.step(loss).at(5.0).step(loss).at(9.0)), [0; 0]);
    assert_eq!(after(r#""do": "delay", "from": "n2", "by": "245ms", "for": "5s""#), [2]);
}

#[test]
fn an_outage_counts_from_one_second_however_it_ends() {
    let with = |step: &str| History::formed(2).step(step);
    let (cut, heal) = (r#""do": "drop", "from": "n2""#, r#""do": "heal""#);
    assert!(has_majority(with(cut).at(0.999).step(heal).at(9.0)));
    assert!(!has_majority(with(cut).at(1.0).step(heal).at(9.0)));
    let counted = r#""do": "drop", "from": "n2", "count": 8"#;
    assert!(has_majority(with(counted).at(0.5).spent().at(9.0)));
    assert!(!has_majority(with(counted).at(1.5).spent().at(9.0)));
    assert!(has_majority(with(counted).at(60.0)), "a count that is never used up is no lasting fault");
}

#[test]
fn blips_with_no_room_between_them_are_one_outage() {
    let twice = |at| History::formed(2).step(&pause(2, "900ms")).at(at).step(&pause(2, "900ms")).at(9.0);
    assert!(!has_majority(twice(1.8)));
    assert!(has_majority(twice(1.9)));
}

#[test]
fn a_process_is_sound_again_once_it_has_been_healthy_for_the_grace() {
    let both_pause = |gap: f64| History::formed(3).step(&pause(2, "1s")).at(gap).step(&pause(3, "1s")).at(gap + 1.0);
    assert!(!has_majority(both_pause(44.9)));
    assert!(has_majority(both_pause(45.1)));
    both_pause(1.0).holds("convergence");
    assert_eq!(expendable(3, |history| history.step(&pause(2, "9s")).at(50.0)), [2]);
    assert_eq!(expendable(3, |history| history.step(&pause(2, "9s")).at(54.0)), [0; 0]);
}

#[test]
fn a_process_that_was_evicted_during_its_outage_is_never_sound_again() {
    let paused = || History::formed(3).step(&pause(3, "10s")).at(6.0);
    let then_a_crash = |history: History| history.at(10.0).resume(3).at(100.0).crash(2).at(101.0);
    assert!(has_majority(then_a_crash(paused())));
    assert!(!has_majority(then_a_crash(removed(paused(), 3, &[2]))));
    // A design cannot excuse itself by evicting the healthy.
    assert!(has_majority(removed(History::formed(3).at(6.0), 3, &[2]).at(100.0).crash(2).at(101.0)));
}

/// A design may drop either side of a tie, so it cannot also be held to run on the side that it dropped.
#[test]
fn a_process_that_was_evicted_in_a_tied_split_is_never_sound_again() {
    let split =
        || History::formed(4).step(r#""do": "partition", "groups": [["n1", "n2"], ["n3", "n4"]], "for": "10s""#);
    let then_a_crash = |history: History| history.at(100.0).crash(2).at(101.0);
    assert!(has_majority(then_a_crash(split())));
    assert!(!has_majority(then_a_crash(removed(removed(split().at(6.0), 3, &[2]), 4, &[2]))));
}

#[test]
fn a_slow_clock_stretches_the_grace() {
    let slow = |history: History| history.step(r#""do": "drift", "node": "n1", "rate": 0.5"#);
    assert_eq!(expendable(3, |history| slow(history).step(&pause(2, "9s")).at(60.0)), [2]);
}

#[test]
fn a_process_that_starts_behind_a_fault_is_cut_off_too() {
    let split = r#""do": "partition", "groups": [["n1", "n2", "n3"], ["n4"]], "for": "10s""#;
    let dropped = |at| History::formed(3).step(split).at(at).join(4).at(12.0).sees(1, 4, Status::Down);
    dropped(5.0).holds("healthy-stay");
    dropped(10.0).breaks("healthy-stay", "n4");
}

#[test]
fn the_dead_count_until_a_majority_has_had_the_grace_to_remove_them() {
    assert!(!has_majority(History::formed(4).crash(4).at(44.9).crash(3).at(100.0)));
    assert!(has_majority(History::formed(4).crash(4).at(45.1).crash(3).at(100.0)));
    assert!(!has_majority(History::formed(4).step(r#""do": "drop", "to": "n4""#).at(500.0).crash(3).at(600.0)));
    assert!(!has_majority(History::formed(4).step(r#""do": "down", "node": "n4", "by": "n1""#).crash(3).at(9.0)));
}

#[test]
fn a_member_that_all_have_removed_no_longer_counts() {
    let second_crash = |by| removed(History::formed(4).crash(4).at(5.0), 4, by).at(10.0).crash(3).at(60.0);
    assert!(has_majority(second_crash(&[1, 2, 3])));
    assert!(!has_majority(second_crash(&[1, 3])));
}

#[test]
fn a_machine_in_a_crash_loop_counts_once() {
    let looping = (1..9).fold(History::formed(3).crash(3), |history, turn| history.at(turn.into()).join(3).crash(3));
    assert!(has_majority(looping.at(10.0)));
}

#[test]
fn a_leaver_counts_only_near_a_fault() {
    assert!(has_majority(History::formed(3).leave(2).leave(3).at(1.0)));
    assert!(!has_majority(History::formed(4).crash(3).at(1.0).leave(4).at(2.0)));
    assert!(has_majority(History::formed(4).leave(4).left(4).at(50.0).crash(3).at(51.0)));
}

#[test]
fn a_leaver_that_says_it_has_left_no_longer_counts() {
    let stops =
        |at, reason| History::formed(4).leave(4).at(at).crash(3).end(4, crate::Ending::Stopped(reason)).at(70.0);
    assert!(has_majority(stops(1.0, StopReason::Left)));
    assert!(!has_majority(stops(1.0, StopReason::Left).at(45.0)));
    assert!(!has_majority(stops(1.0, StopReason::Removed)));
    // By then it may only have run out of time.
    assert!(!has_majority(stops(15.0, StopReason::Left)));
}

#[test]
fn a_leaver_still_counts_for_those_who_were_thrown_out_unawares() {
    let split = r#""do": "partition", "groups": [["n1", "n2"], ["n3", "n4"]], "for": "20s""#;
    let leaving = History::formed(4).step(split).leave(1).leave(2).at(5.0);
    let left = crate::Ending::Stopped(StopReason::Left);
    let closed = removed(removed(leaving, 3, &[1, 2]), 4, &[1, 2]).at(6.0).end(1, left.clone()).end(2, left);
    closed.settle(200.0).not_judged("work-placed", "majority");
}

#[test]
fn a_leave_after_a_crash_that_could_be_seen_must_not_strand_the_rest() {
    let left = crate::Ending::Stopped(StopReason::Left);
    let patient = |at| History::formed(3).crash(3).at(at).leave(2).end(2, left.clone());
    // The grace is 45 s here, and the leaver can wait for 30 s.
    assert!(has_majority(patient(15.0).at(61.0)));
    assert!(!has_majority(patient(14.9).at(61.0)));
    assert!(!has_majority(patient(15.0).at(16.0).step(&pause(1, "1ms")).at(62.0)));
}

#[test]
fn a_newcomer_near_a_fault_can_cost_a_majority_before_it_can_make_one() {
    assert!(has_majority(History::formed(2).join(3).at(1.0).crash(2).at(2.0)));
    let after_a_blip = |at: f64| History::formed(2).step(&pause(1, "1ms")).join(3).at(1.0).crash(2).at(at);
    assert!(!has_majority(after_a_blip(44.0)));
    assert!(has_majority(after_a_blip(46.0)));
    assert!(has_majority(History::formed(1).start(2).start(3).at(1.0).crash(2).crash(3).at(2.0)));
}

/// Seeds found a cluster of three and run it for a while. Nobody holds the singleton from 100 s on.
fn seeded(seeds: &[u32]) -> History {
    let start =
        |history: History, node| if seeds.contains(&node) { history.seed(node, seeds) } else { history.start(node) };
    let founded = (1..=3).fold(History::formed(0), start).sees(1, 1, Status::Up).acquire(1, 1);
    let meet = |history, by| (1..=3).fold(history, |history: History, member| history.sees(by, member, Status::Up));
    (1..=3).fold(founded, meet).at(100.0).work(1, crate::WorkAction::Revoke)
}

#[test]
fn a_cluster_that_seeds_founded_needs_one_of_them() {
    seeded(&[1]).crash(2).breaks("work-available", "from 100.000s to the end");
    seeded(&[1]).crash(1).not_judged("work-available", "lost their majority at 100.000s");
}

#[test]
fn all_the_seeds_are_enough_whatever_was_lost() {
    let one_is_back = || seeded(&[1, 2, 3]).crash(2).crash(3).at(103.0).seed(2, &[1, 2, 3]);
    one_is_back().not_judged("work-available", "lost their majority");
    one_is_back().seed(3, &[1, 2, 3]).breaks("work-available", "to the end");
    one_is_back().seed(3, &[1, 2, 3]).at(147.0).acquire(2, 2).holds("work-available");
    one_is_back().seed(3, &[1, 2, 3]).breaks("join-completes", "n2");
    let restarts = |history: History, turn: u32| history.at((turn * 20).into()).stop(2).seed(2, &[1, 2, 3]);
    (6..12).fold(one_is_back().seed(3, &[1, 2, 3]), restarts).acquire(2, 2).breaks("work-available", "until 220");
}

#[test]
fn a_seed_in_a_crash_loop_is_not_sound() {
    let looping = (11..20).fold(seeded(&[1]), |history, turn| history.at(f64::from(turn * 10)).crash(1).seed(1, &[1]));
    looping.at(200.0).acquire(1, 2).holds("work-available");
}

#[test]
fn the_seeds_need_to_reach_only_each_other() {
    let split = r#""do": "partition", "groups": [["n1"], ["n2", "n3"]]"#;
    seeded(&[1]).step(split).breaks("work-available", "to the end");
    assert_eq!(seeded(&[1, 2]).step(split).crash(2).judge("work-available").0.name(), "not-judged");
}

/// One of two seeds with this fault is not healthy, so the only seed with it is not either.
#[test]
fn a_seed_that_loses_most_of_its_own_frames_is_not_healthy() {
    let lossy = |node: &str| format!(r#""do": "drop", "from": "{node}", "rate": 0.7"#);
    for seeds in [&[1][..], &[1, 2]] {
        let (verdict, _) = seeded(seeds).step(&lossy("n1")).crash(2).judge("work-available");
        assert_eq!(verdict.name(), "not-judged");
    }
    seeded(&[1]).step(&lossy("n3")).crash(2).breaks("work-available", "to the end");
}

#[test]
fn seeds_are_not_enough_while_a_cluster_that_needs_none_may_be_alive() {
    let restarted = || History::formed(3).acquire(1, 1).crash(1).crash(2).seed(1, &[1, 2]).seed(2, &[1, 2]);
    assert_eq!(restarted().judge("work-available").0.name(), "not-judged");
    restarted().crash(3).breaks("work-available", "to the end");
}

#[test]
fn one_lost_deployment_voids_the_pass_but_not_the_violations_of_another() {
    History::formed(3).found(4).at(50.0).crash(4).not_judged("healthy-stay", "lost their majority");
    History::formed(3).found(4).at(50.0).crash(4).stop(3).breaks("healthy-stay", "n3");
}

#[test]
fn end_checks_need_time_a_usable_network_and_usable_clocks() {
    let lossy =
        |millionths| History::formed_with(3, |scenario| scenario.network.loss = Ratio::from_millionths(millionths));
    let slow = |millis| {
        History::formed_with(3, |scenario| scenario.network.latency = Duration::ZERO..=Duration::from_millis(millis))
    };
    let drifting = |rate| History::formed(3).step(&format!(r#""do": "drift", "node": "n1", "rate": {rate}"#));
    for bearable in [History::formed(3).settle(45.0), lossy(50_000), slow(249), drifting(0.5), drifting(2.0)] {
        bearable.holds("convergence");
    }
    History::formed(3).settle(44.9).not_judged("convergence", "`settle`");
    History::formed(3).leave(3).settle(74.9).not_judged("convergence", "`settle`");
    lossy(50_001).not_judged("convergence", "5%");
    slow(250).not_judged("convergence", "latency");
    drifting(2.1).not_judged("convergence", "lost their majority");
    // The slow node's heartbeat takes 1s, and the fast one gives up on it after two thirds of `unreachable-after`.
    let apart = |millis| {
        let history = drifting(0.5).step(r#""do": "drift", "node": "n2", "rate": 1.5"#);
        history.offering(|it| it.timing.unreachable_after = std::time::Duration::from_millis(millis))
    };
    apart(1500).holds("convergence");
    apart(1499).not_judged("convergence", "lost their majority");
    History::formed(0).not_judged("convergence", "no node ran");
}

#[test]
fn loss_or_delay_on_one_link_is_lasting_unless_something_ends_it() {
    for fault in [r#""do": "drop", "to": "n3", "rate": 0.4"#, r#""do": "delay", "to": "n3", "by": "1s""#] {
        History::formed(3).step(fault).unreachable(1, 3).not_judged("convergence", "nothing ends");
        History::formed(3).step(fault).breaks("work-placed", "nowhere");
        History::formed(3).step(fault).at(9.0).step(r#""do": "heal""#).unreachable(1, 3).breaks("convergence", "n3");
    }
    History::formed(3).step(r#""do": "drop", "to": "n3", "rate": 1"#).unreachable(1, 3).breaks("convergence", "n3");
}

fn leave_after(steps: &[&str]) -> Verdict {
    steps
        .iter()
        .fold(History::formed(5), |history, step| history.step(step))
        .at(10.0)
        .leave(3)
        .left(3)
        .judge("clean-leave")
        .0
}

#[test]
fn a_leave_is_judged_through_skew_lost_leave_frames_and_one_blip() {
    let calm = [
        r#""do": "skew", "node": "n1", "by": "1h""#,
        r#""do": "drop", "kind": "leave", "rate": 0.5"#,
        r#""do": "drop", "kind": "leave-ack", "rate": 0.5"#,
        r#""do": "drop", "kind": "leave", "count": 30"#,
        r#""do": "drop", "from": "n3", "for": "999ms""#,
    ];
    assert_eq!(leave_after(&calm), Verdict::Held);
    for extra in &calm[1..] {
        assert_eq!(leave_after(&[&calm[..], &[extra]].concat()).name(), "not-judged", "{extra}");
    }
}

#[test]
fn a_leave_deadline_that_is_too_short_for_the_weather_voids_it() {
    let hurried = |latency| {
        History::formed_with(5, |it| it.network.latency = Duration::ZERO..=Duration::from_millis(latency))
            .offering(|it| it.timing.leave_deadline = Duration::from_secs(7))
    };
    hurried(5).step(&pause(1, "600ms")).leave(3).left(3).holds("clean-leave");
    hurried(5).step(&pause(1, "700ms")).leave(3).left(3).not_judged("clean-leave", "too near");
    hurried(100).leave(3).left(3).not_judged("clean-leave", "latency");
    let lossy = r#""do": "drop", "kind": "leave", "rate": 0.5"#;
    hurried(5).step(lossy).leave(3).left(3).not_judged("clean-leave", "too near");
}

#[test]
fn any_other_fault_near_a_leave_voids_it() {
    for step in [
        r#""do": "drop", "kind": "leave""#,
        r#""do": "drop", "kind": "leave", "rate": 0.51"#,
        r#""do": "pause", "node": "n1", "for": "1s""#,
        r#""do": "drift", "node": "n1", "rate": 1.01"#,
        r#""do": "down", "node": "n5", "by": "n1""#,
        r#""do": "drop", "rate": 0.01"#,
    ] {
        assert_eq!(leave_after(&[step]).name(), "not-judged", "{step}");
    }
    History::formed_with(3, |s| s.network.loss = Ratio::from_percent(1))
        .leave(3)
        .left(3)
        .not_judged("clean-leave", "loses");
    History::formed_with(3, |s| s.work.handoff = Duration::from_secs(10))
        .leave(3)
        .left(3)
        .not_judged("clean-leave", "handoff");
}

#[test]
fn a_fault_is_near_a_leave_for_the_grace_before_it() {
    History::formed(5).crash(5).at(45.0).leave(3).left(3).not_judged("clean-leave", "too near");
    History::formed(5).crash(5).at(45.1).leave(3).left(3).holds("clean-leave");
    let drift = |rate| format!(r#""do": "drift", "node": "n1", "rate": {rate}"#);
    History::formed(5).step(&drift(1.1)).at(1.0).step(&drift(1.0)).at(47.0).leave(3).left(3).holds("clean-leave");
}

#[test]
fn restarting_a_leaver_is_a_fault_only_before_its_deadline() {
    let restarted = |at| History::formed(5).leave(3).left(3).at(at).step(r#""do": "restart", "node": "n3""#);
    restarted(29.9).not_judged("clean-leave", "too near");
    restarted(30.0).holds("clean-leave");
}

#[test]
fn no_leave_is_judged_once_the_majority_is_gone() {
    History::formed(3).crash(1).crash(2).at(100.0).leave(3).stop(3).not_judged("clean-leave", "majority");
}

#[test]
fn recover_voids_safety_only_if_it_leaves_a_running_member_out() {
    let recover = r#""do": "recover", "node": "n1""#;
    let split = r#""do": "partition", "groups": [["n1"], ["n2", "n3"]], "for": "20s""#;
    let two_owners = |history: History| history.at(30.0).acquire(1, 1).acquire(2, 2);
    two_owners(History::formed(3).step(split).at(10.0).step(recover)).not_judged("single-owner", "while n2 still ran");
    two_owners(History::formed(3).step(recover).at(10.0).step(split)).not_judged("single-owner", "recover");
    let paused = History::formed(3).step(r#""do": "pause", "node": "n3", "for": "5s""#).step(recover);
    two_owners(paused).not_judged("single-owner", "while n3 still ran");
    let resurrects = History::formed(3).step(split).step(recover).sees(1, 2, Status::Removed).at(30.0);
    resurrects.sees(1, 2, Status::Up).not_judged("no-resurrection", "recover");

    two_owners(History::formed(3).step(split).at(21.0).step(recover)).breaks("single-owner", "n2");
    two_owners(History::formed(3).step(recover).at(10.1).step(split)).breaks("single-owner", "n2");
    two_owners(History::formed(4).crash(3).crash(4).at(1.0).step(recover)).breaks("single-owner", "n2");
    two_owners(History::formed(3).step(split).step(recover).refuse(1, Refusal::QuorumAnswers))
        .breaks("single-owner", "n2");
    two_owners(History::formed(3).step(split).step(recover).refuse(1, Refusal::InProgress))
        .not_judged("single-owner", "recover");
}

#[test]
fn a_recover_is_reckless_if_any_fault_may_hide_a_member_that_ran() {
    let recover = |history: History| history.step(r#""do": "recover", "node": "n1""#);
    let verdict = |history: History| history.at(30.0).acquire(1, 1).acquire(2, 2).judge("single-owner").0.name();
    let network = |loss, latency| {
        History::formed_with(3, |scenario| {
            scenario.network.loss = Ratio::from_millionths(loss);
            scenario.network.latency = Duration::ZERO..=Duration::from_millis(latency);
        })
    };
    let with = |step| History::formed(3).step(step);
    for reckless in [
        recover(network(50_001, 5)),
        recover(network(0, 250)),
        recover(with(r#""do": "cut", "from": "n1", "to": "n3""#)),
        recover(with(r#""do": "cut", "from": "n3", "to": "n1""#)),
        recover(History::formed(3)).at(1.0).crash(3),
    ] {
        assert_eq!(verdict(reckless), "not-judged");
    }
    let cut_off_newcomer = r#""do": "drop", "to": "n4""#;
    for careful in [
        recover(network(50_000, 249)),
        recover(with(r#""do": "cut", "from": "n2", "to": "n3""#)),
        recover(with(r#""do": "drop", "from": "n3", "rate": 0.01"#)),
        recover(History::formed(3).crash(3)),
        recover(with(cut_off_newcomer)).at(1.0).join(4),
        recover(with(cut_off_newcomer).found(4)),
    ] {
        assert_eq!(verdict(careful), "violated");
    }
}

#[test]
fn a_reckless_recover_voids_only_the_leaves_that_it_precedes_or_interrupts() {
    let reckless = |history: History| {
        let cut = r#""do": "cut", "from": "n1", "to": "n2", "for": "2s""#;
        history.step(cut).step(r#""do": "recover", "node": "n1""#)
    };
    reckless(History::formed(5)).at(100.0).leave(3).left(3).not_judged("clean-leave", "recover");
    reckless(History::formed(5).leave(3).left(3).at(35.0)).holds("clean-leave");
}

#[test]
fn blips_and_lost_leave_frames_count_only_near_the_leave_and_as_they_add_up() {
    let blip = r#""do": "pause", "node": "n1", "for": "500ms""#;
    History::formed(5).step(blip).at(60.0).step(blip).leave(3).left(3).at(95.0).step(blip).holds("clean-leave");
    let some = r#""do": "drop", "kind": "leave", "rate": 0.29"#;
    assert_eq!(leave_after(&[some, some]), Verdict::Held);
    assert_eq!(leave_after(&[some, some, some]).name(), "not-judged");
    assert_eq!(leave_after(&[r#""do": "drop", "kind": "leave", "rate": 0.9, "count": 3"#]), Verdict::Held);
    assert_eq!(leave_after(&[r#""do": "drop", "kind": "leave", "for": "900ms""#]), Verdict::Held);
}

#[test]
fn a_blip_or_a_process_that_never_got_in_makes_no_recover_reckless() {
    let two_owners = |history: History| history.at(30.0).acquire(1, 1).acquire(2, 2);
    let recover = r#""do": "recover", "node": "n1""#;
    two_owners(History::formed(3).step(recover).at(9.0).step(&pause(2, "1ms"))).breaks("single-owner", "n2");
    two_owners(History::formed(3).start(4).step(&pause(4, "9s")).step(recover)).breaks("single-owner", "n2");
}
