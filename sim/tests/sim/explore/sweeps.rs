use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicU64, Ordering};

use quorate_core::lww::Lww;
use quorate_core::{
    Capabilities, ConfigError, Effects, Event, FrameKind, Input, Instant, Now, Protocol, Start, Status,
};
use quorate_sim::explore::{Cause, MergeError, Shard, Summary, Sweep};
use quorate_sim::{Design, Node, Scenario, Simulation};

use super::{hunt, simulation};

fn small_hunt(seeds: Range<u64>) -> Sweep {
    Sweep::new(hunt("lww").with_nodes(3..=4), seeds)
}

fn shard(sweep: &Sweep, index: u32, count: u32) -> Summary {
    sweep.clone().with_shard(Shard::new(index, count).unwrap()).run().unwrap()
}

fn jobs(count: usize) -> NonZeroUsize {
    NonZeroUsize::new(count).unwrap()
}

#[test]
fn a_summary_counts_what_single_runs_give() {
    let simulation = simulation("member-crash", "lww");
    let outcomes: Vec<_> = (5..25).map(|seed| simulation.run(seed).unwrap()).collect();
    let summary = Sweep::new(simulation, 5..25).run().unwrap();
    let broken: Vec<u64> = outcomes.iter().filter(|it| it.violates("convergence")).map(|it| it.seed).collect();
    let tally = summary.invariant("convergence").unwrap();
    assert!(tally.violated > 0 && tally.held > 0);
    assert_eq!((tally.violated, tally.first_seed), (broken.len() as u64, Some(broken[0])));
    assert_eq!(summary.failed(), outcomes.iter().filter(|it| !it.violations.is_empty()).count() as u64);
    assert_eq!(summary.stats().frames, outcomes.iter().map(|it| it.stats.frames).sum::<u64>());
    for (mark, count) in summary.marks() {
        assert_eq!(count, outcomes.iter().filter_map(|it| it.marks.get(mark)).sum::<u64>());
    }
}

