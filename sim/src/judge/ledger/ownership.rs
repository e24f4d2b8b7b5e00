//! When each item ran nowhere, and how often work was revoked or moved.

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::Item;

use super::{Deployment, Ledger, Pid};
use crate::{Availability, Time};

#[derive(Default)]
pub(super) struct Ownership {
    items: BTreeMap<(Deployment, Item), Course>,
    pub(super) revocations: u64,
    moves: u64,
}

/// What became of one item in one deployment.
struct Course {
    /// Its holders, apart from the frozen, the failing and the hung.
    runners: u32,
    /// Since when it has had none, if it has none.
    idle_since: Time,
    gaps: Vec<(Time, Time)>,
    last_owner: Option<Pid>,
}

impl Ledger {
    /// `by` has acquired `item`, or woken with it.
    pub(super) fn begin_running(&mut self, at: Time, by: Pid, item: Item) {
        let deployment = self.deployment(by);
        let Some(held) = self[by].held.get_mut(&item).filter(|held| held.running_in.is_none() && !held.is_useless)
        else {
            return;
        };
        held.running_in = Some(deployment);
        let unplaced = Course { runners: 0, idle_since: self.began(deployment), gaps: Vec::new(), last_owner: None };
        let course = self.ownership.items.entry((deployment, item)).or_insert(unplaced);
        if course.runners == 0 && course.idle_since < at {
            course.gaps.push((course.idle_since, at));
        }
        course.runners += 1;
    }

    /// `by` is letting go of `item`, or has frozen with it.
    pub(super) fn end_running(&mut self, at: Time, by: Pid, item: Item) {
        let Some(deployment) = self[by].held.get_mut(&item).and_then(|held| held.running_in.take()) else { return };
        if let Some(course) = self.ownership.items.get_mut(&(deployment, item)) {
            (course.runners, course.idle_since) = (course.runners - 1, at.max(Time::ZERO));
            course.last_owner = Some(by);
        }
    }

    /// `by` has just acquired `item`. That is a move if another process runs it too, or ran it last.
    pub(super) fn count_move(&mut self, at: Time, by: Pid, item: Item) {
        let key = (self.deployment(by), item);
        let course = self.ownership.items.get_mut(&key);
        let has_moved =
            course.is_some_and(|it| it.last_owner.replace(by).is_some_and(|last| last != by) || it.runners > 1);
        self.ownership.moves += u64::from(at >= Time::ZERO && has_moved);
    }

    pub(in crate::judge) fn unowned_since(&self, deployment: Deployment, item: Item) -> Option<Time> {
        match self.ownership.items.get(&(deployment, item)) {
            Some(course) => (course.runners == 0).then_some(course.idle_since),
            None => Some(self.began(deployment)),
        }
    }

    /// The times from time zero on when `item` ran nowhere. If it still does, the last one includes `end`.
    pub(in crate::judge) fn gaps(
        &self,
        deployment: Deployment,
        item: Item,
        end: Time,
    ) -> impl Iterator<Item = (Time, Time)> {
        let past = self.ownership.items.get(&(deployment, item)).into_iter().flat_map(|course| &course.gaps);
        past.copied().chain(self.unowned_since(deployment, item).map(|since| (since, end + Duration::from_micros(1))))
    }

    pub(in crate::judge) fn availability(&self, end: Time) -> Availability {
        let mut availability = Availability {
            leaderless_for: self.leaderless_since().map(|since| end.since(since)),
            revocations: self.ownership.revocations,
            moves: self.ownership.moves,
            ..Availability::default()
        };
        for deployment in self.deployments().filter(|_| self.terms.need_work().is_ok()) {
            // One that another has outlived was given up, and has owed nothing since.
            let ends = self.all().filter(|&pid| self[pid].started.is_some() && self.deployment(pid) == deployment);
            let ends = ends.map(|pid| self[pid].ended.as_ref().map_or(end, |(at, _)| *at));
            let until = ends.max().filter(|_| !self.running.is_empty()).unwrap_or(end);
            for items in self.like_items() {
                let wanted = self.wanted_times(deployment, items[0]);
                for item in items {
                    let gaps = || self.gaps(deployment, item, until).flat_map(|gap| wanted.within(gap));
                    let lengths = || gaps().map(|(from, to)| to.min(until).since(from));
                    availability.longest_unowned = lengths().fold(availability.longest_unowned, Duration::max);
                    availability.total_unowned = availability.total_unowned.max(lengths().sum());
                    if let Some((since, _)) = gaps().last().filter(|&(_, to)| until == end && to > end) {
                        availability.unowned.push((self.terms.item_name(item), end.since(since)));
                    }
                }
            }
        }
        availability.unowned.sort_by_key(|&(_, length)| std::cmp::Reverse(length));
        availability
    }
}
