//! Whether a leave happened in weather calm enough for it to be clean.

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::{FrameKind, Ratio, Timing};

use super::severity::{Severity, shortest_harmful};
use super::spans::{Spans, instant};
use crate::Time;
use crate::judge::ledger::{Fired, Ledger};
use crate::scenario::Action;

const MOST_LEAVE_LOSS: Ratio = Ratio::from_percent(50);
/// At that rate, a leave with time for fewer retries than this fails by mere chance.
const RETRIES_FOR_A_RATE: u64 = 20;
/// A request, three agreed changes of status and their news take about this many frames in a row.
const TRIPS: u32 = 12;

/// A leaver revokes what it still holds after this.
pub(super) fn time_to_leave(timing: &Timing) -> Duration {
    timing.leave_deadline.saturating_sub(timing.down_after)
}

/// The faults, sorted by what they mean for a leave.
pub(super) struct Weather<'a> {
    /// No clean leave is promised near these.
    storms: Spans,
    /// One of these is allowed.
    blips: Vec<&'a Fired>,
    leave_drops: Vec<&'a Fired>,
    most_leave_frames_lost: u64,
    /// What the latency leaves of the time for a leave's handshake.
    spare: Duration,
}

impl<'a> Weather<'a> {
    pub(super) fn of(ledger: &'a Ledger, grades: &[Severity]) -> Self {
        let timing = &ledger.terms.capabilities.timing;
        let (mut storms, mut blips, mut leave_drops) = (Vec::new(), Vec::new(), Vec::new());
        // A leaver that retries with every heartbeat must have time left for its hand-off.
        let retries = time_to_leave(timing) * 3 / 5;
        let most_leave_frames_lost = (retries.as_micros() / timing.heartbeat.as_micros().max(1)) as u64;
        let spare = retries.saturating_sub(ledger.terms.network.latency.end().saturating_mul(TRIPS));
        let shortest_storm = shortest_harmful(&ledger.terms.capabilities).min(spare.saturating_sub(timing.heartbeat));
        let is_short = |length: Duration| length < shortest_storm;
        let is_bearable = |rate: Ratio| rate <= MOST_LEAVE_LOSS && most_leave_frames_lost >= RETRIES_FOR_A_RATE;
        for (step, &grade) in ledger.history.steps.iter().zip(grades) {
            let long_gone = || {
                step.target
                    .and_then(|pid| ledger[pid].asked_to_leave)
                    .is_some_and(|left| step.at >= left + timing.leave_deadline)
            };
            match (&step.action, grade) {
                (
                    Action::Join(_) | Action::Leave { .. } | Action::Heal | Action::Skew { .. } | Action::Drift { .. },
                    _,
                ) => {}
                (Action::Restart(_), _) if long_gone() || step.target.is_none() => {}
                (Action::Drop { count, rate, .. }, Severity::LeaveFrames)
                    if count.is_some() || rate.is_some_and(is_bearable) =>
                {
                    leave_drops.push(step);
                }
                (_, Severity::Outage((from, until))) if is_short(until.since(from)) => blips.push(step),
                (_, Severity::LeaveFrames | Severity::Noise) if is_short(step.until.since(step.at)) => blips.push(step),
                _ => storms.push((step.at, instant(step.until).1)),
            }
        }
        storms.extend(ledger.history.drifts(|rate| rate != Ratio::ONE).map(|(_, _, span)| span));
        Self { storms: storms.into_iter().collect(), blips, leave_drops, most_leave_frames_lost, spare }
    }

    /// Whether it was calm from `from` until just before `to`.
    pub(super) fn check(&self, from: Time, to: Time) -> Result<(), String> {
        let touches = |step: &&&Fired| step.at < to && step.until >= from;
        if self.spare.is_zero() {
            return Err("the latency leaves no time for a handshake before `leave-deadline`".to_owned());
        }
        if let Some((at, _)) = self.storms.within((from, to)).last() {
            return Err(format!("a fault in force at {at} is too near the leave"));
        }
        if let Some(second) = self.blips.iter().filter(touches).nth(1) {
            return Err(format!("the outage at {} is the second one near the leave", second.at));
        }
        let mut lost = 0;
        let mut rates: BTreeMap<Option<FrameKind>, u64> = BTreeMap::new();
        for step in self.leave_drops.iter().filter(touches) {
            match &step.action {
                Action::Drop { frames, rate: Some(rate), .. } if *rate <= MOST_LEAVE_LOSS => {
                    let earlier = rates.entry(frames.kind).or_default();
                    *earlier += (1_000_000 - *earlier) * u64::from(rate.millionths()) / 1_000_000;
                }
                Action::Drop { count: Some(count), .. } => lost += u64::from(*count),
                _ => {}
            }
        }
        if lost > self.most_leave_frames_lost
            || rates.values().any(|&rate| rate > u64::from(MOST_LEAVE_LOSS.millionths()))
        {
            return Err("too many leave frames are lost".to_owned());
        }
        Ok(())
    }
}
