//! Cuts a failing scenario down, for as long as the same invariant breaks.

mod commands;
mod cues;
mod details;
mod search;
mod structure;
mod times;

use std::ops::ControlFlow;

use self::search::Search;
use crate::{Outcome, RunError, Simulation};

/// Runs kept back for the last pass, which only shortens `settle`.
const RESERVE: u32 = 8;

/// Finds a small scenario that breaks one invariant. The same input always gives the same result.
#[derive(Clone, Debug)]
pub struct Shrinker {
    invariant: String,
    budget: u32,
}

/// A failure, cut down.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shrunk {
    /// The small scenario. It has no `chaos` or `expect` block.
    pub simulation: Simulation,
    /// The run that breaks it, whose seed may be another than the original's.
    pub outcome: Outcome,
    /// How many steps the original had, those from `chaos` included.
    pub steps_before: usize,
    /// How many nodes ran in the original, those that joined included.
    pub nodes_before: usize,
    /// How many runs the search took.
    pub runs: u32,
}

impl Shrinker {
    /// The most runs that a search takes, unless [`with_budget`](Self::with_budget) says otherwise.
    pub const DEFAULT_BUDGET: u32 = 1500;

    /// Keeps `invariant` broken.
    pub fn new(invariant: impl Into<String>) -> Self {
        Self { invariant: invariant.into(), budget: Self::DEFAULT_BUDGET }
    }

    /// Tries at most this many runs, after the one that confirms the failure.
    pub fn with_budget(self, runs: u32) -> Self {
        Self { budget: runs, ..self }
    }

    /// Shrinks the run of `seed`. It gives `None` if that does not break the invariant.
    pub fn shrink(&self, simulation: &Simulation, seed: u64) -> Result<Option<Shrunk>, RunError> {
        self.watch(simulation, seed, |_| ControlFlow::Continue(()))
    }

    /// As [`shrink`](Self::shrink), but shows `watcher` the best so far before each run. A break returns that.
    pub fn watch(
        &self,
        simulation: &Simulation,
        seed: u64,
        mut watcher: impl FnMut(&Shrunk) -> ControlFlow<()>,
    ) -> Result<Option<Shrunk>, RunError> {
        let Some(mut search) = Search::start(simulation, seed, &self.invariant, &mut watcher)? else {
            return Ok(None);
        };
        search.budget = self.budget.saturating_sub(RESERVE);
        times::cap_settle(&mut search);
        // An edit moves later random draws, so a smaller scenario often needs another seed. Those cost runs, and
        // are tried only when the present seed has no more to give.
        for (structure_seeds, detail_seeds) in [(0, 0), (4, 1), (24, 3)] {
            loop {
                let before = search.improvements;
                search.other_seeds = structure_seeds;
                structure::simplify(&mut search);
                search.other_seeds = detail_seeds;
                details::simplify(&mut search);
                times::round(&mut search);
                if search.improvements == before {
                    break;
                }
            }
        }
        // Last, because a step can only go if the run still lasts until the violation without it.
        (search.budget, search.other_seeds) = (self.budget, 0);
        times::shorten_settle(&mut search);
        search.finish().map(Some)
    }
}
