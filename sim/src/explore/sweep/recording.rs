//! Enough of a run to compare it with another, however long it is: a hash for each block of its trace, and a stretch
//! of the trace in full.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3Default;

use crate::{Fact, Observation, Observer, Outcome, RunError, Scenario, Simulation, Time, trace};

/// The lines that share a hash.
pub(super) const BLOCK: usize = 4096;
/// The lines that are kept, which is all of most runs.
const KEPT: usize = 16 * BLOCK;

/// Times in it count from its first line. If two clusters formed at different times, every other time would differ.
#[derive(Default)]
pub(super) struct Recording {
    origin: Option<Time>,
    len: usize,
    /// Of all the lines so far, as each block ended.
    hashes: Vec<u64>,
    hasher: Xxh3Default,
    kept_from: usize,
    kept: Vec<Observation>,
}

impl Recording {
    /// Runs `seed`, and keeps the lines from the one with the index `kept_from`.
    pub(super) fn of(simulation: &Simulation, seed: u64, kept_from: usize) -> Result<(Outcome, Self), RunError> {
        let mut recording = Self { kept_from, ..Self::default() };
        let outcome = simulation.observe(seed, &mut recording)?;
        recording.hashes.push(recording.hasher.finish());
        Ok((outcome, recording))
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The index of the first line of the first block that differs.
    pub(super) fn parting_block(&self, other: &Self) -> Option<usize> {
        self.hashes.iter().zip(&other.hashes).position(|(ours, theirs)| ours != theirs).map(|block| block * BLOCK)
    }

    /// The index of the first line that differs, if both kept it.
    pub(super) fn parting_line(&self, other: &Self) -> Option<usize> {
        self.parting_block(other).filter(|&block| block >= self.kept_from)?;
        let longest = self.kept.len().max(other.kept.len());
        (0..longest).find(|&index| self.kept.get(index) != other.kept.get(index)).map(|index| self.kept_from + index)
    }

    /// The trace line with this index, on the clock of the run `like`.
    pub(super) fn line(&self, scenario: &Scenario, index: usize, like: &Self) -> Option<String> {
        let observation = self.kept.get(index.checked_sub(self.kept_from)?)?;
        let mut bytes = Vec::new();
        trace::Writer::new(&mut bytes, scenario, true)
            .observe(&shifted(observation, like.origin.unwrap_or_default().as_micros()));
        Some(String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned())
    }
}

impl Observer for Recording {
    fn observe(&mut self, observation: &Observation) {
        let observation = shifted(observation, -self.origin.get_or_insert(observation.at).as_micros());
        (observation.at, observation.seq).hash(&mut self.hasher);
        match observation.fact {
            // Nearly all lines are frames, so these are not spelt out.
            Fact::Frame { from, to, kind, message_type, bytes, arrives, .. } => {
                (from, to, kind, message_type, bytes, arrives).hash(&mut self.hasher)
            }
            ref fact => format!("{fact:?}").hash(&mut self.hasher),
        }
        if self.len >= self.kept_from && self.kept.len() < KEPT {
            self.kept.push(observation);
        }
        self.len += 1;
        if self.len.is_multiple_of(BLOCK) {
            self.hashes.push(self.hasher.finish());
        }
    }

    fn wants_frames(&self) -> bool {
        true
    }
}

fn shifted(observation: &Observation, micros: i64) -> Observation {
    let mut observation = observation.clone();
    let shift = |time: &mut Time| *time = Time::from_micros(time.as_micros().saturating_add(micros));
    shift(&mut observation.at);
    if let Fact::Frame { arrives: Some(arrives), .. } = &mut observation.fact {
        shift(arrives);
    }
    observation
}
