use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::time::Duration;

use quorate_core::{Founding, Ratio};
use quorate_sim::explore::{Hunt, Sweep};
use quorate_sim::scenario::{Action, Settings, Step, StepKind, Trigger, limits};
use quorate_sim::{Fact, Node, Observation, Scenario, Time};

use super::{design, simulation};

/// What a seed draws does not depend on the guide, which would have to run it.
fn hunt(name: &str) -> Hunt {
    super::hunt(name).unguided()
}

fn settings(pairs: &[(&str, &str)]) -> Settings {
    pairs.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

fn kinds(hunt: &Hunt, seeds: u64) -> BTreeSet<StepKind> {
    (0..seeds).flat_map(|seed| hunt.scenario(seed).steps).map(|step| step.action.kind()).collect()
}

#[test]
fn every_scenario_is_valid_and_survives_its_file() {
    let tiny = [("heartbeat", "1ms"), ("unreachable-after", "2ms"), ("down-after", "3ms"), ("leave-deadline", "7ms")];
    let hunts = [
        hunt("consensus"),
        hunt("lww").with_nodes(1..=2),
        hunt("vector-clock").with_nodes(20..=40),
        Hunt::new(&design("lww"), settings(&[("ownership", "lease")])).unwrap().unguided(),
        Hunt::new(&design("lww"), settings(&tiny)).unwrap().unguided(),
    ];
    for (hunt, seed) in hunts.iter().flat_map(|hunt| (0..600).map(move |seed| (hunt, seed))) {
        let scenario = hunt.scenario(seed);
        assert_eq!(Scenario::parse(scenario.to_json().as_bytes()).as_ref(), Ok(&scenario), "{}", scenario.to_json());
    }
}

#[test]
fn a_seed_always_gives_the_same_scenario_and_seeds_differ() {
    let steps = |seed| format!("{:?}", hunt("consensus").scenario(seed).steps);
    assert_eq!(steps(7), steps(7));
    assert!((0..200).map(steps).collect::<BTreeSet<_>>().len() > 180);
}

#[test]
fn every_verb_is_used_and_faults_narrow_them() {
    // `consensus` has no disk and no commands of its own.
    let unused = [StepKind::Wipe, StepKind::Stall, StepKind::Fill, StepKind::Command];
    let all = || StepKind::ALL.iter().filter(|kind| !unused.contains(kind));
    assert!(kinds(&hunt("consensus"), 300).iter().eq(all()));
    for &kind in all().filter(|&&kind| kind != StepKind::Heal) {
        assert_eq!(kinds(&hunt("consensus").with_faults([kind]), 50), BTreeSet::from([kind]));
    }
    let pair = [StepKind::Partition, StepKind::Heal];
    assert_eq!(kinds(&hunt("consensus").with_faults(pair), 50), BTreeSet::from(pair));
}

#[test]
fn settings_are_drawn_up_to_the_edge_of_their_range_unless_they_are_fixed() {
    let drawn = |hunt: Hunt| (0..2000).map(|seed| hunt.scenario(seed).settings).collect::<Vec<_>>();
    let all = drawn(hunt("consensus"));
    let names: BTreeSet<&str> = all.iter().flat_map(Settings::keys).map(String::as_str).collect();
    assert_eq!(names, design("consensus").settings().iter().map(|it| it.name).collect());
    assert!(all.iter().all(|it| design("consensus").check(it).is_ok()));
    assert!(all.contains(&settings(&[("lease", "3s")])), "the shortest lease is six heartbeats");
    assert!(all.iter().filter(|it| it.is_empty()).count() > 1000);

    let given = settings(&[("lease", "9s")]);
    let hunt = Hunt::new(&design("consensus"), given.clone()).unwrap().unguided();
    let some = drawn(hunt.clone());
    assert!(some.iter().all(|it| it["lease"] == "9s") && some.iter().any(|it| it.len() > 1));
    assert!(drawn(hunt.with_fixed_settings()).iter().all(|it| *it == given));
}

#[test]
fn a_tiny_time_is_drawn_unless_it_is_a_period() {
    let hunt = hunt("vector-clock");
    let drawn = (0..2000).map(|seed| hunt.scenario(seed).settings);
    // A run is as many heartbeats long at any pace, so only beside the usual one is a millisecond tiny.
    let drawn: Vec<Settings> = drawn.filter(|it| !it.contains_key("heartbeat")).collect();
    let has = |name: &str| drawn.iter().any(|it| it.get(name).is_some_and(|value| value == "1ms"));
    assert!(has("phi-pause") && !has("gossip"));
}

#[test]
fn a_founder_becomes_a_seed_only_where_nothing_keeps_the_cluster_from_telling_it() {
    let drawn = hunt("consensus");
    let seeds: Vec<u64> = (0..4000).filter(|&seed| drawn.scenario(seed).about.contains("becomes a seed")).collect();
    assert!(seeds.len() > 5);
    for scenario in seeds.into_iter().map(|seed| super::hunt("consensus").scenario(seed)) {
        assert!(scenario.steps.len() <= 2 && scenario.steps.iter().all(|it| it.action.node() == Some(Node(1))));
        assert_eq!(scenario.network.loss, Ratio::ZERO);
    }
}

#[test]
fn sizes_cover_their_range() {
    let hunt = hunt("consensus").with_nodes(4..=6);
    assert!((0..100).map(|seed| hunt.scenario(seed).nodes).collect::<BTreeSet<_>>().into_iter().eq(4..=6));
}

#[test]
fn the_largest_clusters_keep_within_the_limits() {
    let scenario = |faults: [StepKind; 1], seed| {
        hunt("consensus").with_nodes(u32::MAX..=u32::MAX).with_faults(faults).scenario(seed)
    };
    let full = scenario([StepKind::Join], 0);
    assert_eq!((full.nodes, full.validate()), (limits::NODES, Ok(())));
    let mut restarts = (0..100).map(|seed| scenario([StepKind::Restart], seed));
    assert_eq!(restarts.find(|cold_start| cold_start.steps.len() >= 10_000).unwrap().validate(), Ok(()));
}

#[test]
fn every_shape_of_fault_turns_up() {
    type Shape = fn(&Scenario, &Step) -> bool;
    fn sizes(step: &Step) -> Vec<u32> {
        let Action::Partition { groups, .. } = &step.action else { return Vec::new() };
        groups.iter().map(|group| group.len() as u32).collect()
    }
    fn is_cut(step: &Step) -> bool {
        step.action.kind() == StepKind::Cut
    }
    fn restarts(scenario: &Scenario, node: Node) -> bool {
        scenario.steps.iter().any(|step| step.action == Action::restart(node))
    }
    fn is_chronic(step: &Step) -> bool {
        step.repeat.map(|it| it.every * it.times).or(step.action.lasting()) > Some(Duration::from_secs(90))
    }
    let shapes: [(&str, Shape); 19] = [
        ("one node", |scenario, step| sizes(step) == [1, scenario.nodes - 1]),
        ("minority", |scenario, step| scenario.nodes > 4 && sizes(step) == [2, scenario.nodes - 2]),
        ("even split", |scenario, step| sizes(step) == [scenario.nodes / 2; 2] && scenario.nodes % 2 == 0),
        ("bridge", |scenario, step| (1..scenario.nodes).contains(&sizes(step).iter().sum())),
        ("ring", |scenario, _| scenario.steps.iter().filter(|step| is_cut(step)).count() == scenario.nodes as usize),
        ("flapping", |_, step| !sizes(step).is_empty() && step.repeat.is_some()),
        ("triggered", |_, step| matches!(step.trigger, Trigger::When { .. })),
        ("at the leader", |_, step| step.action.node() == Some(Node::LEADER)),
        ("second cluster", |_, step| matches!(&step.action, Action::Join(it) if it.founding == Some(Founding::Alone))),
        ("join-only", |_, step| matches!(&step.action, Action::Restart(it) if it.founding == Some(Founding::Never))),
        ("new work", |scenario, _| scenario.all_work().singletons > scenario.work.singletons),
        ("rejoining", |scenario, _| scenario.rejoin),
        ("all seeds restart", |it, _| it.seeds.len() > 2 && it.seeds.iter().all(|&seed| restarts(it, seed))),
        ("crash loop", |_, step| step.action.kind() == StepKind::Restart && is_chronic(step)),
        ("stutter", |_, step| step.action.kind() == StepKind::Pause && is_chronic(step)),
        ("slow member", |_, step| step.action.kind() == StepKind::Delay && is_chronic(step)),
        ("lossy member", |_, step| step.action.kind() == StepKind::Drop && is_chronic(step)),
        ("roles", |scenario, _| scenario.work.role.is_some()),
        ("supervised", |scenario, _| scenario.supervise.is_some()),
    ];
    let hunt = hunt("consensus");
    let scenarios: Vec<Scenario> = (0..500).map(|seed| hunt.scenario(seed)).collect();
    for (name, shape) in shapes {
        assert!(scenarios.iter().any(|it| it.steps.iter().any(|step| shape(it, step))), "never generated: {name}");
    }
}

#[test]
fn most_worlds_have_seeds_and_none_has_rival_founders() {
    let hunt = hunt("consensus");
    let scenarios: Vec<Scenario> = (0..1000).map(|seed| hunt.scenario(seed)).collect();
    assert!(scenarios.iter().filter(|it| !it.seeds.is_empty()).count() >= 500);
    for (scenario, step) in scenarios.iter().flat_map(|it| it.steps.iter().map(move |step| (it, step))) {
        let (Action::Join(launch) | Action::Restart(launch)) = &step.action else { continue };
        let has_own_flags = launch.seeds.is_some() || launch.founding == Some(Founding::Alone);
        assert!(scenario.seeds.is_empty() || !has_own_flags, "{}", scenario.to_json());
        let is_conversion = scenario.about.contains("becomes a seed");
        assert!(launch.founding != Some(Founding::Agreed) || is_conversion, "{}", scenario.to_json());
    }
}

#[test]
fn the_lease_store_is_cut_off_only_where_it_is_used() {
    let aims_at_store = |pairs| {
        let hunt = Hunt::new(&design("lww"), settings(pairs)).unwrap().unguided().with_fixed_settings();
        let mut steps = (0..200).flat_map(|seed| hunt.scenario(seed).steps);
        steps.any(|step| matches!(step.action, Action::Cut { to, .. } if to == [Node::LEASE]))
    };
    assert!(aims_at_store(&[("ownership", "lease")]));
    assert!(!aims_at_store(&[]));
}

#[test]
fn runs_last_a_hundred_seconds() {
    let hunt = hunt("consensus").with_fixed_settings();
    for seed in 0..50 {
        let outcome = hunt.simulation(seed).unwrap().run(seed).unwrap();
        assert!(outcome.ended_at >= Time::ZERO + Duration::from_secs(100), "seed {seed}");
    }
}

#[test]
fn a_hunt_on_consensus_judges_enough_and_reaches_every_mark() {
    let summary = Sweep::new(super::hunt("consensus"), 0..20_000).watch(|_, summary| {
        let enough = summary.runs() >= 1000 && summary.marks().all(|(_, count)| count > 0);
        if enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let summary = summary.unwrap();
    assert_eq!(summary.marks().find(|(_, count)| *count == 0), None);
    for (name, percent) in [("convergence", 70), ("single-owner", 70), ("leave-completes", 10), ("clean-leave", 10)] {
        let judged = summary.runs() - summary.invariant(name).unwrap().not_judged;
        assert!(judged * 100 >= summary.runs() * percent, "{name}: {judged} of {}", summary.runs());
    }
}

#[test]
fn chaos_adds_just_the_steps_that_it_asks_for() {
    let text = r#"{"nodes": 5, "chaos": {"faults": ["partition", "crash"], "steps": 6, "for": "20s"}, "settle": "1s"}"#;
    let simulation = simulation(text, "consensus");
    let mut schedules = BTreeSet::new();
    for seed in 0..20 {
        let mut seen: Vec<Observation> = Vec::new();
        simulation.observe(seed, &mut seen).unwrap();
        let fired = seen.iter().filter_map(|seen| match &seen.fact {
            Fact::Step { action, .. } => Some((seen.at, action.kind())),
            _ => None,
        });
        let fired: Vec<_> = fired.collect();
        assert_eq!(fired.len(), 6);
        for (at, kind) in &fired {
            assert!(at.since(Time::ZERO) <= Duration::from_secs(20));
            assert!([StepKind::Partition, StepKind::Crash].contains(kind));
        }
        schedules.insert(fired);
    }
    assert_eq!(schedules.len(), 20);
}

#[test]
fn chaos_ends_within_the_limit_on_time_however_slow_the_design() {
    let text = r#"{"nodes": 3, "chaos": {"faults": "pause", "steps": 20}, "settings":
        {"heartbeat": "1d", "unreachable-after": "10d", "down-after": "100d", "leave-deadline": "300d"}}"#;
    let outcome = simulation(text, "lww").run(0).unwrap();
    assert!(outcome.ended_at <= Time::ZERO + limits::SIMULATED, "{}", outcome.ended_at);
}
