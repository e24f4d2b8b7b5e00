use std::fmt::{self, Debug};
use std::time::Duration;

use crate::judge::{Judge, Provenance, RunTerms};
use crate::world::{AnyWorld, Moment, Setup};
use crate::{Availability, Design, Observer, Outcome, RunError, Simulation, Stats, Time};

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
        observer.iter().for_each(|observer| judge.keep_violations(observer.wants_violations()));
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

/// What a guided hunt needs.
impl Run {
    /// From time zero on, it keeps what its processes do for [`take_moments`](Self::take_moments).
    pub(crate) fn watched(mut self) -> Self {
        self.world.cues().watch();
        self
    }

    pub(crate) fn take_moments(&mut self) -> Vec<Moment> {
        self.world.cues().take_moments()
    }

    /// False if it came to its end within that many `events`.
    pub(crate) fn advance(&mut self, events: u64) -> Result<bool, RunError> {
        self.world.advance(Time::MAX, events)
    }

    /// As [`run_until`](Self::run_until), through moments that are known already.
    pub(crate) fn run_unwatched_until(&mut self, time: Time) -> Result<(), RunError> {
        while self.world.advance(time, EVENTS_BETWEEN_READS)? {
            self.take_moments();
        }
        self.take_moments();
        Ok(())
    }

    /// The run of `simulation`, which is this one's but for more steps that wait for cues still to come.
    pub(crate) fn extended(mut self, simulation: &Simulation) -> Self {
        self.world.extend(simulation.shared_scenario());
        self
    }

    pub(crate) fn stats(&self) -> Stats {
        self.world.stats()
    }

    /// What would be broken if it ended now, without the checks that need it to have come to rest.
    pub(crate) fn judge_so_far(&mut self) -> (Vec<&'static str>, Availability) {
        let (setup, work) = self.world.setup();
        let source = Provenance::Simulation { settle: Duration::ZERO };
        let terms = RunTerms { source, ..RunTerms::of(&setup.scenario, &setup.capabilities, work) };
        let mut judge = Judge::new(terms, self.design.extra_invariants());
        self.show(&mut judge);
        let findings = judge.finish(self.now());
        (findings.violations.iter().map(|violation| violation.invariant).collect(), findings.availability)
    }
}

impl Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("design", &self.design).field("now", &self.now()).finish_non_exhaustive()
    }
}
