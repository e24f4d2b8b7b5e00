//! The one-line tests, with `lww` as the protocol that has a bug.

use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use quorate_core::lww::Lww;
use quorate_sim::scenario::{Action, StepKind};
use quorate_sim::testing::{Case, Test};
use quorate_sim::{Design, Fact, Invariant, Node, Observation, Scenario, Simulation, Time};

fn lww() -> Test {
    Test::of::<Lww<Node>>().with_checks(["clean-leave"]).with_shrink_budget(60)
}

#[test]
fn a_failure_has_the_story_the_seed_and_a_scenario_that_reproduces_it() {
    let failure = lww().try_sweep("lost-leave-frame", 3..50).unwrap_err();
    let (report, seed, shrunk) = (failure.to_string(), failure.seed().unwrap(), failure.shrunk().unwrap());
    assert!(report.starts_with(&format!("lww breaks clean-leave in lost-leave-frame with seed {seed}")), "{report}");
    assert!(report.contains("At the end") && report.contains(shrunk.to_json().trim_end()), "{report}");
    assert!(report.contains(&format!("QUORATE_SEED={seed} cargo test")), "{report}");

    let again = Simulation::new(shrunk.clone(), &Design::builtin("lww").unwrap()).unwrap().run(shrunk.seed.unwrap());
    assert!(again.as_ref().unwrap().violates("clean-leave"));
    assert_eq!(Some(again.unwrap().digest), shrunk.digest);
}

#[test]
#[should_panic(expected = "lww breaks single-owner")]
fn a_hunt_panics_with_its_failure() {
    lww().with_checks(["single-owner"]).hunt(0..200);
}

#[test]
fn scenarios_come_from_names_code_and_files() {
    assert_eq!(lww().with_setting("leave", "handshake").sweep("lost-leave-frame", 0..5).runs(), 5);
    let scenario = Scenario::new(3).at(Duration::from_secs(1), Action::leave(Node(2)));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, scenario.to_json()).unwrap();
    assert_eq!(lww().run(file.path(), 4), lww().run(&scenario, 4));
    assert_eq!(lww().run(file.path().to_owned(), 4), lww().run(scenario, 4));
    assert_eq!(lww().with_checks(["no-panic"]).run("field/flapping-member", 0).scenario(), Some("flapping-member"));
}

/// Broken at the end of every run.
struct Never(&'static str);

impl Invariant for Never {
    fn name(&self) -> &'static str {
        self.0
    }

    fn observe(&mut self, _: &Observation) -> Result<(), String> {
        Ok(())
    }

    fn finish(&mut self, ended_at: Time) -> Result<(), String> {
        Err(format!("it ended at {ended_at}"))
    }
}

#[test]
fn an_added_invariant_learns_when_the_run_ended() {
    let design = Design::default().with_invariant(|| Never("never"));
    let outcome = Simulation::new(Scenario::new(1), &design).unwrap().run(0).unwrap();
    assert_eq!(outcome.violations[0].message, "it ended at 90.000s");
}

#[test]
fn an_added_invariant_needs_a_plain_name_of_its_own() {
    for name in ["no-panic", "mine", "Not_Plain", "all", ""] {
        let design = Design::default().with_invariant(|| Never("mine")).with_invariant(move || Never(name));
        let failure = Test::new(design).try_hunt(0..1).unwrap_err().to_string();
        assert!(failure.contains(&format!("the invariant {name:?} needs a name of its own")), "{failure}");
    }
}

#[test]
fn a_test_that_would_check_nothing_fails() {
    for (result, cause) in [
        (lww().try_run("quiet", 0), "`clean-leave` was never judged: nobody leaves"),
        (lww().with_checks(["no-panic"]).try_sweep("leader-dies-mid-leave", 0..2), "A step fired in no run"),
        (Test::of::<Lww<Node>>().try_run(Scenario::new(0), 0), "No node ran"),
        (lww().try_sweep("quiet", 5..5), "at least one"),
        (lww().with_checks(["clean-laeve"]).try_hunt(0..1), "clean-leave"),
        (lww().with_setting("nonsense", "1").try_hunt(0..1), "no setting named `nonsense`"),
        (lww().try_run("quite", 0), "quiet"),
        (lww().try_run("missing.json", 0), "cannot read missing.json"),
    ] {
        let failure = result.unwrap_err();
        assert!(failure.invariant().is_none() && failure.to_string().contains(cause), "{failure}");
    }
}

