//! Who declares which items, and so when an item needs an owner at all.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::Item;

use super::{Deployment, Ledger, Pid};
use crate::Time;
use crate::judge::premises::{Span, Spans};

impl Ledger {
    pub(in crate::judge) fn declares(&self, pid: Pid, item: Item) -> bool {
        self[pid].work.is_none_or(|work| work.has(&self.terms.item_name(item)))
    }

    /// The items, in sets that the same processes declare and the same faults strike. One stands for its set.
    pub(in crate::judge) fn like_items(&self) -> Vec<Vec<Item>> {
        let plans: BTreeSet<_> = self.all().filter_map(|pid| self[pid].work).collect();
        let faults = self.history.steps.iter().filter_map(|step| step.action.work_fault());
        let faults: BTreeMap<_, _> = faults.map(|fault| (&fault.items, fault)).collect();
        let mut sets: BTreeMap<Vec<bool>, Vec<Item>> = BTreeMap::new();
        for item in self.terms.work.items() {
            let name = self.terms.item_name(item);
            let traits = plans.iter().map(|plan| plan.has(&name)).chain(faults.values().map(|it| it.names(&name)));
            sets.entry(traits.collect()).or_default().push(item);
        }
        let mut sets: Vec<Vec<Item>> = sets.into_values().collect();
        sets.sort_unstable();
        sets
    }

    /// When a running member declared `item`. While none runs at all, the last one's work is still wanted.
    pub(super) fn wanted_times(&self, deployment: Deployment, item: Item) -> Spans {
        let processes = || self.all().filter(|&pid| self[pid].started.is_some() && self.deployment(pid) == deployment);
        if processes().all(|pid| self.declares(pid, item)) {
            return Spans::from_iter([(Time::MIN, Time::MAX)]);
        }
        let stay = |pid: Pid| Some((self[pid].up_since?, self[pid].ended.as_ref().map_or(Time::MAX, |(at, _)| *at)));
        let deserted = processes().filter_map(stay).collect::<Spans>().not();
        let until_relieved = |(from, until): Span| {
            let desertion = deserted.within((until, Time::MAX)).next().filter(|&(start, _)| start == until);
            (from, desertion.map_or(until, |(_, end)| end))
        };
        processes().filter(|&pid| self.declares(pid, item)).filter_map(stay).map(until_relieved).collect()
    }

    /// Whether it differs from the others in a way that a cluster must not take in.
    pub(in crate::judge) fn is_misfit(&self, pid: Pid) -> bool {
        let joiner = &self[pid];
        let conflicts = |other: Pid| {
            let other = &self[other];
            let was_there = other.is_running() || other.listed_by > 0 || Some(other.unlisted_since) >= joiner.started;
            was_there && joiner.work.zip(other.work).is_some_and(|(own, theirs)| own.conflicts_with(theirs))
        };
        joiner.has_own_settings || self.all().any(conflicts)
    }
}
