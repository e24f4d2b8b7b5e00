use std::num::NonZeroUsize;
use std::time::Duration;

use quorate_core::consensus::Consensus;
use quorate_core::{Capabilities, ConfigError, Effects, FrameKind, Input, Instant, Now, Protocol, Start};
use quorate_sim::explore::{Hunt, Shard, Shrinker, Summary, Sweep};
use quorate_sim::scenario::{Settings, StepKind, Trigger};
use quorate_sim::{Design, Node, Scenario, Simulation};

use super::hunt;

type Inner = Consensus<Node>;

/// `consensus` with a needle in it: a write that takes 10 µs, once in its life, and cannot bear a pause.
struct Brittle {
    inner: Inner,
    begins: Option<Instant>,
    ends: Option<Instant>,
}

impl Protocol for Brittle {
    type Address = Node;
    type Config = <Inner as Protocol>::Config;
    type Message = <Inner as Protocol>::Message;

    const MARKS: &'static [&'static str] = &["write"];

    fn new(config: Self::Config, start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        // No drawn pause lasts until then.
        let begins = Some(now.monotonic + Duration::from_secs(90));
        Inner::new(config, start, now).map(|inner| Self { inner, begins, ends: None })
    }

    fn step(&mut self, now: Now, input: Input<Node, Self::Message>, out: &mut Effects<Node, Self::Message>) {
        let late = self.ends.take_if(|ends| now.monotonic >= *ends).map(|ends| now.monotonic.since(ends));
        assert!(late < Some(Duration::from_millis(1)), "the write was torn");
        if self.begins.take_if(|begins| now.monotonic >= *begins).is_some() {
            out.mark("write");
            self.ends = Some(now.monotonic + Duration::from_micros(10));
        }
        self.inner.step(now, input, out);
    }

    fn next_tick(&self) -> Option<Instant> {
        [self.inner.next_tick(), self.begins, self.ends].into_iter().flatten().min()
    }

    fn capabilities(config: &Self::Config) -> Capabilities {
        Inner::capabilities(config)
    }

    fn kind(message: &Self::Message) -> FrameKind {
        Inner::kind(message)
    }
}

fn small_hunt(design: &Design) -> Hunt {
    Hunt::new(design, Settings::new()).unwrap().with_nodes(3..=3).with_fixed_settings()
}

#[test]
fn the_guide_finds_a_needle_that_drawn_faults_miss_and_the_finding_is_an_ordinary_scenario() {
    let design = Design::of::<Brittle>("brittle", "");
    let hunt = small_hunt(&design).with_faults([StepKind::Pause]);
    let first = |hunt: Hunt| Sweep::new(hunt, 0..100).run().unwrap().invariant("no-panic").unwrap().first_seed;
    assert_eq!(first(hunt.clone().unguided()), None);
    let seed = first(hunt.clone()).unwrap();

    let saved = Scenario::parse(hunt.scenario(seed).to_json().as_bytes()).unwrap();
    let simulation = Simulation::new(saved, &design).unwrap();
    assert!(simulation.run(seed).unwrap().violates("no-panic"));
    let shrunk = Shrinker::new("no-panic").shrink(&simulation, seed).unwrap().unwrap();
    let [step] = shrunk.simulation.scenario().steps.as_slice() else { panic!("{:?}", shrunk.simulation.scenario()) };
    assert!(!matches!(step.trigger, Trigger::At(_)), "{step:?}");
}

#[test]
fn a_replayed_branch_is_the_same_as_a_copied_one() {
    let summary = |design: Design| Sweep::new(small_hunt(&design), 0..40).run().unwrap();
    let copied = summary(Design::of_cloneable::<Inner>("it", ""));
    assert!(copied.stats().branches > 20);
    assert_eq!(copied.to_json(), summary(Design::of::<Inner>("it", "")).to_json());
}

#[test]
fn branches_are_the_same_on_any_threads_and_shards() {
    let sweep = Sweep::new(hunt("consensus").with_nodes(3..=4), 0..40);
    let whole = sweep.clone().with_jobs(NonZeroUsize::MIN).run().unwrap();
    let shard =
        |index| sweep.clone().with_shard(Shard::new(index, 2).unwrap()).with_jobs(NonZeroUsize::new(3).unwrap());
    assert!(whole.stats().branches > 20);
    assert_eq!(Summary::merge(&[1, 2].map(|index| shard(index).run().unwrap())).unwrap(), whole);
}

#[test]
fn a_branch_never_hides_what_its_trunk_broke_and_its_verdict_is_that_of_its_file() {
    let (hunt, mut worse) = (hunt("lww").with_nodes(3..=4), 0);
    for seed in 0..120 {
        let [trunk, chosen] = [hunt.clone().unguided(), hunt.clone()].map(|it| it.simulation(seed).unwrap());
        let [before, after] = [&trunk, &chosen].map(|it| it.run(seed).unwrap());
        assert!(before.violations.iter().all(|it| after.violates(it.invariant)), "seed {seed}");
        if chosen.scenario() != trunk.scenario() {
            assert!(after.violations.iter().any(|it| !before.violates(it.invariant)), "seed {seed}");
            worse += 1;
        }
    }
    assert!(worse > 0);
}
