use std::ops::ControlFlow;
use std::time::Duration;

use quorate_sim::explore::{Shrinker, Sweep};
use quorate_sim::scenario::{Network, StepKind, Trigger, Work};
use quorate_sim::{Node, Scenario, Simulation};

use super::{design, hunt, simulation};

const CLUTTERED: &str = r#"{
  "nodes": 7, "supervise": "3s", "settle": "5m",
  "network": {"latency": "2ms..31ms", "duplicate": 0.1},
  "work": {"singletons": 2, "shards": 9, "handoff": "137ms"},
  "steps": [
    {"at": "1234ms", "do": "skew", "node": "n4", "by": "12ms"},
    {"at": "3217ms", "do": "join", "node": "n8"},
    {"at": "9871ms", "do": "pause", "node": "n6", "for": "31ms", "every": "1s", "times": 4},
    {"when": {"node": "n8", "is": "up"}, "after": "7113ms", "do": "pause", "node": "leader", "for": "14321ms"}
  ]
}"#;

#[test]
fn the_hunt_breaks_lww_in_five_ways_and_each_shrinks_to_five_steps() {
    let wanted = ["single-promoter", "clean-leave", "single-owner", "no-resurrection", "convergence"];
    let hunt = hunt("lww");
    let summary = Sweep::new(hunt.clone(), 0..2000).watch(|_, summary| {
        let all_found = wanted.iter().all(|name| summary.invariant(name).unwrap().violated > 0);
        if all_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let summary = summary.unwrap();
    for invariant in wanted {
        let seed = summary.invariant(invariant).unwrap().first_seed.expect(invariant);
        let shrunk = Shrinker::new(invariant).shrink(&hunt.simulation(seed).unwrap(), seed).unwrap().unwrap();
        let file = shrunk.simulation.scenario().to_json();
        let scenario = Scenario::parse(file.as_bytes()).unwrap();
        assert!(scenario.steps.len() <= 5, "{invariant}: {file}");
        let again = Simulation::new(scenario, &design("lww")).unwrap().run(shrunk.outcome.seed).unwrap();
        assert!(again.violates(invariant), "{invariant}: {file}");
        assert_eq!(again.digest, shrunk.outcome.digest);
    }
}

#[test]
fn clutter_goes_and_times_become_round() {
    let original = simulation(CLUTTERED, "lww");
    let shrunk = Shrinker::new("no-resurrection").shrink(&original, 0).unwrap().unwrap();
    let scenario = shrunk.simulation.scenario();
    let [step] = &scenario.steps[..] else { panic!("{}", scenario.to_json()) };
    assert_eq!((step.trigger, step.repeat), (Trigger::At(Duration::from_secs(1)), None));
    assert_eq!(step.action.lasting().unwrap().subsec_nanos(), 0);
    assert!(scenario.nodes <= 3 && scenario.settle.is_some_and(|it| it <= Duration::from_secs(10)));
    assert_eq!((&scenario.network, scenario.supervise), (&Network::default(), None));
    assert_eq!((&scenario.work, step.action.node()), (&Work::default(), Some(Node(1))));
    assert_eq!((shrunk.steps_before, shrunk.nodes_before), (4, 8));

    let again = Shrinker::new("no-resurrection").shrink(&original, 0).unwrap().unwrap();
    assert_eq!((again.simulation.scenario(), &again.outcome), (scenario, &shrunk.outcome));
}

#[test]
fn the_budget_and_the_watcher_both_end_the_search() {
    let (original, shrinker) = (simulation(CLUTTERED, "lww"), Shrinker::new("single-owner"));
    let brief = shrinker.clone().with_budget(12).shrink(&original, 0).unwrap().unwrap();
    assert!(brief.runs <= 12 && brief.outcome.violates("single-owner"));
    let stopped = shrinker.watch(&original, 0, |_| ControlFlow::Break(())).unwrap().unwrap();
    assert_eq!((stopped.runs, &stopped.simulation.scenario().steps), (0, &original.scenario().steps));
}

#[test]
fn chaos_becomes_the_steps_of_the_same_run() {
    let text = r#"{"nodes": 5, "work": {"singletons": 1}, "chaos": {"faults": ["partition"], "steps": 5}}"#;
    let original = simulation(text, "lww");
    let outcome = (0..20).map(|seed| original.run(seed).unwrap()).find(|it| it.violates("single-owner")).unwrap();
    let shrunk = Shrinker::new("single-owner").with_budget(0).shrink(&original, outcome.seed).unwrap().unwrap();
    let scenario = shrunk.simulation.scenario();
    assert_eq!(scenario.chaos, None);
    assert!(scenario.steps.iter().map(|step| step.action.kind()).eq([StepKind::Partition; 5]));
    assert_eq!(shrunk.simulation.run(outcome.seed).unwrap().digest, outcome.digest);
}

#[test]
fn a_run_that_holds_gives_nothing_to_shrink() {
    assert!(Shrinker::new("convergence").shrink(&simulation("quiet", "lww"), 0).unwrap().is_none());
}

#[test]
fn seeds_and_rejoining_go_where_the_failure_does_not_need_them() {
    let text = r#"{"nodes": 5, "seeds": ["n1", "n2", "n5"], "rejoin": true, "work": {"singletons": 1}, "settle": "5s",
        "steps": {"at": "1s", "do": "partition", "groups": [["n1"], ["n2", "n3", "n4", "n5"]], "for": "20s"}}"#;
    let shrunk = Shrinker::new("single-owner").with_budget(150).shrink(&simulation(text, "lww"), 0).unwrap().unwrap();
    let scenario = shrunk.simulation.scenario();
    assert!(scenario.seeds.is_empty() && !scenario.rejoin && scenario.nodes <= 3, "{}", scenario.to_json());
}
