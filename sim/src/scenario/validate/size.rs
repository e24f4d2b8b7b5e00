//! The limits on counts and times, which bound what a run can cost before it starts.

use std::time::Duration;

use quorate_core::settings::format_duration;

use super::{Checked, field, refuse};
use crate::scenario::{Action, Place, Scenario, StepKind, limits};

/// All jumps together stay far inside a clock's 64 bits.
const SKEW_YEARS: u128 = 10_000;

pub(super) fn check_counts(scenario: &Scenario) -> Checked {
    if scenario.nodes > limits::NODES {
        return refuse(field("nodes"), "this exceeds the limit of 10,000 nodes");
    }
    if scenario.work.singletons.saturating_add(scenario.work.shards) > limits::WORK_ITEMS {
        let larger = if scenario.work.singletons > scenario.work.shards { "singletons" } else { "shards" };
        return refuse(field("work").field(larger), "this exceeds the limit of 100,000 work items");
    }
    if scenario.seed.is_some_and(|seed| seed > limits::SEED) {
        return refuse(field("seed"), "this exceeds the limit: a seed must be below 2^53");
    }
    let too_many = "with repeats expanded, this exceeds the limit of 100,000 steps";
    let (mut steps, mut skew, mut work) = (0u32, 0, scenario.usual_work());
    for (index, step) in scenario.steps.iter().enumerate() {
        if let Action::Join(launch) | Action::Restart(launch) = &step.action {
            work = work.union(launch.work.over(scenario.usual_work()));
            if work.items() > limits::WORK_ITEMS {
                let message = "with the work of other processes, this exceeds the limit of 100,000 work items";
                return refuse(Place::step(index).field("work"), message);
            }
        }
        let times = step.repeat.map_or(1, |repeat| repeat.times);
        steps = steps.saturating_add(times);
        if steps > limits::STEPS {
            return refuse(Place::step(index).field("times"), too_many);
        }
        if let Action::Skew { by_micros, .. } = step.action {
            skew += u128::from(by_micros.unsigned_abs()) * u128::from(times);
            if skew > SKEW_YEARS * 365 * 86_400_000_000 {
                return refuse(
                    Place::step(index).field("by"),
                    "the skews add up to more than the limit of 10,000 years",
                );
            }
        }
    }
    match &scenario.chaos {
        Some(chaos) if steps.saturating_add(chaos.steps) > limits::STEPS => {
            refuse(field("chaos").field("steps"), too_many)
        }
        _ => Ok(()),
    }
}

/// The judge keeps every step as it fired, so a few lines could otherwise take gigabytes. `nodes` start without chaos.
pub(super) fn check_names(scenario: &Scenario, nodes: usize) -> Checked {
    let Some(mut room) = limits::NAMES.checked_sub(scenario.seeds.len() as u64 * nodes as u64) else {
        return refuse(field("seeds"), "with every node naming each seed, this exceeds the limit of 4,000,000 names");
    };
    for (index, step) in scenario.steps.iter().enumerate() {
        let others = match &step.action {
            Action::Join(launch) | Action::Restart(launch) => launch.roles.as_ref().map_or(0, Vec::len),
            action => action.work_fault().map_or(0, |fault| fault.items.len()),
        };
        let names = (step.action.nodes().len() + others) as u64 * step.repeat.map_or(1, |it| u64::from(it.times));
        if names > room {
            let message =
                "with repeats expanded, this exceeds the limit of 4,000,000 names of nodes, roles and items in steps";
            return refuse(Place::step(index).field("times"), message);
        }
        room -= names;
    }
    let Some(chaos) = &scenario.chaos else { return Ok(()) };
    // Each of its steps may add a node, and may name every node.
    let joins = chaos.faults.is_empty() || chaos.faults.contains(&StepKind::Join);
    let fits = |steps: u64| steps * (nodes as u64 + if joins { steps } else { 0 }).min(limits::NODES.into()) <= room;
    if fits(chaos.steps.into()) {
        return Ok(());
    }
    let most = (0..chaos.steps.into()).rfind(|&steps| fits(steps)).unwrap_or(0);
    let otherwise = if joins { ", or list `faults` without `join`" } else { "" };
    refuse(
        field("chaos").field("steps"),
        format!("this could exceed the limit of 4,000,000 names of nodes in steps: ask for at most {most}{otherwise}"),
    )
}

pub(super) fn check_durations(scenario: &Scenario) -> Checked {
    for (part, latency) in [("network", &scenario.network.latency), ("disk", &scenario.disk.latency)] {
        if latency.is_empty() {
            let (high, low) = (format_duration(*latency.start()), format_duration(*latency.end()));
            return refuse(field(part).field("latency"), format!("the range runs backwards: write {low}..{high}"));
        }
        check_span(*latency.end(), field(part).field("latency"))?;
    }
    check_span(scenario.network.frame_cost, field("network").field("frame-cost"))?;
    let settle = scenario.settle.unwrap_or(Scenario::DEFAULT_SETTLE);
    check_span(settle, field("settle"))?;
    check_span(scenario.work.handoff, field("work").field("handoff"))?;
    check_span(scenario.supervise.unwrap_or_default(), field("supervise"))?;
    if let Some(chaos) = &scenario.chaos {
        check_span(chaos.lasting.saturating_add(settle), field("chaos").field("for"))?;
    }
    for (index, step) in scenario.steps.iter().enumerate() {
        let start = (if step.trigger.time().is_some() { "at" } else { "when" }, step.trigger.wait());
        let repeats = step.repeat.map(|repeat| repeat.every.saturating_mul(repeat.times.saturating_sub(1)));
        let mut end = settle;
        for (name, part) in
            [start, ("every", repeats.unwrap_or_default()), ("for", step.action.lasting().unwrap_or_default())]
        {
            end = end.saturating_add(part);
            check_span(end, Place::step(index).field(name))?;
        }
    }
    Ok(())
}

pub(super) fn check_span(span: Duration, place: Place) -> Checked {
    if span > limits::SIMULATED {
        return refuse(place, "this takes the run beyond the limit of 30 days of simulated time");
    }
    Ok(())
}
