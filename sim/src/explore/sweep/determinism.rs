//! Runs a seed twice, and finds where the runs part.

use std::fmt::{self, Display};

use crate::{Fact, Observation, Observer, Outcome, RunError, Simulation, Time, trace};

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
}

impl Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first == self.second {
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

/// A third run might differ in another place or not at all, so both are recorded as they go.
#[derive(Default, PartialEq)]
struct Recording(Vec<Observation>);

impl Observer for Recording {
    fn observe(&mut self, observation: &Observation) {
        self.0.push(observation.clone());
    }

    fn wants_frames(&self) -> bool {
        true
    }
}

impl Recording {
    /// Times count from when the cluster had formed. If that differs, so does every time before the runs parted.
    fn align_with(&mut self, other: &Self) {
        let Some((ours, theirs)) = self.0.first().zip(other.0.first()) else { return };
        let offset = theirs.at.as_micros() - ours.at.as_micros();
        let shift = |time: &mut Time| *time = Time::from_micros(time.as_micros().saturating_add(offset));
        for observation in &mut self.0 {
            shift(&mut observation.at);
            if let Fact::Frame { arrives: Some(arrives), .. } = &mut observation.fact {
                shift(arrives);
            }
        }
    }

    fn trace(&self, simulation: &Simulation) -> String {
        let mut bytes = Vec::new();
        let mut writer = trace::Writer::new(&mut bytes, simulation.scenario(), true);
        self.0.iter().for_each(|observation| writer.observe(observation));
        writer.finish().expect("writing to memory cannot fail");
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// Runs `seed` twice, and gives the first difference if there is one.
pub fn check_determinism(simulation: &Simulation, seed: u64) -> Result<Option<Divergence>, RunError> {
    run_twice(simulation, seed).map(Result::err)
}

pub(super) fn run_twice(simulation: &Simulation, seed: u64) -> Result<Result<Outcome, Divergence>, RunError> {
    let (mut first, mut second) = (Recording::default(), Recording::default());
    let outcome = simulation.observe(seed, &mut first)?;
    if outcome == simulation.observe(seed, &mut second)? && first == second {
        return Ok(Ok(outcome));
    }
    second.align_with(&first);
    let (first, second) = (first.trace(simulation), second.trace(simulation));
    let same = first.lines().zip(second.lines()).take_while(|(ours, theirs)| ours == theirs).count();
    let line = |trace: &str, index| trace.lines().nth(index).map(str::to_owned);
    Ok(Err(Divergence {
        line: same + 1,
        shared: same.checked_sub(1).and_then(|index| line(&first, index)),
        first: line(&first, same),
        second: line(&second, same),
    }))
}
