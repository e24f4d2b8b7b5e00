//! Whether an operator's `recover` kept its side of the bargain: whoever does not take part has stopped.

use super::MOST_LOSS;
use super::severity::Severity;
use crate::Time;
use crate::judge::ledger::{Fired, Ledger, Pid};
use crate::scenario::Action;

/// The first `recover` that a running member of the cluster may not have heard of.
pub(super) fn first_reckless(ledger: &Ledger, grades: &[Severity]) -> Option<(Time, String)> {
    let recovers =
        ledger.history.steps.iter().filter(|step| matches!(step.action, Action::Recover { .. }) && !step.refused);
    recovers.filter_map(|step| Some((step.at, step.target?))).find_map(|(at, survivor)| {
        let other = left_out(ledger, grades, at, survivor)?;
        let (survivor, other) = (ledger.name(survivor), ledger.name(other));
        Some((at, format!("at {at} an operator ran `recover` on {survivor} while {other} still ran out of its reach")))
    })
}

fn left_out(ledger: &Ledger, grades: &[Severity], at: Time, survivor: Pid) -> Option<Pid> {
    let timing = &ledger.terms.capabilities.timing;
    let done = at + timing.down_after * 2;
    let steps = ledger.history.steps.iter().zip(grades).take_while(|(step, _)| step.at <= done);
    let nearby: Vec<(&Fired, &Severity)> = steps.filter(|(step, _)| step.until >= at).collect();
    let noisy = ledger.terms.network.loss > MOST_LOSS || *ledger.terms.network.latency.end() >= timing.heartbeat / 2;
    let parted = |other: Pid| {
        let (here, there) = (ledger[survivor].id.address, ledger[other].id.address);
        nearby.iter().any(|(step, grade)| match (&step.reach, &step.action) {
            (Some(reach), _) => **grade != Severity::Noise && (reach.links(here, there) || reach.links(there, here)),
            (None, Action::Pause { .. } | Action::Crash { .. } | Action::Restart(_)) => {
                step.target == Some(other) || step.target == Some(survivor)
            }
            _ => false,
        })
    };
    ledger.all().filter(|&other| other != survivor && ledger[other].home() == ledger[survivor].home()).find(|&other| {
        let ran = ledger[other].started.is_some_and(|started| started <= at)
            && ledger[other].ended.as_ref().is_none_or(|(ended, _)| *ended > at);
        ran && (noisy || parted(other))
    })
}
