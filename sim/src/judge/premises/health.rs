//! When each process was healthy: running, not paused, cut off or without its disk for long enough to matter, and not
//! told to go.

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::Ratio;

use super::at_rate;
use super::severity::{Severity, is_bearable, shortest_harmful};
use super::sides::{Sides, Weight};
use super::spans::{Span, Spans};
use crate::judge::ledger::{Ledger, Pid};
use crate::scenario::Action;
use crate::{Ending, Node, Time};

/// Beyond these rates, one node's timeouts are another's heartbeats.
pub(super) const BEARABLE_RATES: std::ops::RangeInclusive<Ratio> = Ratio::from_percent(50)..=Ratio::from_percent(200);

/// What the steps did to one process.
#[derive(Default)]
pub(super) struct Health {
    /// The initial nodes of a simulation have been healthy for ever.
    pub(super) healthy: Spans,
    /// Its outages that were more than blips, and the faults that it was [exposed](Sides::Split) to.
    pub(super) suspect: Spans,
    /// The same, with the blips.
    pub(super) touched: Spans,
    /// When each fault began that ended a healthy stretch.
    pub(super) struck: Vec<Time>,
}

#[derive(Default)]
struct Machine {
    outages: Vec<Span>,
    exposures: Vec<Span>,
    out_until: Option<Time>,
}

/// One for each process.
pub(super) fn assess(ledger: &Ledger, grades: &[Severity]) -> Vec<Health> {
    let (machines, mut everywhere) = outages(ledger, grades);
    let (network, timing) = (&ledger.terms.network, &ledger.terms.capabilities.timing);
    if !is_bearable(network.loss, ledger.terms.disk_latency.max(*network.latency.end()), timing) {
        everywhere.push((Time::ZERO, Time::MAX));
    }
    everywhere.extend(ledger.history.drifts(|rate| !BEARABLE_RATES.contains(&rate)).map(|(_, _, span)| span));
    everywhere.extend(clocks_too_far_apart(ledger));

    let harmful = |outages: &[Span]| harmful(outages, timing.heartbeat, shortest_harmful(&ledger.terms.capabilities));
    let describe = |machine: &Machine| {
        let outages = [machine.outages.as_slice(), &everywhere].concat();
        let touches = [outages.as_slice(), &machine.exposures].concat();
        (harmful(&outages).not(), harmful(&touches), touches.into_iter().collect::<Spans>())
    };
    let untouched = describe(&Machine::default());
    let machines: BTreeMap<Node, _> = machines.iter().map(|(&node, machine)| (node, describe(machine))).collect();
    let health = |pid: Pid| {
        let record = &ledger[pid];
        let Some(started) = record.started else { return Health::default() };
        let (clear, suspect, touched) = machines.get(&record.id.address).unwrap_or(&untouched);
        let born = if started < Time::ZERO { Time::MIN } else { started };
        let ended = record.ended.as_ref().map_or(Time::MAX, |(at, _)| *at);
        let crashed = record.ended.as_ref().filter(|(_, ending)| *ending == Ending::Crashed).map(|(at, _)| *at);
        let killed = crashed.into_iter().chain(record.downed).min().unwrap_or(Time::MAX);
        let gone = ended.min(record.asked_to_leave.unwrap_or(Time::MAX));
        let healthy: Spans = clear.within((born, gone.min(killed))).collect();
        let struck = healthy.iter().map(|(_, until)| until).filter(|&until| until < gone || Some(until) == crashed);
        // What a member went through before its restart still counts for it.
        let life = (if record.lineage.predecessor.is_some() { Time::MIN } else { born }, ended + timing.down_after);
        Health {
            struck: struck.collect(),
            suspect: suspect.within(life).collect(),
            touched: touched.within(life).collect(),
            healthy,
        }
    };
    ledger.all().map(health).collect()
}

/// When a heartbeat on one clock outlasted `unreachable-after` on another.
fn clocks_too_far_apart(ledger: &Ledger) -> Vec<Span> {
    let timing = &ledger.terms.capabilities.timing;
    let drifts = ledger.history.drifts(|rate| rate != Ratio::ONE && BEARABLE_RATES.contains(&rate));
    let mut by_rate = BTreeMap::from([(Ratio::ONE, vec![(Time::MIN, Time::MAX)])]);
    drifts.for_each(|(_, rate, span)| by_rate.entry(rate).or_default().push(span));
    let mut apart = Vec::new();
    for (&slow, spans) in by_rate.range(..Ratio::ONE) {
        let is_too_fast = |fast: Ratio| at_rate(timing.heartbeat, slow) > at_rate(timing.unreachable_after, fast);
        let fast = by_rate.iter().filter(|&(&rate, _)| is_too_fast(rate)).flat_map(|(_, spans)| spans.iter().copied());
        apart.extend(fast.collect::<Spans>().and(&spans.iter().copied().collect()).iter());
    }
    apart
}

