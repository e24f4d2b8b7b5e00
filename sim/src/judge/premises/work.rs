//! When an item could have run, and how long a design may take to find out where it cannot.

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::Item;

use super::{Premises, Span, Spans, on_slowest_clock};
use crate::judge::ledger::{Cluster, Deployment, Mishap, Pid, Trouble};
use crate::scenario::Action;
use crate::{Node, Time};

/// How often an item may be started in vain on one machine before it must be tried elsewhere.
const ATTEMPTS: u32 = 3;

impl Premises<'_> {
    /// When the sound of `deployment` were enough to run it, and one of them could take `item`.
    pub(in crate::judge) fn work_is_possible(&self, deployment: Deployment, item: Item) -> Spans {
        let ledger = self.ledger;
        let mut eligible: BTreeMap<Cluster, Vec<Span>> = BTreeMap::new();
        for pid in ledger.all().filter(|&pid| ledger.deployment(pid) == deployment) {
            if let Some(cluster) = ledger[pid].member_of().filter(|cluster| self.majorities.contains_key(cluster)) {
                eligible
                    .entry(cluster)
                    .or_default()
                    .extend(self.seasoned_times(pid).and(&self.can_run(pid, item)).iter());
            }
        }
        let mut possible = Vec::new();
        for (cluster, times) in eligible {
            possible.extend(Spans::from_iter(times).and(&self.majorities[&cluster]).iter());
        }
        for seeds in self.seeds.iter().filter(|seeds| seeds.deployment == deployment) {
            let mut able = Vec::new();
            for (&pid, healthy) in seeds.processes.iter().zip(&seeds.healthy) {
                able.extend(healthy.and(&self.can_run(pid, item)).iter());
            }
            possible.extend(seeds.all_sound.and(&Spans::from_iter(able).lasted(self.grace)).within(self.judged()));
        }
        Spans::from_iter(possible).within((Time::ZERO, Time::MAX)).collect()
    }

    /// When `pid` declared `item`, had its role, and had been free of any fault that stops it for the grace.
    pub(in crate::judge) fn can_run(&self, pid: Pid, item: Item) -> Spans {
        let ledger = self.ledger;
        if !(ledger.may_work(pid) && ledger.declares(pid, item)) {
            return Spans::default();
        }
        let steps = ledger.history.steps.iter();
        let faults = steps.filter(|step| ledger.keeps_from_running(&step.action, ledger[pid].id.address, item));
        faults.map(|step| (step.at, step.until)).collect::<Spans>().prolonged(self.grace).not()
    }

    /// When `item` was down through no fault of the design: during a hung release until its deadline, and during the
    /// first attempts on each machine where it fails. The count starts again once it has run for `down-after`.
    pub(in crate::judge) fn excuses(&self, deployment: Deployment, item: Item, possible: &Spans) -> Spans {
        let ledger = self.ledger;
        let mut mishaps = ledger.mishaps(item).iter().filter(|it| ledger.deployment(it.by) == deployment).peekable();
        let (mut excused, mut attempts) = (Vec::new(), BTreeMap::<Node, u32>::new());
        let mut running_since = Time::ZERO;
        for (from, until) in ledger.gaps(deployment, item, self.horizon) {
            if from.since(running_since) >= ledger.terms.capabilities.timing.down_after {
                attempts.clear();
            }
            running_since = until;
            while let Some(mishap) = mishaps.next_if(|mishap| mishap.from < until) {
                if mishap.trouble == Trouble::Hung {
                    excused.push((mishap.from, mishap.until.min(mishap.from + self.longest_release())));
                    continue;
                }
                let count = attempts.entry(ledger[mishap.by].id.address).or_default();
                *count =
                    if possible.contains(mishap.from) { *count + u32::from(!self.was_cut_short(mishap)) } else { 0 };
                // An item that is being wound down no longer fails, and the application sets the pace of that.
                let longest = self.grace + ledger.terms.handoff * u32::from(mishap.was_released);
                excused.extend((*count <= ATTEMPTS).then(|| (mishap.from, mishap.until.min(mishap.from + longest))));
            }
        }
        excused.into_iter().collect()
    }

    /// Whether an operator had all work start afresh before the attempt could fail, so that it showed the design nothing.
    fn was_cut_short(&self, attempt: &Mishap) -> bool {
        let mut raises =
            self.ledger.history.steps.iter().filter(|it| matches!(it.action, Action::RaiseGeneration { .. }));
        attempt.was_released && raises.any(|raise| (attempt.from..attempt.until).contains(&raise.at))
    }

    /// When a hung release should have been revoked, if it was not, and no fault kept its process from doing so.
    pub(in crate::judge) fn missed_deadline(&self, mishap: &Mishap) -> Option<Time> {
        let deadline = mishap.from + self.longest_release();
        let is_undisturbed = self.health[mishap.by.index()].touched.within((mishap.from, deadline)).next().is_none();
        (mishap.trouble == Trouble::Hung && is_undisturbed && mishap.until.min(self.ended_at) > deadline)
            .then_some(deadline)
    }

    /// The deadline of a release on the slowest clock, and a heartbeat in which to notice it.
    fn longest_release(&self) -> Duration {
        let timing = &self.ledger.terms.capabilities.timing;
        on_slowest_clock(self.ledger, timing.release_deadline() + timing.heartbeat)
    }
}