#[test]
fn threads_change_nothing_even_when_a_watcher_stops_early() {
    let run = |threads| {
        let mut seen = Vec::new();
        let summary = small_hunt(0..1000).with_jobs(jobs(threads)).watch(|outcome, summary| {
            seen.push(outcome.seed);
            if summary.failed() == 15 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        (summary.unwrap(), seen)
    };
    let (summary, seen) = run(1);
    assert!(!summary.is_complete() && seen.iter().copied().eq(0..summary.runs()));
    assert_eq!(run(5), (summary, seen));
}

#[test]
fn checks_decide_what_fails() {
    let sweep = |check| Sweep::new(simulation("dual-leaders", "lww"), 0..2).with_checks([check]).run().unwrap();
    assert_eq!(sweep("single-promoter").failed(), 2);
    assert!(sweep("no-panic").passed());
    let unjudged = sweep("clean-leave");
    assert!(unjudged.failed() == 0 && !unjudged.passed() && unjudged.never_judged().eq(["clean-leave"]));
}

#[test]
fn a_sweep_of_no_seeds_has_not_passed() {
    assert!(!small_hunt(3..3).run().unwrap().passed());
}

#[test]
fn merged_shards_equal_one_sweep_byte_for_byte() {
    // The second has more shards than seeds.
    for sweep in [small_hunt(7..30), small_hunt(0..2)] {
        let parts = [3, 1, 2].map(|index| Summary::from_json(shard(&sweep, index, 3).to_json()).unwrap());
        assert_eq!(Summary::merge(&parts).unwrap().to_json(), sweep.run().unwrap().to_json());
    }
}

#[test]
fn shards_that_are_not_one_sweep_are_refused() {
    let sweep = small_hunt(0..4);
    let first = shard(&sweep, 1, 2);
    let with = |other: Summary| Summary::merge(&[first.clone(), other]).unwrap_err().to_string();
    assert_eq!(Summary::merge(&[]), Err(MergeError::Empty));
    assert_eq!(Summary::merge(std::slice::from_ref(&first)).unwrap_err().to_string(), "shard 2/2 is missing");
    assert_eq!(with(first.clone()), "shard 1/2 is given twice");
    assert!(with(shard(&sweep, 2, 3)).contains("shared among 3, not 2"));
    assert!(with(shard(&small_hunt(0..5), 2, 2)).contains("`seeds`"));
    assert!(with(shard(&Sweep::new(hunt("lww").with_nodes(3..=3), 0..4), 2, 2)).contains("`hunt`"));
    assert!(with(shard(&sweep.clone().with_checks(["no-panic"]), 2, 2)).contains("`check`"));
    let stopped = sweep.with_shard(Shard::new(2, 2).unwrap()).watch(|_, _| ControlFlow::Break(())).unwrap();
    assert_eq!(with(stopped), "shard 2/2 stopped early, after 1 of its 2 seeds");
}

#[test]
fn two_files_of_one_name_do_not_merge() {
    let part = |text, index| shard(&Sweep::new(simulation(text, "lww"), 0..2), index, 2);
    let refusal = Summary::merge(&[part(r#"{"nodes": 2}"#, 1), part(r#"{"nodes": 3}"#, 2)]).unwrap_err();
    assert!(refusal.to_string().contains("scenario_digest"), "{refusal}");
}

#[test]
fn a_version_1_result_still_loads() {
    let text = include_str!("sweep-v1.json");
    let summary = Summary::from_json(text).unwrap();
    assert_eq!((summary.scenario(), summary.protocol()), (Some("dual-leaders"), "lww"));
    assert_eq!((summary.seeds(), summary.shard(), summary.runs()), (0..20, Shard::new(2, 2).unwrap(), 10));
    assert_eq!(summary.invariant("single-promoter").unwrap().first_seed, Some(1));
    assert_eq!((summary.to_json().as_str(), summary.bad_endings()), (text.trim_end(), None));

    let altered = |from, to| Summary::from_json(text.replacen(from, to, 1)).unwrap_err().to_string();
    assert!(altered(r#""version": 1"#, r#""version": 2"#).contains("version 2"));
    assert!(altered(r#""runs": 10"#, r#""runs": 11"#).contains("do not add up"));
    assert!(altered("2/2", "3/2").contains("no shard 3/2"));
}

#[test]
fn a_version_1_hunt_still_loads_and_merges() {
    let text = include_str!("hunt-v1.json");
    let summary = Summary::from_json(text).unwrap();
    assert_eq!(summary.hunt(), Some((3..=4, &["leave", "partition"].map(String::from)[..])));
    assert_eq!((summary.settings()["leave"].as_str(), summary.runs(), summary.failed()), ("handshake", 4, 3));
    assert!(summary.decides("single-owner") && !summary.decides("no-panic"));
    assert_eq!(Summary::merge(&[summary]).unwrap().to_json(), text.trim_end());

    let later = Summary::from_json(r#"{"version": 2, "runs": []}"#).unwrap_err();
    assert_eq!(later.to_string(), "this is a version 2 result, and this release reads version 1");
}

#[test]
fn a_run_that_cannot_finish_names_its_seed() {
    let error = Sweep::new(hunt("lww").with_max_events(10), 4..9).run().unwrap_err();
    assert!(matches!(error.cause, Cause::Run(_)));
    assert_eq!((error.seed, error.so_far.runs()), (4, 0));
}

/// `lww`, with a global counter in its randomness.
struct Fickle(Lww<Node>);

impl Protocol for Fickle {
    type Address = Node;
    type Config = <Lww<Node> as Protocol>::Config;
    type Message = <Lww<Node> as Protocol>::Message;

    fn new(config: Self::Config, mut start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        static STARTS: AtomicU64 = AtomicU64::new(0);
        start.random_seed ^= STARTS.fetch_add(1, Ordering::Relaxed);
        Lww::new(config, start, now).map(Self)
    }

    fn step(&mut self, now: Now, input: Input<Node, Self::Message>, out: &mut Effects<Node, Self::Message>) {
        self.0.step(now, input, out);
    }

    fn next_tick(&self) -> Option<Instant> {
        self.0.next_tick()
    }

    fn capabilities(config: &Self::Config) -> Capabilities {
        Lww::<Node>::capabilities(config)
    }

    fn kind(message: &Self::Message) -> FrameKind {
        Lww::<Node>::kind(message)
    }
}

#[test]
fn the_determinism_check_shows_the_first_event_that_differs() {
    let steady = small_hunt(0..3);
    assert_eq!(steady.clone().with_determinism_check().run().unwrap(), steady.run().unwrap());

    let fickle = Simulation::new(Scenario::new(4), &Design::of::<Fickle>("fickle", "")).unwrap();
    let error = Sweep::new(fickle, 0..3).with_determinism_check().run().unwrap_err();
    let Cause::Diverged(divergence) = &error.cause else { panic!("{error}") };
    assert!(divergence.line > 1 && divergence.shared.is_some() && divergence.first != divergence.second);
    assert!(error.to_string().contains(divergence.second.as_ref().unwrap()) && error.to_string().contains("a global"));
}

/// Sends a frame each millisecond. From the tick that `TURNS` gives for its run, they are of another kind.
struct Late {
    turn: u64,
    ticks: u64,
    next: Instant,
    me: quorate_sim::Process,
}

thread_local! {
    static TURNS: std::cell::RefCell<Vec<u64>> = const { std::cell::RefCell::new(Vec::new()) };
}

impl Protocol for Late {
    type Address = Node;
    type Config = ();
    type Message = FrameKind;

    fn new((): (), start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        Ok(Self { turn: TURNS.with_borrow_mut(|turns| turns.remove(0)), ticks: 0, next: now.monotonic, me: start.id })
    }

    fn step(&mut self, now: Now, input: Input<Node, FrameKind>, out: &mut Effects<Node, FrameKind>) {
        if matches!(input, Input::Tick) {
            if self.ticks == 0 {
                out.event(Event::Member { member: self.me, status: Status::Up });
            }
            (self.ticks, self.next) = (self.ticks + 1, now.monotonic + std::time::Duration::from_millis(1));
            out.send(Node(2), if self.ticks < self.turn { FrameKind::Heartbeat } else { FrameKind::Gossip });
        }
    }

    fn next_tick(&self) -> Option<Instant> {
        Some(self.next)
    }

    fn capabilities((): &()) -> Capabilities {
        Capabilities::default()
    }

    fn kind(message: &FrameKind) -> FrameKind {
        *message
    }
}

#[test]
fn the_determinism_check_finds_a_difference_beyond_the_events_that_it_keeps() {
    let check = |turns: &[u64]| {
        TURNS.set(turns.to_vec());
        let late = Simulation::new(Scenario::new(1), &Design::of::<Late>("late", "")).unwrap();
        quorate_sim::explore::check_determinism(&late, 0).unwrap().unwrap()
    };
    let exact = check(&[80_000, 80_001, 80_000, 80_001]);
    assert!((80_000..80_010).contains(&exact.line) && exact.shared.is_some(), "{exact}");
    assert!(exact.first.unwrap().contains("gossip") && exact.second.unwrap().contains("heartbeat"));

    let rough = check(&[80_000, 80_001, 80_000, 80_000]).to_string();
    assert!(rough.contains("within 4096 events from event 77825"), "{rough}");
}
