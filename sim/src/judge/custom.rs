use std::sync::Arc;

use super::breaches::Breaches;
use crate::{Observation, Time};

/// An invariant of your own, over one run's observations. Add it with [`Design::with_invariant`](crate::Design::with_invariant).
///
/// An `Err` is a violation: say what happened in a sentence. The run goes on.
pub trait Invariant {
    /// Its name in verdicts, `expect` blocks and `--check`: lower case with hyphens, and unlike any other's.
    fn name(&self) -> &'static str;

    /// What it promises, in one line.
    fn about(&self) -> &'static str {
        ""
    }

    /// Takes the next observation. Those from the forming have negative times, and frames are left out.
    fn observe(&mut self, observation: &Observation) -> Result<(), String>;

    /// Called at the end of the run.
    fn finish(&mut self) -> Result<(), String> {
        Ok(())
    }

    /// Asked last of all: why the run says nothing about this invariant, if it was not broken.
    fn not_judged(&self) -> Option<String> {
        None
    }
}

pub(crate) type MakeInvariant = Arc<dyn Fn() -> Box<dyn Invariant> + Send + Sync>;

/// A user's invariant in one run.
pub(super) struct Custom {
    invariant: Box<dyn Invariant>,
    breaches: Breaches,
}

impl Custom {
    pub(super) fn new(make: &MakeInvariant) -> Self {
        let invariant = make();
        Self { breaches: Breaches::new(invariant.name()), invariant }
    }

    pub(super) fn observe(&mut self, observation: &Observation) {
        if let Err(message) = self.invariant.observe(observation) {
            let nodes = observation.fact.by().map(|process| process.address).into_iter().collect();
            self.breaches.add_at_any_time(observation.at, nodes, message);
        }
    }

    pub(super) fn finish(mut self, at: Time) -> (Breaches, Result<(), String>) {
        if let Err(message) = self.invariant.finish() {
            self.breaches.add_at_any_time(at, Vec::new(), message);
        }
        (self.breaches, self.invariant.not_judged().map_or(Ok(()), Err))
    }
}
