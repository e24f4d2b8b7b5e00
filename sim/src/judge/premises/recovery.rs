//! Whether an operator's `recover` kept its side of the bargain: whoever does not take part has stopped.

use super::health::Health;
use super::severity::{Severity, is_bearable};
use crate::Time;
use crate::judge::ledger::{Fired, Ledger, Pid};
use crate::scenario::Action;

/// From when a running member may not have heard of a `recover`, and why.
pub(super) fn first_reckless(ledger: &Ledger, grades: &[Severity], health: &[Health]) -> Option<(Time, String)> {
    let recovers =
        ledger.history.steps.iter().filter(|step| matches!(step.action, Action::Recover { .. }) && !step.refused);
    recovers.filter_map(|step| Some((step.at, step.target?))).find_map(|(at, survivor)| {
        let (from, other) = left_out(ledger, grades, health, at, survivor)?;
        let (survivor, other) = (ledger.name(survivor), ledger.name(other));
        Some((
            from,
            format!("at {at} an operator ran `recover` on {survivor} while {other} still ran out of its reach"),
        ))
    })
}

fn left_out(ledger: &Ledger, grades: &[Severity], health: &[Health], at: Time, survivor: Pid) -> Option<(Time, Pid)> {
    let (network, timing) = (&ledger.terms.network, &ledger.terms.capabilities.timing);
    let done = at + timing.down_after * 2;
    let steps = ledger.history.steps.iter().zip(grades).take_while(|(step, _)| step.at <= done);
    let nearby: Vec<(&Fired, &Severity)> = steps.filter(|(step, _)| step.until >= at).collect();
    let parted_from = |other: Pid| {
        let (here, there) = (ledger[survivor].id.address, ledger[other].id.address);
        let hits = |step: &Fired| step.target == Some(other) || step.target == Some(survivor);
        let parts = |&&(step, grade): &&(&Fired, &Severity)| match (grade, &step.reach) {
            (&Severity::Outage(span), reach) => {
                let is_harmful =
                    [survivor, other].iter().any(|pid| health[pid.index()].suspect.within(span).count() > 0);
                is_harmful && reach.as_ref().map_or(hits(step), |it| it.links(here, there) || it.links(there, here))
            }
            _ => matches!(step.action, Action::Crash { .. } | Action::Restart(_)) && hits(step),
        };
        let is_noisy = !is_bearable(network.loss, *network.latency.end(), timing);
        is_noisy.then_some(at).or_else(|| nearby.iter().find(parts).map(|(step, _)| step.at.max(at)))
    };
    let ran_as_member = |&other: &Pid| {
        let record = &ledger[other];
        record.started.is_some_and(|started| started <= at)
            && record.ended.as_ref().is_none_or(|(ended, _)| *ended > at)
            && record.cluster.is_some_and(|(_, since)| since <= done)
    };
    let others =
        ledger.all().filter(|&other| other != survivor && ledger.deployment(other) == ledger.deployment(survivor));
    others.filter(ran_as_member).filter_map(|other| Some((parted_from(other)?, other))).min()
}
