use std::sync::Arc;

use super::breaches::Breaches;
use crate::{Observation, Time, panics};

/// An invariant of your own, over one run's observations.
///
/// An `Err` is a violation: say what happened in a sentence. The run goes on. A panic is a violation too, after which
/// the invariant is asked nothing more.
///
/// ```
/// use std::collections::BTreeSet;
/// use quorate_sim::testing::Test;
/// use quorate_sim::{Design, Fact, Invariant, Observation, Process};
///
/// #[derive(Default)]
/// struct PromotedOnce(BTreeSet<Process>);
///
/// impl Invariant for PromotedOnce {
///     fn name(&self) -> &'static str {
///         "promoted-once"
///     }
///
///     fn observe(&mut self, observation: &Observation) -> Result<(), String> {
///         match observation.fact {
///             Fact::Promote { member, .. } if !self.0.insert(member) => {
///                 Err(format!("{} was promoted again.", member.address))
///             }
///             _ => Ok(()),
///         }
///     }
/// }
///
/// Test::new(Design::default().with_invariant(PromotedOnce::default)).run("quiet", 0);
/// ```
pub trait Invariant {
    /// Its name in verdicts, `expect` blocks and `--check`: lower case with hyphens, and unlike any other's.
    fn name(&self) -> &'static str;

    /// What it promises, in one line.
    fn about(&self) -> &'static str {
        ""
    }

    /// Takes the next observation. Those from the forming have negative times, and frames are left out.
    fn observe(&mut self, observation: &Observation) -> Result<(), String>;

    /// Called at the end of the run, with its time, to judge what should have happened by then.
    fn finish(&mut self, _ended_at: Time) -> Result<(), String> {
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
    /// Until it panics.
    invariant: Option<Box<dyn Invariant>>,
    pub(super) breaches: Breaches,
}

impl Custom {
    pub(super) fn new(make: &MakeInvariant) -> Self {
        panics::install_hook();
        let invariant = make();
        Self { breaches: Breaches::new(invariant.name()), invariant: Some(invariant) }
    }

    pub(super) fn observe(&mut self, observation: &Observation) {
        if let Err(message) = self.ask(|invariant| invariant.observe(observation)) {
            let nodes = observation.fact.by().map(|process| process.address).into_iter().collect();
            self.breaches.add_at_any_time(observation.at, nodes, message);
        }
    }

    pub(super) fn finish(mut self, at: Time) -> (Breaches, Result<(), String>) {
        let not_judged = self.ask(|invariant| invariant.finish(at).map(|()| invariant.not_judged()));
        let not_judged = not_judged.unwrap_or_else(|message| {
            self.breaches.add_at_any_time(at, Vec::new(), message);
            None
        });
        (self.breaches, not_judged.map_or(Ok(()), Err))
    }

    fn ask<T: Default>(&mut self, question: impl FnOnce(&mut dyn Invariant) -> Result<T, String>) -> Result<T, String> {
        let Some(invariant) = &mut self.invariant else { return Ok(T::default()) };
        panics::catch(|| question(invariant.as_mut())).unwrap_or_else(|panic| {
            // It may panic again as it is dropped.
            let _ = panics::catch(|| drop(self.invariant.take()));
            Err(format!("The invariant itself {panic}"))
        })
    }
}
