//! For how long each member counts towards the majority that a cluster needs.

use std::collections::BTreeMap;

use quorate_core::{Founding, StopReason};

use super::majority::{self, Voter};
use super::{Premises, Spans, TICK, faults};
use crate::judge::ledger::{Cluster, Ledger, Pid};
use crate::{Ending, Time};

/// When the sound were a majority, for each cluster.
pub(super) fn majorities(premises: &Premises<'_>) -> BTreeMap<Cluster, Spans> {
    let (ledger, grace, timing) = (premises.ledger, premises.grace, &premises.ledger.terms.capabilities.timing);
    let faults = faults(ledger);
    let is_calm = |from: Time, until: Time| faults.within((from, until)).next().is_none();
    let mut free_leaves: Vec<Time> = ledger.all().filter_map(|pid| ledger[pid].asked_to_leave).collect();
    free_leaves.retain(|&asked| is_calm(asked - timing.unreachable_after + TICK, asked + timing.leave_deadline));
    free_leaves.sort_unstable();
    // A leaver that could tell that a member was dead, and had the time to wait for its eviction, must not strand the rest.
    let before_a_leave = |ended: Time| {
        let earliest = (ended + timing.unreachable_after).max(ended + grace - timing.leave_deadline);
        Some(*free_leaves.get(free_leaves.partition_point(|&asked| asked < earliest))? - TICK)
    };
    let outcasts: Spans = ledger.all().filter_map(|pid| outcast(ledger, pid)).collect();
    let mut clusters: BTreeMap<Cluster, Vec<Voter<'_>>> = BTreeMap::new();
    for pid in ledger.all() {
        let record = &ledger[pid];
        let Some((cluster, (from, until))) = record.member_of().zip(record.membership()) else { continue };
        let ended = record.ended.as_ref().map(|(at, _)| *at);
        // A leave is no excuse for anything, unless a fault may have kept it from being agreed.
        let is_calm_leave = |&asked: &Time| is_calm(asked - grace, ended.unwrap_or(Time::MAX).min(until) + grace);
        let last = record.asked_to_leave.filter(is_calm_leave).unwrap_or(until + grace);
        // A leaver knows nothing of those who were thrown out, and who may still count on its vote.
        let left = left_at(ledger, pid).filter(|&at| !outcasts.contains(at));
        let gone = ended.into_iter().chain(record.first_removed).map(|gone| gone + grace);
        clusters.entry(cluster).or_default().push(Voter {
            node: record.id.address,
            counts: (from, last.min(left.map_or(Time::MAX, |left| left + grace))),
            sound: &premises.sound[pid.index()],
            overdue: gone.chain(ended.and_then(before_a_leave)).min(),
            sustains: !ledger.is_agreed(cluster) || record.founding == Founding::Agreed,
        });
    }
    let judged = Spans::from_iter([premises.judged()]);
    clusters.into_iter().map(|(cluster, voters)| (cluster, majority::times(&voters).and(&judged))).collect()
}

/// When `pid` stopped because it had left, with time to spare. That is its word that the cluster no longer needs it.
fn left_at(ledger: &Ledger, pid: Pid) -> Option<Time> {
    let (record, timing) = (&ledger[pid], &ledger.terms.capabilities.timing);
    let Some((stopped, Ending::Stopped(StopReason::Left))) = record.ended else { return None };
    (stopped < record.asked_to_leave? + timing.leave_deadline / 2).then_some(stopped)
}

/// While `pid` ran on after someone had removed it against its will.
fn outcast(ledger: &Ledger, pid: Pid) -> Option<(Time, Time)> {
    let record = &ledger[pid];
    let removed = record.first_removed.filter(|_| record.asked_to_leave.is_none())?;
    Some((removed, record.ended.as_ref().map_or(Time::MAX, |(at, _)| *at)))
}
