//! Rounder and shorter times.

use std::time::Duration;

use super::search::Search;
use crate::Scenario;
use crate::scenario::{Action, Step, Trigger};

const SECOND: Duration = Duration::from_secs(1);
/// From the roundest.
const UNITS: [Duration; 4] = [SECOND, Duration::from_millis(100), Duration::from_millis(10), Duration::from_millis(1)];

/// Makes every later run cheaper, if the scenario settles for longer than most.
pub(super) fn cap_settle(search: &mut Search) {
    search.attempt(|scenario| scenario.settle = scenario.settle.filter(|&settle| settle < Scenario::DEFAULT_SETTLE));
}

pub(super) fn shorten_settle(search: &mut Search) {
    for settle in [1, 5, 10, 30, 60, 75].map(Duration::from_secs) {
        if search.attempt(|scenario| scenario.settle = Some(scenario.settle.map_or(settle, |it| it.min(settle)))) {
            return;
        }
    }
}

pub(super) fn round(search: &mut Search) {
    search.attempt(start_early);
    for index in 0..durations(&mut search.scenario().clone()).len() {
        let Some(present) = durations(&mut search.scenario().clone()).get(index).map(|duration| **duration) else {
            break;
        };
        for simpler in simpler(present) {
            if search.attempt(|scenario| *durations(scenario)[index] = simpler) {
                break;
            }
        }
        if search.is_spent() {
            return;
        }
    }
    for index in 0..search.scenario().steps.len() {
        search.attempt(|scenario| scenario.steps.get_mut(index).into_iter().for_each(round_skew));
    }
    search.attempt(|scenario| scenario.steps.sort_by_key(|step| step.trigger.time().unwrap_or(Duration::MAX)));
}

/// Moves all steps together, so that the first is at one second.
fn start_early(scenario: &mut Scenario) {
    let lead =
        scenario.steps.iter().filter_map(|step| step.trigger.time()).min().unwrap_or_default().saturating_sub(SECOND);
    for step in &mut scenario.steps {
        if let Trigger::At(at) = &mut step.trigger {
            *at -= lead;
        }
    }
}

fn round_skew(step: &mut Step) {
    if let Action::Skew { by_micros, .. } = &mut step.action {
        *by_micros = by_micros.signum() * (by_micros.unsigned_abs().div_ceil(1_000_000) * 1_000_000) as i64;
    }
}

/// Durations that are rounder than `duration`, or as round and shorter, the simplest first.
fn simpler(duration: Duration) -> Vec<Duration> {
    let rank = |duration: Duration| {
        let roundness = UNITS.iter().position(|unit| duration.as_micros().is_multiple_of(unit.as_micros()));
        (roundness.unwrap_or(UNITS.len()), duration)
    };
    let floor = |duration: Duration, unit: Duration| {
        duration - Duration::from_micros((duration.as_micros() % unit.as_micros()) as u64)
    };
    let mut candidates = vec![SECOND, floor(duration / 2, SECOND)];
    candidates.extend(UNITS.iter().flat_map(|&unit| [floor(duration, unit), floor(duration, unit) + unit]));
    // One second reads better than none, except in place of something shorter.
    candidates.retain(|&other| rank(other) < rank(duration) && (duration < SECOND || !other.is_zero()));
    candidates.sort_by_key(|&other| rank(other));
    candidates.dedup();
    candidates
}

fn durations(scenario: &mut Scenario) -> Vec<&mut Duration> {
    let mut all = vec![&mut scenario.work.handoff];
    all.extend(&mut scenario.supervise);
    for step in &mut scenario.steps {
        all.push(step.trigger.wait_mut());
        all.extend(step.repeat.as_mut().map(|repeat| &mut repeat.every));
        match &mut step.action {
            Action::Pause { lasting, .. } | Action::Stall { lasting, .. } | Action::Fill { lasting, .. } => {
                all.push(lasting)
            }
            Action::Delay { by, lasting, .. } => all.extend(std::iter::once(by).chain(lasting)),
            Action::Partition { lasting, .. } | Action::Cut { lasting, .. } | Action::Drop { lasting, .. } => {
                all.extend(lasting);
            }
            Action::Fail { fault, runs_for } => all.extend(std::iter::once(runs_for).chain(&mut fault.lasting)),
            Action::Decline(fault) | Action::Hang(fault) => all.extend(&mut fault.lasting),
            _ => {}
        }
    }
    all
}
