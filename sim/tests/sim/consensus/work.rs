//! Work that fails or hangs, and deploys that change it.

use std::collections::BTreeMap;

use quorate_core::Fence;
use quorate_sim::story::Narrator;
use quorate_sim::trace::{Logs, Writer};

use super::*;

fn parse(json: &str) -> Scenario {
    Scenario::parse(json.as_bytes()).unwrap()
}

fn under(design: &str, builtin: &str) -> Outcome {
    Simulation::new(Scenario::builtin(builtin).unwrap(), &Design::builtin(design).unwrap()).unwrap().run(0).unwrap()
}

#[test]
fn a_failing_singleton_is_tried_three_times_and_then_moves() {
    for run in runs_of("failing-singleton", 2) {
        let failures: Vec<_> = run.work(WorkAction::Failed).map(|(_, node, item)| (node, item)).collect();
        assert_eq!(failures, [(Node(1), Item(0)); 3]);
        let last = run.work(WorkAction::Acquire).filter(|&(.., item)| item == Item(0)).last();
        assert_ne!(last.unwrap().1, Node(1));
    }
}

#[test]
fn a_hang_that_ends_lets_the_release_finish() {
    let json = r#"{"nodes": 2, "work": {"singletons": 1}, "settle": "5s", "steps": [
        {"at": "0s", "do": "hang", "node": "n1", "for": "8s"}, {"at": "1s", "do": "leave", "node": "n1"}]}"#;
    let run = runs(parse(json), 1).next().unwrap();
    assert_eq!(run.work(WorkAction::Hung).count(), 1);
    assert_eq!(run.work(WorkAction::Released).collect::<Vec<_>>(), [(Time::ZERO + SECOND * 8, Node(1), Item(0))]);
}

#[test]
fn a_singleton_comes_and_goes_and_the_other_items_keep_their_owners() {
    // A group of one shard is as even as it can be.
    let json = r#"{"nodes": 3, "work": {"singletons": 1, "shards": 1}, "settle": "5s", "steps": [
        {"at": "1s", "do": "join", "node": "n4", "work": {"singletons": 2}}, {"at": "40s", "do": "leave", "node": "n4"}]}"#;
    let run = runs(parse(json), 1).next().unwrap();
    let moved = |action| run.work(action).map(|(_, node, item)| (node, item)).collect::<Vec<_>>();
    assert_eq!(moved(WorkAction::Acquire), [(Node(4), Item(1))]);
    assert_eq!(moved(WorkAction::Released), [(Node(4), Item(1))]);
    assert!(moved(WorkAction::Revoke).is_empty() && run.outcome.availability.unowned.is_empty());
}

#[test]
fn items_keep_their_names_in_the_story_and_the_trace_whatever_their_positions() {
    let scenario = parse(
        r#"{"nodes": 3, "work": {"singletons": 1, "shards": 3}, "settle": "40s", "steps": [
            {"at": "1s", "do": "join", "node": "n4", "work": {"singletons": 3}},
            {"at": "20s", "do": "decline", "node": "n1", "items": "shard"}]}"#,
    );
    let (simulation, mut trace) = (simulation(scenario.clone()), Vec::new());
    let mut writer = Writer::new(&mut trace, &scenario, false);
    simulation.observe(0, &mut writer).unwrap();
    writer.finish().unwrap();
    let text = String::from_utf8(trace).unwrap();
    let failed: Vec<&str> = text.lines().filter(|line| line.contains(r#""action":"failed""#)).collect();
    assert!(!failed.is_empty() && failed.iter().all(|line| line.contains("shard/")), "{failed:?}");
    let mut logs = Logs::default();
    logs.add(text.as_bytes()).unwrap();
    assert_eq!(logs.judge(simulation.design(), &scenario.settings).unwrap().violations, []);

    let mut narrator = Narrator::new(&scenario);
    let outcome = simulation.observe(0, &mut narrator).unwrap();
    let story: Vec<String> = narrator.finish(&outcome).lines.into_iter().map(|line| line.text).collect();
    for words in ["n4 acquires singleton-2", "n1 fails to run 1 shard"] {
        assert!(story.iter().any(|line| line.contains(words)), "{story:#?}");
    }
}

#[test]
fn raising_the_generation_gives_every_item_a_higher_one() {
    let mut seen: Vec<Observation> = Vec::new();
    simulation(Scenario::builtin("raise-generation").unwrap()).observe(0, &mut seen).unwrap();
    let mut fences: BTreeMap<Item, Vec<Fence>> = BTreeMap::new();
    for observation in seen {
        if let Fact::Work { item, action: WorkAction::Acquire, fence, .. } = observation.fact {
            fences.entry(item).or_default().extend(fence);
        }
    }
    assert_eq!(fences.len(), 9);
    assert!(fences.values().all(|all| all[0].generation < all[all.len() - 1].generation), "{fences:?}");
}

#[test]
fn a_design_that_does_not_offer_these_runs_as_if_nothing_had_failed_or_changed() {
    let outcome = under("vector-clock", "failing-singleton");
    assert_eq!((outcome.violations.len(), outcome.availability.moves), (0, 0));
    let outcome = under("vector-clock", "add-singleton");
    assert!(outcome.availability.unowned.is_empty() && !outcome.violates("work-available"));
    assert!(outcome.notes.iter().any(|note| note.contains("had no effect")));
}

#[test]
fn an_item_that_fails_everywhere_keeps_no_shard_from_running_or_spreading() {
    let run = runs_of("item-fails-everywhere", 1).next().unwrap();
    assert!(run.work(WorkAction::Failed).chain(run.work(WorkAction::Revoke)).all(|(.., item)| item == Item(0)));
    let newcomers_shard = run.work(WorkAction::Acquire).find(|&(_, node, item)| node == Node(4) && item != Item(0));
    assert!(newcomers_shard.unwrap().0 < Time::ZERO + SECOND * 60);
}
