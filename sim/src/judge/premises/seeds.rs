//! When all the seeds of a deployment were sound among themselves. They can then found a cluster, whatever was lost before.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorate_core::{Founding, StopReason};

use super::TICK;
use super::health::{self, Health};
use super::severity::Severity;
use super::spans::{Span, Spans};
use crate::judge::ledger::{Deployment, Ledger, Pid};
use crate::reach::Reach;
use crate::{Ending, Node, Time};

/// The processes that were started to found by agreement, with one list of seeds.
pub(super) struct Seeds {
    pub(super) deployment: Deployment,
    pub(super) processes: Vec<Pid>,
    pub(super) all_sound: Spans,
    /// When each of the processes was healthy.
    pub(super) healthy: Vec<Spans>,
}

pub(super) fn assess(ledger: &Ledger, grades: &[Severity], grace: Duration) -> Vec<Seeds> {
    let mut lists: BTreeMap<(Deployment, BTreeSet<Node>), Vec<Pid>> = BTreeMap::new();
    for pid in ledger.all().filter(|&pid| ledger[pid].founding == Founding::Agreed) {
        let asked: BTreeSet<Node> = ledger[pid].seeds.iter().copied().chain([ledger[pid].id.address]).collect();
        // A seed that rejoins also asks the peers that it remembers.
        let named: BTreeSet<Node> = ledger.terms.seeds.iter().copied().collect();
        let list = if named.contains(&ledger[pid].id.address) && named.is_subset(&asked) { named } else { asked };
        lists.entry((ledger.deployment(pid), list)).or_default().push(pid);
    }
    let assess = |((deployment, list), processes): ((Deployment, BTreeSet<Node>), Vec<Pid>)| {
        let health = health::assess(ledger, &among(&list, ledger, grades));
        let mut machines: BTreeMap<Node, Vec<Span>> = list.into_iter().map(|node| (node, Vec::new())).collect();
        let mut each = Vec::new();
        for &pid in &processes {
            let healthy = healthy_until_restarted(ledger, &health[pid.index()], pid);
            each.push(healthy.iter().copied().collect());
            machines.entry(ledger[pid].id.address).or_default().extend(healthy);
        }
        let machines = machines.into_values().map(Spans::from_iter);
        let all_sound = machines.fold(older_cluster(ledger, deployment).not(), |all, one| all.and(&one)).lasted(grace);
        Seeds { deployment, processes, all_sound, healthy: each }
    };
    lists.retain(|(_, list), processes| {
        processes.iter().map(|&pid| ledger[pid].id.address).collect::<BTreeSet<_>>().len() == list.len()
    });
    lists.into_iter().map(assess).collect()
}

/// The grades, without the network faults that leave the `seeds` connected to each other.
///
/// A fault on all of a seed's own frames is a fault of that seed, also where it is the only one.
fn among(seeds: &BTreeSet<Node>, ledger: &Ledger, grades: &[Severity]) -> Vec<Severity> {
    let parts = |reach: &Reach| {
        seeds.iter().any(|&from| reach.covers_all_links_of(from) || seeds.iter().any(|&to| reach.links(from, to)))
    };
    let steps = ledger.history.steps.iter().zip(grades);
    steps.map(|(step, &grade)| if step.reach.as_ref().is_none_or(parts) { grade } else { Severity::None }).collect()
}

/// A seed that stops by itself and is restarted at once has met no fault, or stopping would excuse anything.
fn healthy_until_restarted(ledger: &Ledger, health: &Health, pid: Pid) -> Vec<Span> {
    // A kill is a fault, even if the next process starts at the same instant.
    let killed = ledger[pid].ended.as_ref().filter(|(_, ending)| *ending == Ending::Crashed);
    let until = killed.map_or(Time::MAX, |&(at, _)| at - TICK);
    let mut healthy: Vec<Span> = health.healthy.within((Time::MIN, until)).collect();
    if let Some((stopped, Ending::Stopped(ref reason))) = ledger[pid].ended
        && !matches!(reason, StopReason::Refused(_))
        && let Some((_, until)) = healthy.last_mut().filter(|(_, until)| *until == stopped)
    {
        let soon = stopped + ledger.terms.capabilities.timing.unreachable_after;
        *until =
            ledger.running_at(ledger[pid].id.address, soon).and_then(|next| ledger[next].started).unwrap_or(stopped);
    }
    healthy
}

/// When a cluster that needs no seed had a running member. The seeds cannot know that such a cluster is dead.
fn older_cluster(ledger: &Ledger, deployment: Deployment) -> Spans {
    let life = |pid: Pid| {
        let (cluster, since) = ledger[pid].cluster?;
        let is_older = !ledger.is_agreed(cluster) && ledger.deployment(pid) == deployment;
        is_older.then(|| (since, ledger[pid].ended.as_ref().map_or(Time::MAX, |(at, _)| *at)))
    };
    ledger.all().filter_map(life).collect()
}
