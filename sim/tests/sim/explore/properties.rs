//! Properties of the designs over generated scenarios. The seed is fixed, so CI sees the same cases every time.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};
use quorate_sim::explore::Hunt;
use quorate_sim::scenario::StepKind;
use quorate_sim::{Scenario, Simulation, Verdict};

use super::{design, hunt};

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })
}

/// In how many of `cases` scenarios `invariant` was judged, unless one breaks it.
fn check(hunt: &Hunt, invariant: &str, cases: u32) -> Result<u32, Box<TestError<(Scenario, u64)>>> {
    let judged = std::cell::Cell::new(0);
    runner(cases).run(&hunt.strategy(), |(scenario, seed)| {
        let design = design(scenario.protocol.as_deref().unwrap());
        let outcome = Simulation::new(scenario, &design)?.run(seed)?;
        prop_assert!(!outcome.violates(invariant), "{:?}", outcome.violations);
        judged.set(judged.get() + u32::from(outcome.verdict(invariant) == Some(&Verdict::Held)));
        Ok(())
    })?;
    Ok(judged.get())
}

#[test]
fn no_dual_leaders_promoting() {
    assert!(check(&hunt("consensus"), "single-promoter", 200).unwrap() > 150);
}

#[test]
fn every_leave_reaches_removed() {
    assert!(check(&hunt("consensus"), "leave-completes", 200).unwrap() > 20);
}

#[test]
fn no_item_has_two_owners() {
    assert!(check(&hunt("consensus"), "single-owner", 200).unwrap() > 140);
}

#[test]
fn a_vector_clock_leave_looks_clean_when_frames_are_lost() {
    let hunt = hunt("vector-clock").with_nodes(3..=5).with_faults([StepKind::Leave, StepKind::Drop]);
    assert!(check(&hunt, "clean-leave", 60).unwrap() > 6);
}

#[test]
fn lww_has_dual_leaders_promoting() {
    let TestError::Fail(_, (scenario, seed)) = *check(&hunt("lww"), "single-promoter", 500).unwrap_err() else {
        panic!("the runner gave up");
    };
    assert!(Simulation::new(scenario, &design("lww")).unwrap().run(seed).unwrap().violates("single-promoter"));
}

#[test]
fn proptest_shrinks_a_scenario_to_the_steps_that_matter() {
    let result = runner(500).run(&hunt("consensus").strategy(), |(scenario, _)| {
        scenario.validate().unwrap();
        prop_assert!(scenario.steps.iter().all(|step| step.action.kind() != StepKind::Partition));
        Ok(())
    });
    let Err(TestError::Fail(_, (scenario, _))) = result else { panic!("{result:?}") };
    assert_eq!(scenario.steps.iter().map(|step| step.action.kind()).collect::<Vec<_>>(), [StepKind::Partition]);
    assert_eq!((scenario.network, scenario.work), Default::default());
}
