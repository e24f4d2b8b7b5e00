//! How long joins, leaves and the removal of crashed members take.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::Status;

use super::views::{Pid, Views};
use super::{Measures, Waits, include};
use crate::Time;

#[derive(Default)]
pub(super) struct Membership {
    joining: BTreeMap<Pid, Joining>,
    leaving: BTreeMap<Pid, Time>,
    crashed: BTreeMap<Pid, Time>,
    /// Those whose wait the current step may have ended.
    touched: BTreeSet<Pid>,
    turned_away: usize,
    join: Waits,
    leave: Waits,
    crash_removal: Waits,
}

struct Joining {
    since: Time,
    /// The running members that it lists, and that do not see it up yet.
    awaited: BTreeSet<Pid>,
}

impl Membership {
    pub(super) fn begin_join(&mut self, at: Time, pid: Pid) {
        self.joining.insert(pid, Joining { since: at, awaited: BTreeSet::new() });
    }

    /// A join that the scenario itself cuts short says nothing about the design, so it is no case.
    pub(super) fn begin_leave(&mut self, at: Time, pid: Pid) {
        self.joining.remove(&pid);
        self.leaving.entry(pid).or_insert(at);
    }

    /// Called once the views show the report.
    pub(super) fn report(&mut self, views: &Views, by: Pid, member: Pid) {
        for (joiner, peer) in [(by, member), (member, by)] {
            let Some(joining) = self.joining.get_mut(&joiner) else { continue };
            let awaited = views[peer].running && views[joiner].lists(peer) && !sees_up(views, peer, joiner);
            include(&mut joining.awaited, peer, awaited);
            self.touched.insert(joiner);
        }
        if !views[member].running {
            self.touched.insert(member);
        }
    }

    /// Called once the views show the stop. `listed` was the view of `pid`.
    pub(super) fn stop(&mut self, views: &Views, at: Time, pid: Pid, crashed: bool, listed: BTreeSet<Pid>) {
        self.turned_away += usize::from(self.joining.remove(&pid).is_some() && !crashed);
        if crashed {
            self.leaving.remove(&pid);
            self.crashed.extend((views[pid].listers > 0).then_some((pid, at)));
        }
        for (&joiner, joining) in &mut self.joining {
            self.touched.extend(joining.awaited.remove(&pid).then_some(joiner));
        }
        self.touched.extend(listed.into_iter().chain([pid]));
    }

    pub(super) fn end_step(&mut self, views: &Views, at: Time) {
        while let Some(pid) = self.touched.pop_first() {
            if self.joining.get(&pid).is_some_and(|joining| joining.awaited.is_empty() && sees_up(views, pid, pid)) {
                self.joining.remove(&pid).into_iter().for_each(|joining| self.join.add(at.since(joining.since)));
            }
            if views[pid].running || views[pid].listers > 0 {
                continue;
            }
            if let Some(since) = self.leaving.remove(&pid) {
                self.leave.add(at.since(since));
            }
            // A cluster that stops altogether has not got over the crash.
            if let Some(&since) = self.crashed.get(&pid)
                && views.running().any(|survivor| survivor.sees(pid) == Some(Status::Removed))
            {
                self.crashed.remove(&pid);
                self.crash_removal.add(at.since(since));
            }
        }
    }

    pub(super) fn finish(self, measures: &mut Measures) {
        measures.join = self.join.with_unfinished(self.joining.len() + self.turned_away);
        measures.leave = self.leave.with_unfinished(self.leaving.len());
        measures.crash_removal = self.crash_removal.with_unfinished(self.crashed.len());
    }
}

fn sees_up(views: &Views, by: Pid, member: Pid) -> bool {
    views[by].sees(member) == Some(Status::Up)
}