#[test]
fn the_environment_picks_the_seed() {
    let replay = |seed| {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.args(["a_hunt_panics_with_its_failure", "--nocapture"]).env("QUORATE_SEED", seed);
        String::from_utf8(test.output().unwrap().stderr).unwrap()
    };
    let beyond = lww().with_checks(["single-owner"]).with_shrink_budget(0).try_hunt(1000..1200).unwrap_err();
    let seed = beyond.seed().unwrap();
    assert!(replay(seed.to_string()).contains(&format!("with seed {seed},")));
    assert!(replay("soon".to_owned()).contains("QUORATE_SEED is \"soon\""));
}

/// What proptest prints when `property` fails, and the saved failure in it, once that has been replayed.
fn refute(test: &Test, property: impl Fn(Case) -> Result<(), TestCaseError>) -> (String, Scenario) {
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let report = TestRunner::new(config).run(&test.cases(), property).unwrap_err().to_string();
    let file = &report[report.find("\n{\n").unwrap()..report.rfind("\n}").unwrap() + 2];
    let saved = Scenario::parse(file.as_bytes()).unwrap();
    let again = Simulation::new(saved.clone(), &Design::builtin("lww").unwrap()).unwrap().run(saved.seed.unwrap());
    assert_eq!(Some(again.unwrap().digest), saved.digest);
    assert!(report.contains("At the end") && report.contains("QUORATE_SEED="), "{report}");
    (report, saved)
}

#[test]
fn a_proptest_failure_has_the_story_and_a_shrunk_file_that_replays() {
    let test = lww().with_nodes(3..=4).with_faults([StepKind::Leave, StepKind::Drop]);
    let (report, saved) = refute(&test, |case| case.run().map(drop));
    assert!(report.contains("lww breaks clean-leave") && saved.about.starts_with("Shrunk to break"), "{report}");

    let (report, saved) = refute(&test.with_checks(["no-panic"]), |case| {
        prop_assert_eq!(case.run()?.verdict("clean-leave").unwrap().name(), "not-judged");
        Ok(())
    });
    assert!(saved.steps.iter().map(|step| step.action.kind()).eq([StepKind::Leave]), "{report}");
}

/// Panics when a process ends.
struct Brittle;

impl Invariant for Brittle {
    fn name(&self) -> &'static str {
        "brittle"
    }

    fn observe(&mut self, observation: &Observation) -> Result<(), String> {
        assert!(!matches!(observation.fact, Fact::Stop { .. }), "nobody ever stops");
        Ok(())
    }
}

#[test]
fn a_panic_in_an_invariant_has_a_seed_and_is_shrunk() {
    let test = Test::new(Design::default().with_invariant(|| Brittle)).with_checks(["brittle"]).with_nodes(3..=3);
    let failure =
        test.with_faults([StepKind::Crash, StepKind::Pause]).with_shrink_budget(60).try_hunt(0..20).unwrap_err();
    let report = failure.to_string();
    assert!(report.contains("The invariant itself panicked at testing.rs:"), "{report}");
    assert!(report.contains("nobody ever stops") && failure.seed().is_some(), "{report}");
    assert_eq!(failure.shrunk().unwrap().steps.len(), 1, "{report}");
}

/// Broken in the runs for which `is_broken` says so, given how many have ended before.
struct Moody(&'static AtomicU32, fn(u32) -> bool);

impl Invariant for Moody {
    fn name(&self) -> &'static str {
        "moody"
    }

    fn observe(&mut self, _: &Observation) -> Result<(), String> {
        Ok(())
    }

    fn finish(&mut self, _: Time) -> Result<(), String> {
        if self.1(self.0.fetch_add(1, Ordering::Relaxed)) { Err("Not today.".to_owned()) } else { Ok(()) }
    }
}

fn moody(is_broken: fn(u32) -> bool) -> Test {
    let runs = &*Box::leak(Box::default());
    Test::new(Design::default().with_invariant(move || Moody(runs, is_broken))).with_shrink_budget(0)
}

#[test]
fn a_failure_that_does_not_reproduce_says_so() {
    let report = |is_broken| moody(is_broken).try_run(Scenario::new(1), 0).unwrap_err().to_string();
    assert!(report(|run| run == 0).contains("This failure does not reproduce"));
    assert!(report(|run| run < 3).contains("The shrunk scenario does not reproduce"));
    assert!(!report(|_| true).contains("does not reproduce"));
}

#[test]
fn a_test_can_check_determinism() {
    moody(|run| run == 1).run(Scenario::new(1), 5);
    moody(|_| false).with_determinism_check().run(Scenario::new(1), 5);
    let failure = moody(|run| run == 1).with_determinism_check().try_run(Scenario::new(1), 5).unwrap_err();
    assert!(failure.seed() == Some(5) && failure.to_string().contains("two runs are not the same"), "{failure}");
}
