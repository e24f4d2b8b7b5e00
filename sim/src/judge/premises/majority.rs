//! Whether the sound outnumbered the doubtful in each cluster, whenever there were any.

use std::collections::BTreeMap;

use super::GRACE;
use super::doubt::Standing;
use super::spans::Spans;
use crate::Time;
use crate::judge::ledger::{Cluster, Ledger};

/// The first moment at which a cluster had no sound majority.
#[derive(Clone, Copy)]
pub(super) struct Lost {
    pub(super) at: Time,
    pub(super) sound: i64,
    pub(super) doubtful: i64,
}

/// Only members count: a process that never got in can neither make nor cost a majority.
pub(super) fn losses(ledger: &Ledger, standings: &[Standing], trouble: &Spans, end: Time) -> BTreeMap<Cluster, Lost> {
    let mut changes: BTreeMap<(Cluster, Time), (i64, i64)> = BTreeMap::new();
    for (pid, standing) in ledger.all().zip(standings) {
        let Some((cluster, admitted)) = ledger[pid].cluster else { continue };
        // How fast a design admits it must not matter, unless something kept it waiting for long.
        let since = ledger[pid].started.filter(|&started| admitted <= started + GRACE).unwrap_or(admitted);
        let mut count = |(from, until): (Time, Time), (sound, doubtful): (i64, i64)| {
            for (at, sign) in [(from, 1), (until, -1)].into_iter().filter(|_| from < until) {
                let change = changes.entry((cluster, at)).or_default();
                *change = (change.0 + sign * sound, change.1 + sign * doubtful);
            }
        };
        // A newcomer near a fault may not have its vote yet, so it cannot be relied on. But it may have, so losing it counts.
        let counts_from = match trouble.last_touching(since, since + GRACE) {
            _ if ledger[pid].initial => Time::MIN,
            Some(_) => since + GRACE,
            None => since,
        };
        let sound_until = standing.doubts.iter().map(|doubt| doubt.from).chain(standing.dropped_out).min();
        count((counts_from, sound_until.unwrap_or(Time::MAX)), (1, 0));
        let in_doubt = standing.doubts.iter().map(|doubt| {
            let from = if doubt.from_birth { doubt.from.max(counts_from) } else { doubt.from };
            (from, doubt.fault_ends.min(standing.killed.unwrap_or(Time::MAX)) + GRACE)
        });
        in_doubt.collect::<Spans>().iter().for_each(|span| count(span, (0, 1)));
    }
    let (mut losses, mut sound, mut doubtful) = (BTreeMap::new(), 0, 0);
    // Each cluster's changes sum to nothing, so the next one starts from nothing.
    for ((cluster, at), change) in changes {
        (sound, doubtful) = (sound + change.0, doubtful + change.1);
        if doubtful > 0 && sound <= doubtful && at <= end {
            losses.entry(cluster).or_insert(Lost { at, sound, doubtful });
        }
    }
    losses
}
