use std::num::NonZeroUsize;
use std::time::Duration;

use quorate_sim::explore::Hunt;
use quorate_sim::measure::{Comparison, Variant};
use quorate_sim::measure::{Measures, Waits};
use quorate_sim::{Design, Fact, Observation, Observer, Scenario, Simulation, Time, WorkAction};

fn variant(design: &str) -> Variant {
    Variant::new(Design::builtin(design).unwrap())
}

/// Five nodes and one singleton, which starts on n1 in every design.
fn simulation(variant: &Variant, steps: &str) -> Simulation {
    let text = format!(r#"{{"nodes": 5, "work": {{"singletons": 1, "handoff": "200ms"}}, "steps": [{steps}]}}"#);
    variant.simulation(Scenario::parse(text.as_bytes()).unwrap()).unwrap()
}

fn measure(variant: &Variant, steps: &str) -> Measures {
    Measures::of(&simulation(variant, steps), 0).unwrap()
}

/// The time from the step at 1 s to the last fact that `ends` picks.
fn until_last(simulation: &Simulation, ends: impl Fn(&Fact) -> bool) -> Duration {
    let mut seen: Vec<Observation> = Vec::new();
    simulation.observe(0, &mut seen).unwrap();
    seen.iter().rfind(|it| ends(&it.fact)).unwrap().at.since(Time::from_micros(1_000_000))
}

#[track_caller]
fn assert_one(waits: &Waits, expected: Duration) {
    assert_eq!((waits.finished(), waits.unfinished()), (1, 0));
    assert!(waits.percentile(50).unwrap().abs_diff(expected) <= expected / 200, "{waits:?} is not {expected:?}");
}

#[test]
fn waits_end_with_the_last_report() {
    let is_news = |fact: &Fact| matches!(fact, Fact::Member { .. } | Fact::Stop { .. });
    for design in ["vector-clock", "consensus"].map(variant) {
        let join = simulation(&design, r#"{"at": "1s", "do": "join", "node": "n6"}"#);
        assert_one(&Measures::of(&join, 0).unwrap().join, until_last(&join, is_news));

        let leave = simulation(&design, r#"{"at": "1s", "do": "leave", "node": "n3"}"#);
        assert_one(&Measures::of(&leave, 0).unwrap().leave, until_last(&leave, is_news));

        let crash = simulation(&design, r#"{"at": "1s", "do": "crash", "node": "n1"}"#);
        let measures = Measures::of(&crash, 0).unwrap();
        let restarted = until_last(&crash, |fact| matches!(fact, Fact::Work { action: WorkAction::Acquire, .. }));
        assert_one(&measures.crash_removal, until_last(&crash, is_news));
        assert_one(&measures.failover, restarted);
        assert_eq!((measures.unowned, measures.doubly_owned), (restarted, Duration::ZERO));
        assert_eq!(measures.join, Waits::default());
    }
}

#[test]
fn what_never_ends_is_counted_apart() {
    let steps = r#"{"at": "1s", "do": "crash", "node": "n1"}, {"at": "1s", "do": "crash", "node": "n2"},
        {"at": "1s", "do": "crash", "node": "n3"}, {"at": "2s", "do": "join", "node": "n6"}"#;
    let measures = measure(&variant("consensus"), steps);
    let counts =
        [&measures.crash_removal, &measures.failover, &measures.join].map(|it| (it.finished(), it.unfinished()));
    assert_eq!(counts, [(0, 3), (0, 1), (0, 1)]);
    assert_eq!(measures.unowned, measures.time - Duration::from_secs(1));
}

#[test]
fn a_cluster_that_stops_has_not_removed_the_crashed() {
    let measures = measure(
        &variant("vector-clock").with_setting("downing", "down-all"),
        r#"{"at": "1s", "do": "crash", "node": "n4"}"#,
    );
    assert_eq!((measures.crash_removal.unfinished(), measures.stopped, measures.healthy_lost), (1, 4, 4));
}

#[test]
fn work_runs_twice_only_within_one_cluster_and_never_in_a_pause() {
    let split =
        measure(&variant("lww"), r#"{"at": "1s", "do": "partition", "groups": [["n1"], ["n2", "n3", "n4", "n5"]]}"#);
    assert!(split.doubly_owned > split.time - Duration::from_secs(10) && split.doubly_owned < split.time);

    let second_cluster = measure(&variant("consensus"), r#"{"at": "1s", "do": "join", "node": "n6", "found": true}"#);
    assert_eq!(second_cluster.doubly_owned, Duration::ZERO);

    let blink = measure(&variant("consensus"), r#"{"at": "1s", "do": "pause", "node": "n1", "for": "300ms"}"#);
    assert_eq!(blink.unowned, Duration::from_millis(300));
    let sleep = measure(&variant("consensus"), r#"{"at": "1s", "do": "pause", "node": "n1", "for": "40s"}"#);
    assert_eq!((sleep.doubly_owned, sleep.stopped, sleep.healthy_lost), (Duration::ZERO, 1, 0));
}

#[test]
fn traffic_counts_every_frame_from_time_zero() {
    struct Sizes(Vec<u64>);
    impl Observer for Sizes {
        fn observe(&mut self, observation: &Observation) {
            if let Fact::Frame { bytes, .. } = observation.fact {
                self.0.extend((observation.at >= Time::ZERO).then_some(bytes as u64));
            }
        }
        fn wants_frames(&self) -> bool {
            true
        }
    }
    let (quiet, mut sizes) = (simulation(&variant("lww"), ""), Sizes(Vec::new()));
    quiet.observe(0, &mut sizes).unwrap();
    let traffic = Measures::of(&quiet, 0).unwrap().traffic;
    assert_eq!((traffic.frames, traffic.bytes), (sizes.0.len() as u64, sizes.0.iter().sum()));
    assert_eq!(traffic.node_time, Duration::from_secs(5 * 90));
    // Twice a second a heartbeat and an answer for each of four peers, and one gossip.
    assert_eq!((traffic.frames as f64 / traffic.node_time.as_secs_f64()).round(), 17.0);
}

#[test]
fn a_comparison_is_the_sum_of_its_runs_on_any_number_of_threads() {
    let (variants, hunt) =
        (["lww", "consensus"].map(variant), Hunt::new(&Design::default(), Default::default()).unwrap());
    let mut comparison = Comparison::new(variants.clone(), 3..11);
    comparison.add_hunt(hunt.clone());
    let on = |threads| comparison.clone().with_jobs(NonZeroUsize::new(threads).unwrap()).run(|_, _| {}).unwrap();

    let hunt = hunt.unguided().with_fixed_settings();
    let sum = |variant: &Variant| {
        let mut sum = Measures::default();
        (3..11).for_each(|seed| {
            sum.merge(&Measures::of(&variant.simulation(hunt.scenario(seed)).unwrap(), seed).unwrap())
        });
        sum
    };
    let expected = [variants.each_ref().map(sum)];
    assert_eq!(on(1), expected);
    assert_eq!(on(3), expected);
}

#[test]
fn work_is_doubly_owned_across_clusters_unless_one_was_founded_on_purpose() {
    let twice = |found: &str| {
        let text = format!(
            r#"{{"nodes": 2, "work": {{"singletons": 1}}, "steps": [{{"at": "1s", "do": "join", "node": "n3", {found}}}]}}"#
        );
        let simulation = Simulation::new(Scenario::parse(text.as_bytes()).unwrap(), &Design::default()).unwrap();
        !Measures::of(&simulation, 0).unwrap().doubly_owned.is_zero()
    };
    assert!(twice(r#""seeds": ["n3"], "found": "agreed""#) && !twice(r#""found": true"#));
}
