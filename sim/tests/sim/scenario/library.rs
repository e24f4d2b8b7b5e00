use std::collections::BTreeSet;
use std::time::Duration;

use quorate_core::FrameKind;
use quorate_sim::scenario::{Action, Builtin, Frames, StepKind};
use quorate_sim::scenario::{Place, ScenarioText};
use quorate_sim::{Node, Scenario};

use super::EVERYTHING;

#[test]
fn every_built_in_scenario_loads_under_its_own_name_and_round_trips() {
    let mut names = BTreeSet::new();
    for builtin in Builtin::all() {
        let scenario = builtin.scenario();
        assert_eq!(scenario.name, builtin.name());
        assert!(names.insert(builtin.name()), "two scenarios are called {}", builtin.name());
        assert_eq!(Scenario::parse(scenario.to_json().as_bytes()), Ok(scenario));
    }
    assert_eq!(Builtin::find("Field/Flapping_Member").map(Builtin::group), Some("field"));
    assert_eq!(Builtin::find("pekko/flapping-member"), None);
}

#[test]
fn a_version_1_file_with_every_verb_of_the_first_release_is_written_back_byte_for_byte() {
    let scenario = Scenario::parse(EVERYTHING.as_bytes()).unwrap();
    let verbs: BTreeSet<_> = scenario.steps.iter().map(|step| step.action.kind()).collect();
    assert!(verbs.iter().eq(StepKind::ALL.iter().take_while(|&&verb| verb != StepKind::Fail)));
    assert_eq!(scenario.to_json(), EVERYTHING);
}

#[test]
fn code_builds_the_same_steps_as_a_file() {
    let second = Duration::from_secs(1);
    let built = Scenario::new(5)
        .at(second, Action::drop_first(1, Frames::of(FrameKind::Leave).sent_by([Node(3)]).sent_to([Node(2)])))
        .at(second, Action::leave(Node(3)));
    assert_eq!(built.steps, Scenario::builtin("lost-leave-frame").unwrap().steps);
    assert_eq!(built.steps[0].to_string(), "at 1s, the next leave frame from n3 to n2 is lost");
}

#[test]
fn a_scenario_built_in_code_keeps_the_rules_of_a_file() {
    let error = Scenario::new(3).at(Duration::ZERO, Action::crash(Node(4))).validate().unwrap_err();
    assert_eq!(error.to_string(), "steps[0].node: n4 is never started: this scenario has n1, n2, n3");
    let endless = Scenario::new(3).at(Duration::MAX, Action::pause(Node(1), Duration::MAX));
    assert!(endless.validate().unwrap_err().message().contains("30 days"));
}

#[test]
fn a_step_on_a_thousand_nodes_is_described_in_a_line() {
    let action =
        Action::partition([(1..=500).map(Node).collect(), (501..=1000).step_by(2).map(Node).collect::<Vec<_>>()]);
    let words = "the network splits into [n1..n500] [n501, n503, n505, n507, n509, n511 and 244 more]";
    assert_eq!(action.to_string(), words);
}

#[test]
fn a_fault_found_later_gets_its_line_and_column() {
    let source = ScenarioText::new(EVERYTHING.as_bytes()).unwrap();
    for (place, position) in [
        (Place::root().field("protocol"), (5, 15)),
        (Place::root().field("settings").key("leave"), (6, 38)),
        (Place::step(0).field("settings").field("gossip"), (13, 105)),
        (Place::expectation(0).field("holds").word("no-panic"), (32, 102)),
        (Place::step(3).field("absent"), (16, 5)),
    ] {
        let error = source.error_at(&place, "wrong");
        assert_eq!((error.line(), error.column()), position, "{place}");
    }
}
