//! Each test is one line of Quorate.

use std::time::Duration;

use pulse::Pulse;
use quorate_sim::scenario::Action;
use quorate_sim::testing::Test;
use quorate_sim::{Node, Scenario};

#[test]
fn a_crash_breaks_nothing() {
    Test::new(pulse::design()).sweep("member-crash", 0..20);
}

#[test]
fn a_long_pause_breaks_nothing() {
    let scenario = Scenario::new(4).at(Duration::from_secs(1), Action::pause(Node(2), Duration::from_secs(8)));
    Test::of::<Pulse>().sweep(scenario, 0..20);
}

#[test]
fn nobody_comes_back() {
    Test::of::<Pulse>().with_checks(["no-resurrection"]).hunt(0..20);
}

#[test]
fn without_tombstones_somebody_does() {
    let test = Test::of::<Pulse>().with_setting("tombstones", "off").with_checks(["no-resurrection"]);
    let failure = test.with_shrink_budget(200).try_hunt(0..20).unwrap_err();
    assert_eq!(failure.invariant(), Some("no-resurrection"));
}

#[test]
fn a_hunt_that_draws_settings_tries_that_by_itself() {
    let test = Test::of::<Pulse>().with_drawn_settings().with_checks(["no-resurrection"]);
    let failure = test.with_shrink_budget(200).try_hunt(0..100).unwrap_err();
    assert!(failure.to_string().contains(r#""tombstones": "false""#), "{failure}");
}

#[test]
fn a_slow_detector_breaks_our_own_invariant() {
    let failure =
        Test::new(pulse::design()).with_setting("silent-rounds", "20").try_run("member-crash", 0).unwrap_err();
    assert_eq!(failure.invariant(), Some("prompt-removal"));
}

#[test]
fn the_command_line_runs_it_by_default() {
    let output =
        std::process::Command::new(env!("CARGO_BIN_EXE_pulse")).args(["run", "member-crash", "--json"]).output();
    let json = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(json.contains(r#""protocol": "pulse""#) && json.contains(r#""prompt-removal": "held""#), "{json}");
}
