//! Runs many seeds on many threads, with a result that does not depend on how many.

mod determinism;
mod in_order;
mod merge;
mod plan;
mod recording;
mod summary;
mod tally;

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::ops::{ControlFlow, Range};

pub use determinism::{Divergence, check_determinism};
pub use merge::MergeError;
pub use plan::Shard;
pub use summary::Summary;
pub use tally::{BadEndings, Tally, Totals};

use self::plan::Plan;
use super::Hunt;
use super::guide::{Chosen, Effort};
use crate::{Design, Outcome, RunError, SetupError, Simulation};

/// What a sweep runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Subject {
    /// The same scenario for every seed.
    Scenario(Simulation),
    /// A new one for each.
    Hunt(Hunt),
}

impl From<Simulation> for Subject {
    fn from(simulation: Simulation) -> Self {
        Self::Scenario(simulation)
    }
}

impl From<Hunt> for Subject {
    fn from(hunt: Hunt) -> Self {
        Self::Hunt(hunt)
    }
}

impl Subject {
    /// The design under test.
    pub fn design(&self) -> &Design {
        match self {
            Self::Scenario(simulation) => simulation.design(),
            Self::Hunt(hunt) => &hunt.design,
        }
    }

    /// What `seed` runs.
    pub fn simulation(&self, seed: u64) -> Result<Cow<'_, Simulation>, SetupError> {
        match self {
            Self::Scenario(simulation) => Ok(Cow::Borrowed(simulation)),
            Self::Hunt(hunt) => hunt.simulation(seed).map(Cow::Owned),
        }
    }
}

/// A range of seeds to run. Its memory does not grow with their number.
#[derive(Clone, Debug)]
#[must_use = "a sweep does nothing until `run` or `watch` is called"]
pub struct Sweep {
    subject: Subject,
    seeds: Range<u64>,
    shard: Shard,
    checks: Vec<String>,
    jobs: Option<NonZeroUsize>,
    determinism: bool,
}

/// A seed that gave no outcome, which ends a sweep.
#[derive(Debug, thiserror::Error)]
#[error("seed {seed}: {cause}")]
#[non_exhaustive]
pub struct SweepError {
    /// The lowest such seed.
    pub seed: u64,
    /// What went wrong.
    pub cause: Cause,
    /// The seeds before it.
    pub so_far: Box<Summary>,
}

/// Why a seed gave no outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// Its generated scenario is beyond a limit.
    #[error(transparent)]
    Setup(#[from] SetupError),
    /// The run could not finish.
    #[error(transparent)]
    Run(#[from] RunError),
    /// Two runs of it differed.
    #[error(transparent)]
    Diverged(#[from] Divergence),
}

impl Sweep {
    /// Runs a [`Simulation`] or a [`Hunt`] with each of `seeds`, on all cores.
    pub fn new(subject: impl Into<Subject>, seeds: Range<u64>) -> Self {
        Self { subject: subject.into(), seeds, shard: Shard::WHOLE, checks: Vec::new(), jobs: None, determinism: false }
    }

    /// Runs only this share of the seeds. [`Summary::merge`] joins the shares.
    pub fn with_shard(self, shard: Shard) -> Self {
        Self { shard, ..self }
    }

    /// Only these invariants make a run count as failed. All are still judged and counted.
    pub fn with_checks(self, invariants: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut checks: Vec<String> = invariants.into_iter().map(Into::into).collect();
        checks.sort();
        checks.dedup();
        Self { checks, ..self }
    }

    /// Uses this many threads.
    pub fn with_jobs(self, jobs: NonZeroUsize) -> Self {
        Self { jobs: Some(jobs), ..self }
    }

    /// Runs each seed twice, and ends with [`Cause::Diverged`] if the runs differ.
    pub fn with_determinism_check(self) -> Self {
        Self { determinism: true, ..self }
    }

    /// What it runs.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// How many seeds it runs, if nothing stops it.
    pub fn planned_runs(&self) -> u64 {
        self.shard.share(&self.seeds)
    }

    /// Runs every seed.
    pub fn run(&self) -> Result<Summary, SweepError> {
        self.watch(|_, _| ControlFlow::Continue(()))
    }

    /// Shows `watcher` each outcome in order of seed, with the summary up to it, until it breaks.
    ///
    /// Progress, time budgets and stopping at the first failure are all watchers. The result covers exactly the runs
    /// that the watcher saw.
    pub fn watch(
        &self,
        mut watcher: impl FnMut(&Outcome, &Summary) -> ControlFlow<()> + Send,
    ) -> Result<Summary, SweepError> {
        let mut summary = Summary::new(Plan::of(self), self.shard, &self.subject);
        let mut halt = None;
        let seed_at = |index| self.shard.seed(&self.seeds, index);
        let run = |index| (seed_at(index), self.run_seed(seed_at(index)));
        in_order::map(self.planned_runs(), self.jobs, run, |(seed, result)| match result {
            Ok((outcome, others)) => {
                summary.record(&outcome, &others);
                watcher(&outcome, &summary)
            }
            Err(cause) => {
                halt = Some((seed, cause));
                ControlFlow::Break(())
            }
        });
        summary.close();
        match halt {
            Some((seed, cause)) => Err(SweepError { seed, cause, so_far: Box::new(summary) }),
            None => Ok(summary),
        }
    }

    fn run_seed(&self, seed: u64) -> Result<(Outcome, Effort), Cause> {
        let run_twice = |simulation| Ok::<_, Cause>(determinism::run_twice(simulation, seed)??);
        match &self.subject {
            Subject::Scenario(simulation) if self.determinism => Ok((run_twice(simulation)?, Effort::default())),
            Subject::Scenario(simulation) => Ok((simulation.run(seed)?, Effort::default())),
            Subject::Hunt(hunt) => {
                let Chosen { simulation, outcome, others } = hunt.run(seed)?;
                Ok((if self.determinism { run_twice(&simulation)? } else { outcome? }, others))
            }
        }
    }
}
