use std::time::Duration;

use quorate_core::{Ratio, Refusal};

use crate::Verdict;
use crate::judge::test_history::{History, Status};

/// The nodes that `healthy-stay` would let a cluster of `nodes` throw out.
fn doubtful(nodes: u32, faults: impl Fn(History) -> History) -> Vec<u32> {
    let is_doubtful =
        |&node: &u32| match faults(History::formed(nodes)).sees(1, node, Status::Down).judge("healthy-stay") {
            (Verdict::NotJudged(reason), _) => panic!("{reason}"),
            (verdict, _) => verdict == Verdict::Held,
        };
    (1..=nodes).filter(is_doubtful).collect()
}

fn after(step: &str) -> Vec<u32> {
    doubtful(5, |history| history.step(step))
}

fn no_majority(history: History) {
    history.not_judged("healthy-stay", "lost their majority");
}

#[test]
fn a_partition_cuts_off_all_but_the_side_with_most_sound_processes() {
    assert_eq!(after(r#""do": "partition", "groups": [["n1", "n2"], ["n3", "n4", "n5"]]"#), [1, 2]);
    assert_eq!(after(r#""do": "partition", "groups": [["n1", "n2", "n3"], ["n4"], ["n5"]]"#), [4, 5]);
    let two_of_the_four_are_doubtful = |history: History| {
        let pause = |node| format!(r#""do": "pause", "node": "n{node}", "for": "2s""#);
        let split = r#""do": "partition", "groups": [["n1", "n2", "n3", "n4", "n5"], ["n6", "n7", "n8", "n9"]]"#;
        history.step(&pause(8)).step(&pause(9)).at(100.0).step(split)
    };
    assert_eq!(doubtful(9, two_of_the_four_are_doubtful), [6, 7, 8, 9]);
}

#[test]
fn a_tied_or_bridged_partition_cuts_off_every_group() {
    assert_eq!(after(r#""do": "partition", "groups": [["n1"], ["n2"]]"#), [1, 2]);
    no_majority(History::formed(5).step(r#""do": "partition", "groups": [["n1", "n2"], ["n3"]]"#));
    no_majority(History::formed(4).step(r#""do": "partition", "groups": [["n1", "n2"], ["n3", "n4"]]"#));
}

#[test]
fn a_cut_from_all_the_rest_cuts_off_the_smaller_set_and_any_other_both_ends() {
    assert_eq!(after(r#""do": "cut", "from": "n1", "to": ["n2", "n3", "n4", "n5"]"#), [1]);
    assert_eq!(after(r#""do": "cut", "from": ["n1", "n2", "n3"], "to": ["n4", "n5"]"#), [4, 5]);
    assert_eq!(after(r#""do": "cut", "from": "n2", "to": ["n1", "n2", "n3", "n4", "n5"]"#), [2]);
    assert_eq!(after(r#""do": "cut", "from": "n2", "to": "n4""#), [2, 4]);
    assert_eq!(after(r#""do": "drop", "to": "n3", "rate": 0.6, "for": "9s""#), [3]);
    assert_eq!(after(r#""do": "delay", "kind": "gossip", "from": "n3", "by": "3s", "for": "9s""#), [3]);
    no_majority(History::formed(5).step(r#""do": "drop", "rate": 0.3, "for": "2s""#));
    no_majority(History::formed(2).step(r#""do": "cut", "from": "n1", "to": "n2""#));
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
fn noise_adds_up() {
    let (loss, delay) = (
        r#""do": "drop", "from": "n2", "rate": 0.03, "for": "5s""#,
        r#""do": "delay", "to": "n3", "by": "125ms", "for": "5s""#,
    );
    assert_eq!(doubtful(5, |history| history.step(loss).step(loss).step(delay).step(delay)), [2, 3]);
    assert_eq!(doubtful(5, |history| history.step(loss).at(5.0).step(loss)), [0; 0]);
    assert_eq!(after(r#""do": "delay", "from": "n2", "by": "245ms", "for": "5s""#), [2]);
}

#[test]
fn an_outage_counts_from_one_second_however_it_ends() {
    let cut = r#""do": "drop", "from": "n2""#;
    assert_eq!(doubtful(5, |history| history.step(cut).at(0.999).step(r#""do": "heal""#)), [0; 0]);
    assert_eq!(doubtful(5, |history| history.step(cut).at(1.0).step(r#""do": "heal""#)), [2]);
    let counted = r#""do": "drop", "from": "n2", "count": 8"#;
    assert_eq!(doubtful(5, |history| history.step(counted).at(0.5).spent()), [0; 0]);
    assert_eq!(doubtful(5, |history| history.step(counted).at(1.5).spent()), [2]);
}

#[test]
fn short_outages_with_no_room_between_them_are_one() {
    let blip = r#""do": "pause", "node": "n2", "for": "900ms""#;
    assert_eq!(doubtful(5, |history| history.step(blip).at(1.8).step(blip)), [2]);
    assert_eq!(doubtful(5, |history| history.step(blip).at(1.9).step(blip)), [0; 0]);
}

#[test]
fn a_process_that_starts_behind_a_fault_is_cut_off_too() {
    let split = r#""do": "partition", "groups": [["n1", "n2", "n3"], ["n4"]], "for": "10s""#;
    History::formed(3).step(split).at(5.0).join(4).sees(1, 4, Status::Down).holds("healthy-stay");
    History::formed(3).step(split).at(10.0).join(4).sees(1, 4, Status::Down).breaks("healthy-stay", "n4");
}

#[test]
fn the_doubtful_drop_out_of_the_count_after_the_grace() {
    no_majority(History::formed(4).crash(4).at(44.9).crash(3));
    History::formed(4).crash(4).at(45.0).crash(3).holds("healthy-stay");
    no_majority(History::formed(4).step(r#""do": "drop", "to": "n4""#).at(500.0).crash(3));
    History::formed(4).step(r#""do": "drop", "to": "n4""#).crash(4).at(45.0).crash(3).holds("healthy-stay");
    no_majority(History::formed(4).step(r#""do": "down", "node": "n4", "by": "n1""#).crash(3));
}

#[test]
fn a_leaver_is_doubtful_only_near_a_fault() {
    no_majority(History::formed(4).leave(4).at(45.0).crash(3));
    no_majority(History::formed(4).crash(3).at(44.0).leave(4));
    History::formed(4).leave(4).at(45.1).crash(3).holds("healthy-stay");
    no_majority(History::formed(3).leave(3).at(45.1).crash(2));
}

#[test]
fn a_newcomer_near_a_fault_cannot_make_a_majority_but_can_cost_one() {
    no_majority(History::formed(2).join(3).at(44.0).crash(2));
    History::formed(2).join(3).at(46.0).crash(2).holds("healthy-stay");
    no_majority(History::formed(3).join(4).at(1.0).crash(4).crash(1));
}

#[test]
fn a_newcomer_behind_a_split_or_one_that_never_got_in_costs_nothing() {
    let split = r#""do": "partition", "groups": [["n1", "n2", "n6"], ["n3", "n4", "n5"]], "for": "7s""#;
    History::formed(5).step(split).at(5.0).join(7).join(6).holds("healthy-stay");
    no_majority(History::formed(2).start(3).at(100.0).crash(2));
}

#[test]
fn one_lost_cluster_voids_the_pass_but_not_the_violations_of_another() {
    no_majority(History::formed(3).found(4).at(50.0).crash(4));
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
    for bearable in [History::formed(3).settle(75.0), lossy(50_000), slow(249), drifting(0.5), drifting(2.0)] {
        bearable.holds("convergence");
    }
    History::formed(3).settle(74.9).not_judged("convergence", "`settle`");
    lossy(50_001).not_judged("convergence", "5%");
    slow(250).not_judged("convergence", "latency");
    drifting(2.1).not_judged("convergence", "twice");
}

#[test]
fn loss_or_delay_on_one_link_is_lasting_unless_something_ends_it() {
    for fault in [r#""do": "drop", "to": "n3", "rate": 0.4"#, r#""do": "delay", "to": "n3", "by": "1s""#] {
        History::formed(3).step(fault).unreachable(1, 3).not_judged("convergence", "nothing ends");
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
        let cut = r#""do": "cut", "from": "n1", "to": "n2", "for": "1ms""#;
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
fn a_cut_between_unequal_sets_that_leaves_someone_out_cuts_off_both() {
    for (from, to) in [(r#""n1""#, r#"["n2", "n3"]"#), (r#"["n2", "n3"]"#, r#""n1""#)] {
        assert_eq!(
            doubtful(7, |history| history.step(&format!(r#""do": "cut", "from": {from}, "to": {to}"#))),
            [1, 2, 3]
        );
    }
}

#[test]
fn the_side_that_a_partition_spares_is_chosen_by_its_sound_processes_alone() {
    let split = r#""do": "partition", "groups": [["n1", "n2", "n3", "n4"], ["n5", "n6", "n7"]]"#;
    let pause = |node| format!(r#""do": "pause", "node": "n{node}", "for": "2s""#);
    let history = History::formed(7).step(&pause(1)).step(&pause(2)).at(100.0).step(split);
    history.not_judged("healthy-stay", "3 sound against 4 in doubt");
}

#[test]
fn overlapping_doubts_about_one_process_count_once() {
    let pause = r#""do": "pause", "node": "n3", "for": "2s""#;
    History::formed(3).step(pause).at(5.0).step(pause).holds("healthy-stay");
    no_majority(History::formed(4).step(pause).at(100.0).step(pause).at(200.0).step(pause).crash(4));
    History::formed(4).step(pause).at(100.0).crash(4).at(200.0).step(pause).holds("healthy-stay");
}

#[test]
fn a_newcomer_counts_from_its_start_unless_it_was_kept_waiting() {
    let admitted_at = |at| History::formed(2).start(3).at(at).sees(1, 3, Status::Up).sees(3, 1, Status::Up);
    admitted_at(44.0).at(46.0).crash(2).holds("healthy-stay");
    no_majority(admitted_at(50.0).at(52.0).crash(2));
}
