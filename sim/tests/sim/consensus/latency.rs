//! How long changes take, in simulated time, at five nodes and 1 to 5 ms of latency.

use std::time::Duration;

use quorate_core::Status;
use quorate_sim::scenario::{Action, Launch};
use quorate_sim::{Node, Time, WorkAction};

use super::{HANDOFF, Run, SECOND, five, runs};

const SEEDS: u64 = 1000;

/// The 99th percentile of the time from `action` until the moment that `ends` picks.
fn p99(action: Action, ends: impl Fn(&Run) -> Time) -> Duration {
    let mut scenario = five().at(SECOND, action.clone());
    scenario.settle = Some(20 * SECOND);
    let start = Time::ZERO + SECOND;
    let mut times: Vec<Duration> = runs(scenario, SEEDS).map(|run| ends(&run).since(start)).collect();
    times.sort();
    let (median, p99) = (times[times.len() / 2], times[times.len() * 99 / 100 - 1]);
    println!("{action}: median {median:?}, p99 {p99:?}");
    p99
}

/// When the last of `witnesses` processes had reported it.
fn everywhere(node: Node, status: Status, witnesses: usize) -> impl Fn(&Run) -> Time {
    move |run| {
        let times: Vec<Time> = run.reports(node, status).map(|(at, _)| at).collect();
        assert_eq!(times.len(), witnesses, "seed {}", run.outcome.seed);
        times[witnesses - 1]
    }
}

#[test]
fn a_joiner_is_up_everywhere_within_100_ms() {
    let join = Action::Join(Launch::new(Node(6)).with_seeds([Node(3)]));
    assert!(p99(join, everywhere(Node(6), Status::Up, 6)) <= Duration::from_millis(100));
}

#[test]
fn a_leaver_is_removed_everywhere_within_150_ms_of_its_handoff() {
    for leaver in [Node(3), Node(1)] {
        let time = p99(Action::leave(leaver), everywhere(leaver, Status::Removed, 5));
        assert!(HANDOFF < time && time <= HANDOFF + Duration::from_millis(150));
    }
}

#[test]
fn a_crashed_member_is_removed_everywhere_within_6500_ms() {
    for victim in [Node(3), Node(1)] {
        assert!(p99(Action::crash(victim), everywhere(victim, Status::Removed, 4)) <= Duration::from_millis(6500));
    }
}

#[test]
fn the_work_of_a_crashed_member_runs_elsewhere_within_8500_ms() {
    for victim in [Node(3), Node(1)] {
        let last_start = |run: &Run| {
            assert_eq!(run.work(WorkAction::Revoke).chain(run.work(WorkAction::Release)).next(), None);
            run.work(WorkAction::Acquire).last().expect("the victim had work").0
        };
        assert!(p99(Action::crash(victim), last_start) <= Duration::from_millis(8500));
    }
}
