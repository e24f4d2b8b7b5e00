use std::cell::Cell;
use std::time::Duration;

use quorate_core::{Capabilities, ConfigError, Effects, FrameKind, Input, Instant, Now, Protocol, Start};
use quorate_sim::{Node, RunError};

use super::*;

#[test]
fn a_paused_run_and_its_copy_finish_as_a_plain_run_does() {
    for design in Design::builtins() {
        let simulation = Simulation::new(Scenario::builtin("dual-leaders").unwrap(), &design).unwrap();
        let plain = simulation.run(3).unwrap();
        let mut run = simulation.start(3).unwrap();
        assert_eq!(run.now(), Time::ZERO);
        let pause = Time::ZERO + Duration::from_secs(5);
        run.run_until(pause).unwrap();
        run.run_until(Time::ZERO).unwrap();
        assert_eq!(run.now(), pause);
        let copy = run.try_clone().unwrap();
        while run.step().unwrap() {}
        assert_eq!((run.now(), copy.now()), (plain.ended_at, pause));

        let (mut shown, mut watched) = (Vec::new(), Vec::new());
        run.show(&mut shown);
        simulation.observe(3, &mut watched).unwrap();
        assert!(shown == watched && shown[0].at < Time::ZERO, "{design:?}");
        assert_eq!(run.finish().unwrap(), plain, "{design:?}");
        assert_eq!(copy.finish().unwrap(), plain, "{design:?}");
    }
}

#[test]
fn a_run_that_failed_stays_failed() {
    let simulation = probe(r#"{"nodes": 3}"#);
    let events = simulation.run(1).unwrap().stats.events;
    assert!(simulation.clone().with_max_events(events).run(1).is_ok());
    let mut run = simulation.with_max_events(events - 1).start(1).unwrap();
    assert!(run.try_clone().is_none());
    let error = run.run_until(Time::ZERO + Duration::from_secs(3600)).unwrap_err();
    assert!(matches!(error, RunError::TooManyEvents { .. }));
    assert_eq!(run.step(), Err(error.clone()));
    assert_eq!(run.finish(), Err(error));
}

thread_local!(static STARTS: Cell<u32> = const { Cell::new(0) });

struct Counted(Probe);

impl Protocol for Counted {
    type Address = Node;
    type Config = <Probe as Protocol>::Config;
    type Message = Vec<Node>;

    fn new(config: Self::Config, start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        STARTS.set(STARTS.get() + 1);
        Probe::new(config, start, now).map(Self)
    }

    fn step(&mut self, now: Now, input: Input<Node, Vec<Node>>, out: &mut Effects<Node, Vec<Node>>) {
        self.0.step(now, input, out);
    }

    fn next_tick(&self) -> Option<Instant> {
        self.0.next_tick()
    }

    fn capabilities(config: &Self::Config) -> Capabilities {
        Probe::capabilities(config)
    }

    fn kind(message: &Vec<Node>) -> FrameKind {
        Probe::kind(message)
    }
}

#[test]
fn a_cluster_forms_once_whether_or_not_it_is_watched() {
    let simulation = simulation(&Design::of::<Counted>("counted", ""), r#"{"nodes": 3}"#);
    simulation.run(1).unwrap();
    assert_eq!(STARTS.take(), 3);
    tape(&simulation);
    assert_eq!(STARTS.take(), 3);
}

#[test]
fn a_monitor_hears_of_a_run_without_changing_it_and_can_stop_it() {
    let stopping_at = |events: u64| {
        let design = Design::default().with_monitor(move |progress| match progress.events < events {
            true => std::ops::ControlFlow::Continue(()),
            false => std::ops::ControlFlow::Break(()),
        });
        Simulation::new(Scenario::new(20), &design).unwrap().run(3)
    };
    assert_eq!(stopping_at(u64::MAX), Simulation::new(Scenario::new(20), &Design::default()).unwrap().run(3));
    let Err(quorate_sim::RunError::Stopped { progress, .. }) = stopping_at(5000) else { panic!("it went on") };
    assert_eq!((progress.seed, progress.events, progress.is_forming), (3, 5120, false));
}
