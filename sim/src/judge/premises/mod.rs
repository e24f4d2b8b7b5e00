//! No protocol keeps every promise under every fault. The premises say which promises a run can speak to, and when.
//!
//! A process is *sound* once it has been healthy for the grace. Whenever the sound are enough to run the cluster, they
//! have had the time to put it right, whatever the others do. Health is read from the steps alone.

mod calm;
mod health;
mod leaves;
mod majority;
mod recovery;
mod rest;
mod seeds;
mod severity;
mod sides;
mod spans;
#[cfg(test)]
mod tests;
mod voters;
mod work;

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::Ratio;

use self::calm::Weather;
use self::health::{BEARABLE_RATES, Health};
use self::seeds::Seeds;
use self::severity::Severity;
use self::spans::instant;
use super::ledger::{Cluster, Fired, Ledger, Pid};
use super::terms::Provenance;
use crate::Time;
use crate::scenario::Action;

pub(super) use rest::Core;
pub(super) use spans::{Span, Spans};

pub(super) const TICK: Duration = Duration::from_micros(1);

pub(super) struct Premises<'a> {
    ledger: &'a Ledger,
    /// The design's, stretched by the slowest clock.
    pub(super) grace: Duration,
    ended_at: Time,
    /// The end of the run. For logs of a cluster at rest, a time by which it would have done all that it ever will.
    pub(super) horizon: Time,
    grades: Vec<Severity>,
    weather: Weather<'a>,
    /// By process.
    health: Vec<Health>,
    /// By process: when it was a sound member.
    sound: Vec<Spans>,
    majorities: BTreeMap<Cluster, Spans>,
    seeds: Vec<Seeds>,
    /// The moments within the grace of any fault, however slight.
    after_faults: Spans,
    /// The moments at which a fault struck a sound process.
    pub(super) blows: Spans,
    /// The moments within the grace of a leave, or of either end of a healthy stretch that made a process sound.
    after_changes: Spans,
    /// From when nothing is judged, and why.
    pub(super) reckless_recover: Option<(Time, String)>,
}

impl<'a> Premises<'a> {
    pub(super) fn weigh(ledger: &'a Ledger, ended_at: Time) -> Self {
        let capabilities = &ledger.terms.capabilities;
        let grace = on_slowest_clock(ledger, capabilities.grace());
        let grades = severity::grade(&ledger.history.steps, &ledger.terms);
        let health = health::assess(ledger, &grades);
        let at_rest = matches!(ledger.terms.source, Provenance::Logs { settled: true, .. });
        let mut premises = Self {
            ledger,
            grace,
            ended_at,
            horizon: if at_rest { ended_at + grace * 2 + capabilities.timing.leave_deadline } else { ended_at },
            weather: Weather::of(ledger, &grades),
            seeds: seeds::assess(ledger, &grades, grace),
            after_faults: faults(ledger).prolonged(grace),
            blows: blows(&health, grace),
            after_changes: changes(ledger, &health, grace).prolonged(grace),
            reckless_recover: recovery::first_reckless(ledger, &grades, &health),
            sound: Vec::new(),
            majorities: BTreeMap::new(),
            grades,
            health,
        };
        premises.sound = ledger.all().map(|pid| premises.sound_times(pid)).collect();
        premises.majorities = voters::majorities(&premises);
        premises
    }

    /// From when `pid` reported itself up, until the cluster had lost it.
    fn tenure(&self, pid: Pid) -> Option<Span> {
        let (record, Health { healthy, suspect, .. }) = (&self.ledger[pid], &self.health[pid.index()]);
        let (up, (_, until)) = record.up_since.zip(record.membership())?;
        // Whoever is evicted during an outage of its own, or a tied split, is lost even if the news never reaches it.
        let is_excused = |at: Time| !healthy.contains(at) || suspect.contains(at);
        let evicted = record.first_removed.filter(|&at| self.ledger.terms.capabilities.incarnations && is_excused(at));
        Some((up, evicted.map_or(until, |evicted| evicted.min(until))))
    }

    /// When `pid` had been a healthy member for the grace.
    fn seasoned_times(&self, pid: Pid) -> Spans {
        let Some((up, until)) = self.tenure(pid) else { return Spans::default() };
        let healthy = self.health[pid.index()].healthy.within((if up < Time::ZERO { Time::MIN } else { up }, until));
        healthy.collect::<Spans>().lasted(self.grace)
    }

    /// A newcomer to a cluster with no recent fault is sound at once.
    fn sound_times(&self, pid: Pid) -> Spans {
        let arrival = self.tenure(pid).filter(|_| self.ledger[pid].lineage.predecessor.is_none());
        let calm_arrival = arrival.filter(|&(up, _)| !self.after_faults.contains(up));
        let first = calm_arrival.and_then(|tenure| self.health[pid.index()].healthy.within(tenure).next());
        self.seasoned_times(pid).iter().chain(first).collect()
    }

