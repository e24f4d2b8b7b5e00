//! No protocol keeps every promise under every fault. The premises say which promises a run can speak to.
//!
//! They read the settings and the steps as they fired, and never a protocol's views, so a design cannot excuse itself.

mod calm;
mod cut_off;
mod doubt;
mod majority;
mod recovery;
mod severity;
mod spans;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::settings::format_duration;
use quorate_core::{FrameKind, Ratio};

use self::calm::Weather;
use self::doubt::Standing;
use self::majority::Lost;
use self::severity::Severity;
use super::ledger::{Cluster, Fired, Ledger, Pid};
use super::terms::Source;
use crate::Time;
use crate::scenario::Action;

/// How long a design may take to get over a fault.
pub(crate) const GRACE: Duration = Duration::from_secs(45);
const MOST_LOSS: Ratio = Ratio::from_percent(5);
/// Beyond these rates, one node's timeouts are another's heartbeats.
const BEARABLE_RATES: std::ops::RangeInclusive<Ratio> = Ratio::from_percent(50)..=Ratio::from_percent(200);

pub(super) struct Premises<'a> {
    ledger: &'a Ledger,
    ended_at: Time,
    standings: Vec<Standing>,
    losses: BTreeMap<Cluster, Lost>,
    weather: Weather<'a>,
    /// The faults still in force at the end that part two nodes.
    lasting: Vec<&'a Fired>,
    /// From when safety is not judged, and why.
    pub(super) reckless_recover: Option<(Time, String)>,
}

impl<'a> Premises<'a> {
    pub(super) fn weigh(ledger: &'a Ledger, ended_at: Time) -> Self {
        let steps = &ledger.history.steps;
        let grades = severity::grade(steps, &ledger.terms);
        let (standings, trouble) = doubt::assess(ledger, &grades);
        let parts = |grade: &Severity| matches!(grade, Severity::Outage(length) if *length > ledger.terms.capabilities.timing.heartbeat);
        let lasting = steps.iter().zip(&grades).filter(|(step, grade)| step.until > ended_at && parts(grade));
        Self {
            ledger,
            ended_at,
            losses: majority::losses(ledger, &standings, &trouble, ended_at),
            standings,
            weather: Weather::of(ledger, &grades),
            lasting: lasting.map(|(step, _)| step).collect(),
            reckless_recover: recovery::first_reckless(ledger, &grades),
        }
    }

    /// Never in doubt, and never asked to leave.
    pub(super) fn is_healthy(&self, pid: Pid) -> bool {
        self.standings[pid.index()].doubts.is_empty() && self.ledger[pid].asked_to_leave.is_none()
    }

    /// The healthy members of `cluster` that are running.
    pub(super) fn sound_members(&self, cluster: Cluster) -> Vec<Pid> {
        self.ledger
            .running()
            .filter(|&pid| self.ledger[pid].member_of() == Some(cluster) && self.is_healthy(pid))
            .collect()
    }

    /// Whether frames pass both ways at the end of the run.
    pub(super) fn in_contact(&self, one: Pid, other: Pid) -> bool {
        let (one, other) = (self.ledger[one].id.address, self.ledger[other].id.address);
        !self
            .lasting
            .iter()
            .filter_map(|step| step.reach.as_ref())
            .any(|reach| reach.links(one, other) || reach.links(other, one))
    }

    /// A member that is heard but can never report a release looks like one whose hand-off is slow, and must be waited for.
    pub(super) fn work_frames_pass(&self) -> Result<(), String> {
        let loses_work =
            |step: &&&Fired| step.reach.as_ref().is_some_and(|reach| reach.kind() == Some(FrameKind::Work));
        self.lasting
            .iter()
            .find(loses_work)
            .map_or(Ok(()), |step| Err(format!("nothing ends the loss of work frames that began at {}", step.at)))
    }

    /// Runs an end check on each cluster whose premises hold. If any does not, the run has not shown that it held.
    pub(super) fn each_settled_cluster(&self, mut check: impl FnMut(Cluster)) -> Result<(), String> {
        self.run_could_settle()?;
        let mut judged = Ok(());
        for cluster in self.ledger.clusters() {
            match self.losses.get(&cluster) {
                Some(lost) => judged = judged.and(Err(no_majority(lost))),
                None => check(cluster),
            }
        }
        judged
    }

