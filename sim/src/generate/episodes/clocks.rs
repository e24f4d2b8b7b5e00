//! Clocks that jump, or run at the wrong rate.

use std::time::Duration;

use quorate_core::Ratio;

use super::{Script, Temper};
use crate::scenario::Action;

pub(super) fn skew(script: &mut Script) {
    let node = script.budget.anyone(&mut script.dice);
    let size = match script.dice.number(0..=3) {
        0 | 1 => script.dice.length(),
        2 => Duration::from_mins(script.dice.number(1..=20).into()),
        _ => Duration::from_hours(script.dice.number(1..=48).into()),
    };
    let by_micros = size.as_micros() as i64 * script.dice.one_of([1, -1]);
    script.add(Action::Skew { node, by_micros });
}

/// Often as far off as the design allows, and in a hostile world sometimes further.
pub(super) fn drift(script: &mut Script) {
    let node = script.budget.anyone(&mut script.dice);
    let off = match script.dice.number(0..=4) {
        0 if script.temper == Temper::Hostile => script.dice.ratio(1..=50).millionths(),
        0..=2 => allowed_drift(script),
        _ => script.dice.number(1..=100) * (allowed_drift(script) / 100),
    };
    let fast = script.dice.percent(50);
    script.add(Action::Drift { node, rate: rate(off, fast) });
}

/// In millionths.
pub(super) fn allowed_drift(script: &Script) -> u32 {
    script.capabilities.max_drift.unwrap_or(Ratio::from_percent(10)).min(Ratio::from_percent(50)).millionths()
}

pub(super) fn rate(off: u32, fast: bool) -> Ratio {
    let one = Ratio::ONE.millionths();
    Ratio::from_millionths(if fast { one + off } else { one - off })
}