    fn judged(&self) -> Span {
        (Time::MIN, self.reckless_recover.as_ref().map_or(self.horizon + TICK, |(at, _)| *at))
    }

    fn had_majority(&self, cluster: Cluster, at: Time) -> bool {
        self.majorities.get(&cluster).is_some_and(|times| times.contains(at))
    }

    /// Whether the run shows who was healthy, and the sound were a majority at some time. If not, why not.
    pub(super) fn ever_sound(&self) -> Result<(), String> {
        self.health_is_known()?;
        let mut times = self.majorities.values().chain(self.seeds.iter().map(|seeds| &seeds.all_sound));
        match times.any(|times| times.within((Time::ZERO, self.horizon + TICK)).next().is_some()) {
            true => Ok(()),
            false => Err("the sound were never a majority".to_owned()),
        }
    }

    /// Those of `times` by which the grace had passed since a fault last struck a sound process.
    pub(super) fn recovered(&self, times: &Spans) -> Spans {
        times.and(&self.blows.prolonged(self.grace).not())
    }

    /// Whether nothing that happened to `pid` until `at` was a reason to throw it out.
    pub(super) fn deserved_to_stay(&self, pid: Pid, at: Time) -> bool {
        let (record, health, terms) = (&self.ledger[pid], &self.health[pid.index()], &self.ledger.terms);
        let was_told_to_go = record.asked_to_leave.into_iter().chain(record.downed).any(|told| told <= at);
        let was_killed = matches!(record.ended, Some((ended, crate::Ending::Crashed)) if ended <= at);
        let was_on_its_way_out = record.lineage.is_on_its_way_out && !self.seasoned_times(pid).contains(at - TICK);
        // A process may give up at the first write that fails.
        let had_no_room = self.ledger.history.steps.iter().any(|step| {
            let is_full = matches!(step.action, Action::Fill { node, .. } if node == record.id.address);
            is_full && step.at <= at && at < step.until + self.grace
        });
        // Others count a silence from the heartbeat before it until the answer to the one after it.
        let timing = &terms.capabilities.timing;
        let down_after = at_rate(timing.down_after, rates(self.ledger).max().unwrap_or(Ratio::ONE));
        let is_exact = terms.network.loss == Ratio::ZERO && !self.grades.contains(&Severity::Noise);
        let patience =
            down_after.saturating_sub(timing.heartbeat * 3) * u32::from(is_exact && record.cluster.is_some());
        // An outage that is under way counts in full: it was right to give up on one that did not end in time.
        let ahead = if health.touched.contains(at) { timing.down_after } else { TICK };
        let window = (at - self.grace, at + ahead);
        let was_silent =
            !health.suspect.length_within(window).is_zero() && health.touched.length_within(window) >= patience;
        // A joiner has nowhere to stay if every member has been told to leave.
        let is_sound_member =
            |it: Pid| self.ledger[it].member_of() == record.home() && self.sound[it.index()].contains(at - TICK);
        record.started.is_some()
            && (record.up_since.is_some() || self.ledger.all().any(is_sound_member))
            && !(was_told_to_go || was_killed || was_silent || was_on_its_way_out || had_no_room)
            && record.home().is_some_and(|cluster| self.had_majority(cluster, at - TICK))
    }

    /// Whether `pid` was a sound member of a sound majority, with no fault on it and no recent change to the cluster.
    pub(super) fn was_at_ease(&self, pid: Pid, at: Time) -> bool {
        self.was_untouched(pid, at) && !self.after_changes.contains(at)
    }

    /// Whether `pid` was a sound member of a sound majority, and had met no fault for the grace.
    pub(super) fn was_untouched(&self, pid: Pid, at: Time) -> bool {
        self.sound[pid.index()].contains(at)
            && self.health[pid.index()].touched.within((at - self.grace, at + TICK)).next().is_none()
            && self.ledger[pid].member_of().is_some_and(|cluster| self.had_majority(cluster, at))
    }

    /// Whether `pid` started near the end, behind a fault that lasts. Such a machine may come and go for ever.
    pub(super) fn is_passing_through(&self, pid: Pid) -> bool {
        self.ledger[pid].started > Some(self.horizon - self.grace)
            && self.health[pid.index()].suspect.contains(self.horizon)
    }

    /// When no frame had been lost or held up and no clock had drifted for the grace, unless frames are always lost.
    pub(super) fn clear_network(&self) -> Result<Spans, String> {
        if self.ledger.terms.network.loss > Ratio::ZERO {
            return Err("the network loses frames".to_owned());
        }
        let held = |step: &Fired| if let Action::Delay { by, .. } = step.action { by } else { Duration::ZERO };
        let steps = self.ledger.history.steps.iter().filter(|step| step.reach.is_some());
        let drifts = self.ledger.history.drifts(|rate| rate != Ratio::ONE).map(|(_, _, span)| span);
        let faults: Spans = steps.map(|step| (step.at, step.until + held(step) + TICK)).chain(drifts).collect();
        Ok(faults.prolonged(self.grace).not())
    }