    fn run_could_settle(&self) -> Result<(), String> {
        let terms = &self.ledger.terms;
        let needed = GRACE + terms.capabilities.timing.leave_deadline;
        match terms.source {
            Source::Simulation { settle } if settle < needed => {
                return Err(format!(
                    "`settle` is {}, and it takes {}",
                    format_duration(settle),
                    format_duration(needed)
                ));
            }
            Source::Logs { settled: false, .. } => {
                return Err("logs do not show that the cluster had come to rest".to_owned());
            }
            _ => {}
        }
        if terms.network.loss > MOST_LOSS {
            return Err("the network loses more than 5% of frames".to_owned());
        }
        self.network_is_quick()?;
        // A link that half works for good can make any detector flicker, so the run has no state to settle in.
        let half_works = |step: &&&Fired| match step.action {
            Action::Drop { rate, .. } => rate.is_some_and(|rate| rate < Ratio::ONE),
            Action::Delay { .. } => true,
            _ => false,
        };
        if let Some(step) = self.lasting.iter().find(half_works) {
            return Err(format!("nothing ends the loss or delay that began at {}", step.at));
        }
        let wild =
            self.first_drift(|rate| !BEARABLE_RATES.contains(&rate), "less than half or more than twice the true rate");
        wild.or_else(|| self.reckless_recover.clone()).map_or(Ok(()), |(_, reason)| Err(reason))
    }

    fn network_is_quick(&self) -> Result<(), String> {
        let terms = &self.ledger.terms;
        if *terms.network.latency.end() >= terms.capabilities.timing.heartbeat / 2 {
            return Err("the latency reaches half a `heartbeat`".to_owned());
        }
        Ok(())
    }

    /// When the leave of `leaver` must be over.
    pub(super) fn leave_window_end(&self, leaver: Pid) -> Time {
        let timing = &self.ledger.terms.capabilities.timing;
        self.ledger[leaver].asked_to_leave.unwrap_or(self.ended_at) + timing.leave_deadline + timing.down_after
    }

    /// Whether the leave of `leaver` had to be clean, from its start until just before `until`.
    pub(super) fn leave_was_calm(&self, leaver: Pid, until: Time) -> Result<(), String> {
        let (terms, record) = (&self.ledger.terms, &self.ledger[leaver]);
        if terms.network.loss > Ratio::ZERO {
            return Err("the network loses frames of every kind".to_owned());
        }
        self.network_is_quick()?;
        if terms.handoff * 3 >= terms.capabilities.timing.leave_deadline {
            return Err("`handoff` is a third of `leave-deadline` or more".to_owned());
        }
        self.weather.check(record.asked_to_leave.unwrap_or(until) - GRACE, until)?;
        // A cluster that lost its majority long before can remove nobody, however calm it has been since.
        if let Some(lost) = record.home().and_then(|cluster| self.losses.get(&cluster)).filter(|lost| lost.at < until) {
            return Err(no_majority(lost));
        }
        self.reckless_recover.as_ref().filter(|(at, _)| *at < until).map_or(Ok(()), |(_, reason)| Err(reason.clone()))
    }

    /// From when ownership is not judged, and why.
    pub(super) fn ownership_void(&self) -> Option<(Time, String)> {
        let drift = self.ledger.terms.capabilities.max_drift.and_then(|most| {
            self.first_drift(
                |rate| rate.millionths().abs_diff(Ratio::ONE.millionths()) > most.millionths(),
                "beyond `max-drift`",
            )
        });
        drift.into_iter().chain(self.reckless_recover.clone()).min()
    }

    fn first_drift(&self, too_far: impl Fn(Ratio) -> bool, which_is: &str) -> Option<(Time, String)> {
        self.ledger.history.steps.iter().find_map(|step| match step.action {
            Action::Drift { node, rate } if too_far(rate) => Some((
                step.at,
                format!("the clocks of {} run at {rate}, which is {which_is}", self.ledger.terms.node_name(node)),
            )),
            _ => None,
        })
    }
}

fn no_majority(lost: &Lost) -> String {
    format!("the sound lost their majority at {}: {} sound against {} in doubt", lost.at, lost.sound, lost.doubtful)
}
