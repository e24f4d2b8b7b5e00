//! A member that survives its restart starts again with the same incarnation. Each of its processes has a record of its
//! own, and the latest takes the member's place in every view.

use std::collections::BTreeMap;

use quorate_core::Status;

use super::{Entry, Ledger, Pid};
use crate::{Ending, Node, Process, Time};

/// How a process stands to the other processes of its member.
#[derive(Clone, Copy, Default)]
pub(in crate::judge) struct Lineage {
    pub(in crate::judge) predecessor: Option<Pid>,
    /// When the next process took its place.
    pub(super) succeeded: Option<Time>,
    /// An earlier process was removed, told to go or wiped, and the member has not been promoted since.
    pub(in crate::judge) is_on_its_way_out: bool,
    pub(super) was_wiped: bool,
    /// Without incarnations: how often the member was removed before this process, and whether it has been since.
    earlier_removals: u32,
    was_removed: bool,
}

/// How often each process has reported each address removed, where one address can be a member many times.
pub(super) type Removals = BTreeMap<(Pid, Node), u32>;

impl Ledger {
    /// The record of a process that starts.
    pub(super) fn starter(&mut self, at: Time, id: Process) -> Pid {
        let old = self.intern(id);
        let Some((_, ending)) = &self[old].ended else { return old };
        let is_intact = !matches!(ending, Ending::Stopped(_)) && !self[old].lineage.was_wiped;
        let new = self.add(id);
        self.take_place_in_views(at, old, new);
        // A promotion ends with the member's removal, and its next admission need not build on it.
        if self[old].first_removed.is_none() {
            self.promotions.rename(old, new);
        }
        self[old].lineage.succeeded = Some(at);

        let (before, lineage) = (&self[old], self[old].lineage);
        let was_told_to_go = before.asked_to_leave.or(before.downed).or(before.first_removed).is_some();
        let is_on_its_way_out = lineage.is_on_its_way_out || was_told_to_go || !is_intact;
        let cluster = before.cluster.filter(|_| is_intact);
        // It is a member from its first moment, so one that fails to read its disk is judged as one.
        let up_since = before.up_since.filter(|_| !is_on_its_way_out).map(|_| at);
        let (first_up, first_removed) = (before.first_up.map(|_| at), before.first_removed);
        let record = &mut self[new];
        (record.cluster, record.up_since, record.first_up, record.first_removed) =
            (cluster, up_since, first_up, first_removed);
        record.lineage = Lineage {
            predecessor: Some(old),
            is_on_its_way_out,
            earlier_removals: lineage.earlier_removals + u32::from(lineage.was_removed),
            ..Lineage::default()
        };
        new
    }

    fn take_place_in_views(&mut self, at: Time, old: Pid, new: Pid) {
        for by in self.running().collect::<Vec<_>>() {
            let entry = self[by].sees(old);
            // Without incarnations, a removed member that restarts can only be admitted again under its old name.
            if entry.is_listed() || self.terms.capabilities.incarnations {
                self.set_entry(at, by, old, Entry::default());
                self.set_entry(at, by, new, entry);
            }
            if self[by].leader == Some(old) {
                self.follow(by, Some(new));
            }
        }
    }

    /// `member` is promoted, so whatever put it out before is over.
    pub(super) fn readmit(&mut self, member: Pid) {
        let record = &mut self[member];
        if record.first_removed < record.started && std::mem::take(&mut record.lineage.is_on_its_way_out) {
            record.first_removed = None;
        }
    }

    /// Takes a report that may be old news: `by` names members by address alone, and has yet to tell of an earlier
    /// removal at that address, as when it reads a log from the start. False if it is an ordinary report.
    pub(super) fn take_old_news(&mut self, at: Time, by: Pid, member: Pid, status: Status) -> bool {
        let (key, earlier) = ((by, self[member].id.address), self[member].lineage.earlier_removals);
        let is_old = self.removals.get(&key).copied().unwrap_or(0) < earlier;
        let was_listed = self[by].sees(member).is_listed();
        if status == Status::Removed {
            *self.removals.entry(key).or_default() += 1;
            if is_old {
                self.set_entry(at, by, member, Entry::default());
            }
            if !is_old || (was_listed && by != member && self[member].listed_by == 0) {
                self[member].lineage.was_removed = true;
                self[member].first_removed.get_or_insert(at);
            }
        }
        is_old
    }
}