/// Outages are one if there is no room between them for a heartbeat and its answer, or if a process could be out for
/// most of the time by such blips. The blips are left out.
fn harmful(outages: &[Span], heartbeat: Duration, shortest: Duration) -> Spans {
    let room = shortest.max(heartbeat * 2) - Duration::from_micros(1);
    let streaks = outages.iter().copied().collect::<Spans>().prolonged(room);
    let streaks = streaks.iter().map(|(from, until)| (from, if until == Time::MAX { until } else { until - room }));
    streaks.filter(|&(from, until)| until.since(from) >= shortest).collect()
}

/// The outages of each machine, and those of all machines.
fn outages(ledger: &Ledger, grades: &[Severity]) -> (BTreeMap<Node, Machine>, Vec<Span>) {
    let (mut machines, mut everywhere) = (BTreeMap::<Node, Machine>::new(), Vec::new());
    let sorted = |mut times: Vec<Time>| {
        times.sort_unstable();
        move |at: Time| times.partition_point(|&time| time <= at)
    };
    let started_by = sorted(ledger.all().filter_map(|pid| ledger[pid].started).collect());
    let ended_by = sorted(ledger.all().filter_map(|pid| Some(ledger[pid].ended.as_ref()?.0)).collect());
    let bears_loss = is_bearable(Ratio::from_percent(1), Duration::ZERO, &ledger.terms.capabilities.timing);
    for (step, grade) in ledger.history.steps.iter().zip(grades) {
        let &Severity::Outage(mut span) = grade else { continue };
        let weigh = |side: &[Node]| {
            let mut weight = Weight::default();
            for pid in side.iter().filter_map(|&node| ledger.running_at(node, step.at)) {
                let is_member = ledger[pid].membership().is_some_and(|(from, until)| (from..until).contains(&step.at));
                let is_out = machines.get(&ledger[pid].id.address).is_some_and(|it| it.out_until > Some(step.at));
                weight.processes += 1;
                weight.members += usize::from(is_member);
                weight.healthy_members += usize::from(is_member && !is_out);
            }
            weight
        };
        let sides = match (&step.reach, &step.action) {
            // With no heartbeats to spare, a member that loses some frames cannot tell the healthy from the dead.
            (_, &Action::Drop { rate: Some(rate), .. }) if rate < Ratio::ONE && !bears_loss => Sides::Everyone,
            (Some(reach), _) => Sides::of(reach, started_by(step.at).saturating_sub(ended_by(step.at)), weigh),
            (None, &Action::Pause { node, .. }) => {
                // A pause ends with its process.
                let ended = step.target.and_then(|pid| ledger[pid].ended.as_ref());
                span.1 = ended.map_or(span.1, |(at, _)| span.1.min(*at));
                Sides::Split { cut_off: vec![node], exposed: Vec::new() }
            }
            (None, &Action::Stall { node, .. } | &Action::Fill { node, .. }) => {
                Sides::Split { cut_off: vec![node], exposed: Vec::new() }
            }
            _ => continue,
        };
        let Sides::Split { cut_off, exposed } = sides else {
            everywhere.push(span);
            continue;
        };
        for node in cut_off {
            let machine = machines.entry(node).or_default();
            machine.outages.push(span);
            machine.out_until = machine.out_until.max(Some(span.1));
        }
        exposed.into_iter().for_each(|node| machines.entry(node).or_default().exposures.push(span));
    }
    for pid in ledger.all() {
        let ended = ledger[pid].lineage.predecessor.and_then(|predecessor| ledger[predecessor].ended.as_ref());
        if let Some(((from, _), started)) = ended.zip(ledger[pid].started) {
            // A member that survives its restart is silent between its processes, and while it reads its disk.
            let downtime = (*from, started + ledger.terms.capabilities.timing.heartbeat);
            machines.entry(ledger[pid].id.address).or_default().outages.push(downtime);
        }
    }
    (machines, everywhere)
}

#[test]
fn blips_that_take_up_most_of_the_time_are_an_outage_however_short_the_heartbeat() {
    let millis = Duration::from_millis;
    let stutter = |every: u64| [0, every].map(|at| (Time::ZERO + millis(at), Time::ZERO + millis(at + 800)));
    assert!(!harmful(&stutter(1000), millis(80), millis(1000)).is_empty());
    assert!(harmful(&stutter(1800), millis(80), millis(1000)).is_empty());
}