    /// Whether no frame had been lost, and no fault in force, for the grace.
    pub(super) fn was_faultless(&self, at: Time) -> bool {
        self.ledger.terms.network.loss == Ratio::ZERO && !self.after_faults.contains(at)
    }

    /// Whether nothing went wrong in the whole run that could be held against a machine other than the one at fault.
    pub(super) fn only_crashes(&self) -> Result<(), String> {
        use Action::{Crash, Heal, Join, Leave, Restart, Skew};
        self.clear_network()?;
        let is_plain =
            |it: &Action| matches!(it, Join(_) | Restart(_) | Crash { .. } | Leave { .. } | Heal | Skew { .. });
        let other = self.ledger.history.steps.iter().find(|step| !is_plain(&step.action));
        other.map_or(Ok(()), |step| Err(format!("the fault at {} may be held against any member", step.at)))
    }

    /// When ownership is not judged, and why: leases mean nothing on a clock beyond `max-drift`.
    pub(super) fn leases_void(&self) -> Option<(Spans, String)> {
        let most = self.ledger.terms.capabilities.max_drift?.millionths();
        let too_far = |rate: Ratio| rate.millionths().abs_diff(Ratio::ONE.millionths()) > most;
        let drifts: Vec<_> = self.ledger.history.drifts(too_far).collect();
        let (node, rate) = drifts.first().map(|&(node, rate, _)| (self.ledger.terms.node_name(node), rate))?;
        let times = drifts.iter().map(|&(_, _, span)| span).collect::<Spans>().prolonged(self.grace);
        Some((times, format!("the clocks of {node} run at {rate}, which is beyond `max-drift`")))
    }
}

/// The true rate, and each bearable one that a clock was given.
fn rates(ledger: &Ledger) -> impl Iterator<Item = Ratio> {
    ledger.history.drifts(|rate| BEARABLE_RATES.contains(&rate)).map(|(_, rate, _)| rate).chain([Ratio::ONE])
}

fn on_slowest_clock(ledger: &Ledger, duration: Duration) -> Duration {
    at_rate(duration, rates(ledger).min().unwrap_or(Ratio::ONE))
}

/// How long a clock with this rate takes to count `duration`.
fn at_rate(duration: Duration, rate: Ratio) -> Duration {
    duration.saturating_mul(Ratio::ONE.millionths()) / rate.millionths()
}

/// When any fault was in force. A `recover` before the first is none, since a cluster that has had no fault must refuse it.
fn faults(ledger: &Ledger) -> Spans {
    let is_fault = |action: &Action| {
        use Action::{Crash, Drift, Heal, Join, Leave, Recover, Restart};
        !matches!(action, Join(_) | Restart(_) | Crash { .. } | Leave { .. } | Heal | Drift { .. } | Recover { .. })
    };
    let steps = ledger.history.steps.iter().filter(|step| is_fault(&step.action));
    let crashes = ledger.all().filter_map(|pid| match ledger[pid].ended {
        Some((at, crate::Ending::Crashed)) => Some(instant(at)),
        _ => None,
    });
    let drifts = ledger.history.drifts(|rate| rate != Ratio::ONE).map(|(_, _, span)| span);
    let faults: Spans = steps.map(|step| (step.at, instant(step.until).1)).chain(crashes).chain(drifts).collect();
    let is_needed = |step: &&Fired| faults.iter().next().is_some_and(|(first, _)| first <= step.at);
    let recovers = ledger.history.steps.iter().filter(|step| matches!(step.action, Action::Recover { .. }));
    faults.iter().chain(recovers.filter(is_needed).map(|step| instant(step.at))).collect()
}

fn blows(health: &[Health], grace: Duration) -> Spans {
    let on_the_sound = health.iter().flat_map(|health| {
        let sound = health.healthy.lasted(grace);
        health.struck.iter().filter(move |&&at| sound.contains(at - TICK))
    });
    on_the_sound.copied().map(instant).collect()
}

fn changes(ledger: &Ledger, health: &[Health], grace: Duration) -> Spans {
    let stretches = health.iter().flat_map(|health| health.healthy.iter());
    let ends = stretches.filter(|&(from, until)| until.since(from) >= grace).flat_map(|(from, until)| [from, until]);
    let leaves = ledger.all().filter_map(|pid| {
        let (record, asked) = (&ledger[pid], ledger[pid].asked_to_leave?);
        let over = record.ended.as_ref().map_or(asked + ledger.terms.capabilities.timing.leave_deadline, |(at, _)| *at);
        Some([instant(record.started?), (asked, over + TICK)])
    });
    ends.map(instant).chain(leaves.flatten()).collect()
}
