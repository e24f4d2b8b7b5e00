use std::fmt::{self, Debug};

use crate::judge::{Judge, RunTerms};
use crate::world::{AnyWorld, Setup};
use crate::{Design, Observer, Outcome, RunError, Time};

/// How many events pass before the observers catch up, which bounds what waits for them.
const EVENTS_BETWEEN_READS: u64 = 1024;

/// A run in progress, from [`Simulation::start`](crate::Simulation::start). Pausing it changes nothing.
///
/// It keeps its observations, and is judged when it is finished. After an error, each call gives that error again.
///
/// ```
/// use std::time::Duration;
/// use quorate_sim::{Design, Scenario, Simulation, Time};
///
/// let simulation = Simulation::new(Scenario::builtin("member-crash").unwrap(), &Design::default())?;
/// let mut run = simulation.start(7)?;
/// run.run_until(Time::ZERO + Duration::from_secs(3))?;
/// let copy = run.try_clone().unwrap();
/// assert_eq!(copy.finish()?, run.finish()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Run {
    world: Box<dyn AnyWorld>,
    design: Design,
}

impl Run {
    /// Forms the cluster.
    pub(crate) fn start(design: &Design, setup: Setup) -> Result<Self, RunError> {
        Ok(Self { world: design.driver().start(setup)?, design: design.clone() })
    }

    /// How far it has come.
    pub fn now(&self) -> Time {
        self.world.now()
    }

    /// Handles the next frame, tick or step. False if there was none left.
    pub fn step(&mut self) -> Result<bool, RunError> {
        self.world.advance(Time::MAX, 1)
    }

    /// Handles everything that is due at or before `time`, or until the end if that comes first.
    pub fn run_until(&mut self, time: Time) -> Result<(), RunError> {
        self.world.advance(time, u64::MAX).map(drop)
    }

    /// Shows `observer` all observations so far, but no frames.
    pub fn show(&mut self, observer: &mut dyn Observer) {
        self.world.journal().read(|observation| observer.observe(observation));
    }

    /// A copy that goes on by itself, if the design is built in or comes from [`Design::of_cloneable`].
    pub fn try_clone(&self) -> Option<Self> {
        Some(Self { world: self.world.try_clone()?, design: self.design.clone() })
    }

    /// Runs to the end, and judges the whole run.
    pub fn finish(self) -> Result<Outcome, RunError> {
        self.finish_observed(None)
    }

    pub(crate) fn finish_observed(mut self, mut observer: Option<&mut dyn Observer>) -> Result<Outcome, RunError> {
        let (setup, work) = self.world.setup();
        let seed = setup.seed;
        let terms = RunTerms::of(&setup.scenario, &setup.capabilities, work);
        let mut judge = Judge::new(terms, self.design.extra_invariants());
        let mut catch_up = |world: &mut dyn AnyWorld| {
            world.journal().drain(|observation| {
                if !observation.fact.is_optional() {
                    judge.observe(observation);
                }
                observer.iter_mut().for_each(|observer| observer.observe(observation));
            });
        };
        loop {
            let more = self.world.advance(Time::MAX, EVENTS_BETWEEN_READS);
            catch_up(self.world.as_mut());
            if !more? {
                break;
            }
        }
        let end = self.world.end();
        catch_up(self.world.as_mut());
        if !end.formed {
            judge.never_formed();
        }
        let findings = judge.finish(self.now());
        Ok(Outcome {
            seed,
            digest: end.digest,
            verdicts: findings.verdicts,
            violations: findings.violations,
            omitted_violations: findings.omitted,
            notes: findings.notes,
            availability: findings.availability,
            nodes: findings.nodes,
            unmatched_faults: end.unmatched_faults,
            unfired_steps: end.unfired_steps,
            marks: end.marks,
            ended_at: self.now(),
            stats: end.stats,
        })
    }
}

impl Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("design", &self.design).field("now", &self.now()).finish_non_exhaustive()
    }
}
