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
    pub(super) fn unexcused(&self, &Closing { premises, .. }: &Closing<'_>) -> Vec<(Time, Pid, T, String)> {
        let mut earlier: BTreeMap<T, Vec<Time>> = BTreeMap::new();
        let judge = |&(at, from, thing): &(Time, Pid, T)| {
            let times = earlier.entry(thing).or_default();
            times.push(at);
            let third_last = times.iter().rev().nth(2).filter(|&&first| at.since(first) <= premises.grace * LONG_RUN);
            let why = match third_last {
                _ if premises.was_faultless(at) => "with no fault anywhere".to_owned(),
                Some(first) => format!("for the third time since {first}"),
                None => return None,
            };
            Some((at, from, thing, why))
        };
        self.0.iter().filter(|&&(at, from, _)| premises.was_at_ease(from, at)).filter_map(judge).collect()
    }
}
