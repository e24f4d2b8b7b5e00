use std::collections::BTreeMap;

use super::{Closing, LONG_RUN};
use crate::Time;
use crate::judge::ledger::Pid;

/// Things that were taken from a process, such as an item or its office. Who deserved better shows only at the end.
pub(super) struct Setbacks<T>(Vec<(Time, Pid, T)>);

impl<T: Copy + Ord> Setbacks<T> {
    pub(super) fn new() -> Self {
        Self(Vec::new())
    }

    pub(super) fn note(&mut self, at: Time, from: Pid, thing: T) {
        if at >= Time::ZERO {
            self.0.push((at, from, thing));
        }
    }

    /// Those that nothing excuses, each with words that say so. Faults elsewhere excuse two of a kind, but not three.
    pub(super) fn unexcused(&self, closing: &Closing<'_>) -> Vec<(Time, Pid, T, String)> {
        let judge = |(at, from, thing, third): (Time, Pid, T, Option<String>)| {
            let why = closing.premises.was_faultless(at).then(|| "with no fault anywhere".to_owned()).or(third)?;
            Some((at, from, thing, why))
        };
        self.counted(closing, |_| true).filter_map(judge).collect()
    }

    /// The third of a kind with no fault anywhere, for what a design may do of its own accord once or twice.
    pub(super) fn restless(&self, closing: &Closing<'_>) -> Vec<(Time, Pid, T, String)> {
        let counted = self.counted(closing, |at| closing.premises.was_faultless(at));
        counted.filter_map(|(at, from, thing, third)| Some((at, from, thing, third?))).collect()
    }

    /// Those that struck a process at ease at a time that `counts`. The third of a kind has words that say so.
    fn counted(
        &self,
        &Closing { premises, .. }: &Closing<'_>,
        counts: impl Fn(Time) -> bool,
    ) -> impl Iterator<Item = (Time, Pid, T, Option<String>)> {
        let mut earlier: BTreeMap<T, Vec<Time>> = BTreeMap::new();
        let at_ease = self.0.iter().filter(move |&&(at, from, _)| counts(at) && premises.was_at_ease(from, at));
        at_ease.map(move |&(at, from, thing)| {
            let times = earlier.entry(thing).or_default();
            times.push(at);
            let third_last = times.iter().rev().nth(2).filter(|&&first| at.since(first) <= premises.grace * LONG_RUN);
            (at, from, thing, third_last.map(|first| format!("for the third time since {first}")))
        })
    }
}
