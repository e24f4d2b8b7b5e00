//! For how long work runs nowhere or twice, and how long a crashed owner's work waits.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorate_core::Item;

use super::views::{Pid, Views};
use super::{Measures, Waits, include};
use crate::Time;
use crate::scenario::Declared;

#[derive(Default)]
pub(super) struct Ownership {
    /// How many need an owner.
    items: usize,
    /// Where processes differ in their work: what each running one declares, and whether it has come up.
    declared: BTreeMap<Pid, (Declared, bool)>,
    holders: BTreeMap<Item, BTreeSet<Pid>>,
    /// Those whose holders the current step has changed, paused or woken.
    touched: BTreeSet<Item>,
    running: BTreeSet<Item>,
    running_twice: BTreeSet<Item>,
    /// For each crash, the items that have not run since.
    orphans: Vec<(Time, BTreeSet<Item>)>,
    failover: Waits,
    unowned: Duration,
    doubly_owned: Duration,
}

impl Ownership {
    pub(super) fn new(items: usize) -> Self {
        Self { items, ..Self::default() }
    }

    pub(super) fn pass(&mut self, time: Duration) {
        if self.running.len() < self.items {
            self.unowned += time;
        }
        if !self.running_twice.is_empty() {
            self.doubly_owned += time;
        }
    }

    pub(super) fn declare(&mut self, pid: Pid, work: Declared) {
        self.declared.insert(pid, (work, false));
    }

    pub(super) fn admit(&mut self, pid: Pid) {
        if let Some((_, is_up)) = self.declared.get_mut(&pid) {
            *is_up = true;
            self.recount();
        }
    }

    /// While no member runs, the work of the last is still wanted.
    fn recount(&mut self) {
        let wanted = self.declared.values().filter(|(_, is_up)| *is_up).map(|&(work, _)| work).reduce(Declared::union);
        self.items = wanted.map_or(self.items, |work| work.items() as usize);
    }

    pub(super) fn hold(&mut self, pid: Pid, item: Item, holds: bool) {
        include(self.holders.entry(item).or_default(), pid, holds);
        self.touched.insert(item);
    }

    fn held_by(&self, pid: Pid) -> BTreeSet<Item> {
        self.holders.iter().filter(|(_, holders)| holders.contains(&pid)).map(|(&item, _)| item).collect()
    }

    pub(super) fn pause_or_resume(&mut self, pid: Pid) {
        self.touched.extend(self.held_by(pid));
    }

    pub(super) fn stop(&mut self, at: Time, pid: Pid, crashed: bool) {
        if self.declared.remove(&pid).is_some() {
            self.recount();
        }
        let held = self.held_by(pid);
        held.iter().for_each(|&item| self.hold(pid, item, false));
        // An item that already runs elsewhere too has nothing to wait for.
        let orphans: BTreeSet<Item> = held.into_iter().filter(|item| self.holders[item].is_empty()).collect();
        if crashed && !orphans.is_empty() {
            self.orphans.push((at, orphans));
        }
    }

    pub(super) fn end_step(&mut self, views: &Views, at: Time) {
        while let Some(item) = self.touched.pop_first() {
            let awake = self.holders[&item].iter().map(|&pid| &views[pid]).filter(|holder| !holder.paused);
            let deployments: Vec<_> = awake.map(|holder| holder.deployment).collect();
            let twice = (1..deployments.len()).any(|index| deployments[..index].contains(&deployments[index]));
            include(&mut self.running, item, !deployments.is_empty());
            include(&mut self.running_twice, item, twice);
            if !deployments.is_empty() {
                self.orphans.iter_mut().for_each(|(_, items)| _ = items.remove(&item));
            }
        }
        for (since, _) in self.orphans.extract_if(.., |(_, items)| items.is_empty()) {
            self.failover.add(at.since(since));
        }
    }

    pub(super) fn finish(self, measures: &mut Measures) {
        measures.failover = self.failover.with_unfinished(self.orphans.len());
        (measures.unowned, measures.doubly_owned) = (self.unowned, self.doubly_owned);
    }
}
