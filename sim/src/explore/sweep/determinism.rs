//! Runs a seed twice, and finds where the runs part.

use std::fmt::{self, Display};

use super::recording::{BLOCK, Recording};
use crate::{Outcome, RunError, Simulation};

const SUSPECTS: &str = "The usual suspects:
  - iterating over a hash map or set whose order is random
  - reading a real clock, or randomness that does not come from the seed
  - state that outlives a run: a global, a cache or a counter
  - threads, real timers or I/O
  - ordering or hashing by memory address";

/// The first difference between two runs of one seed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Divergence {
    /// The number of the first trace line that differs, from 1, in a trace with frames.
    pub line: usize,
    /// The last line that they share.
    pub shared: Option<String>,
    /// The line in the first run, unless its trace had ended.
    pub first: Option<String>,
    /// The line in the second run, unless its trace had ended.
    pub second: Option<String>,
    /// False if only the block of lines that begins at `line` is known.
    is_exact: bool,
}

impl Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_exact {
            let line = self.line;
            writeln!(f, "two runs are not the same: they first differ within {BLOCK} events from event {line}")?;
        } else if self.first == self.second {
            writeln!(f, "two runs are not the same: their traces match, but their digests or outcomes do not")?;
        } else {
            writeln!(f, "two runs are not the same: they first differ at event {}", self.line)?;
            for (run, line) in [("both", &self.shared), ("first", &self.first), ("second", &self.second)] {
                writeln!(f, "  {run:<6}  {}", line.as_deref().unwrap_or("(nothing)"))?;
            }
        }
        f.write_str(SUSPECTS)
    }
}

impl std::error::Error for Divergence {}

/// Runs `seed` twice, and gives the first difference if there is one.
pub fn check_determinism(simulation: &Simulation, seed: u64) -> Result<Option<Divergence>, RunError> {
    run_twice(simulation, seed).map(Result::err)
}

pub(super) fn run_twice(simulation: &Simulation, seed: u64) -> Result<Result<Outcome, Divergence>, RunError> {
    let (outcome, first) = Recording::of(simulation, seed, 0)?;
    let (again, second) = Recording::of(simulation, seed, 0)?;
    let Some(block) = first.parting_block(&second) else {
        let divergence = Divergence { line: first.len() + 1, shared: None, first: None, second: None, is_exact: true };
        return Ok(if outcome == again { Ok(outcome) } else { Err(divergence) });
    };
    if let Some(divergence) = locate(simulation, &first, &second) {
        return Ok(Err(divergence));
    }
    // They part later than what was kept. Two more runs keep that place, though they may not part there again.
    let from = block.saturating_sub(1);
    let ((_, third), (_, fourth)) = (Recording::of(simulation, seed, from)?, Recording::of(simulation, seed, from)?);
    let rough = Divergence { line: block + 1, shared: None, first: None, second: None, is_exact: false };
    Ok(Err(locate(simulation, &third, &fourth).unwrap_or(rough)))
}

/// Where two runs part, if that is among the lines that they kept.
fn locate(simulation: &Simulation, first: &Recording, second: &Recording) -> Option<Divergence> {
    let index = first.parting_line(second)?;
    let line = |run: &Recording, index| run.line(simulation.scenario(), index, first);
    Some(Divergence {
        line: index + 1,
        shared: index.checked_sub(1).and_then(|index| line(first, index)),
        first: line(first, index),
        second: line(second, index),
        is_exact: true,
    })
}
