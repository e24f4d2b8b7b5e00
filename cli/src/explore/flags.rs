//! The values of flags for commands that run many seeds.

use std::num::NonZeroUsize;
use std::ops::{Range, RangeInclusive};

use quorate_core::settings::normalize_name;
use quorate_sim::scenario::{StepKind, limits};
use quorate_sim::scenario::{parse_whole, unknown_name};

use crate::input::flag;

/// The end of a range of seeds that has none.
pub(crate) const NO_END: u64 = limits::SEED + 1;
const MOST_JOBS: u64 = 1024;
/// Leaves room under the limit for the nodes that a hunt's steps start.
const MOST_NODES: u64 = limits::NODES as u64 - 100;

/// `N`, `A..B` without B, or `A..`.
pub(crate) fn seeds(text: &str) -> Result<Range<u64>, String> {
    let (start, end) = match text.split_once("..") {
        None => (0, flag::count(text)?),
        Some((start, end)) if end.trim().is_empty() => (flag::seed(start)?, NO_END),
        Some((start, end)) => (flag::seed(start)?, parse_whole(end)?),
    };
    if end > NO_END {
        return Err("a seed must be below 2^53".to_owned());
    }
    if start >= end {
        return Err(format!(
            "there is no seed from {start} up to {end}: for that one alone, write {start}..{}",
            start + 1
        ));
    }
    Ok(start..end)
}

/// `N`, or `A..B` with B.
pub(crate) fn nodes(text: &str) -> Result<RangeInclusive<u32>, String> {
    let (fewest, most) = text.split_once("..").unwrap_or((text, text));
    match (flag::count(fewest)?, flag::count(most)?) {
        (fewest, most) if fewest > most => Err(format!("the range runs backwards: write {most}..{fewest}")),
        (_, most) if most > MOST_NODES => Err(format!("this exceeds the limit of {MOST_NODES} nodes for a hunt")),
        (fewest, most) => Ok(fewest as u32..=most as u32),
    }
}

pub(crate) fn fault(text: &str) -> Result<StepKind, String> {
    let (name, kinds) = (normalize_name(text), StepKind::ALL.iter().copied());
    kinds
        .clone()
        .find(|kind| kind.name() == name)
        .ok_or_else(|| unknown_name("fault", &name, kinds.map(StepKind::name)))
}

pub(crate) fn jobs(text: &str) -> Result<NonZeroUsize, String> {
    let jobs = Some(flag::count(text)?).filter(|&jobs| jobs <= MOST_JOBS).and_then(|n| NonZeroUsize::new(n as usize));
    jobs.ok_or_else(|| format!("this exceeds the limit of {MOST_JOBS} threads"))
}

pub(super) fn budget(text: &str) -> Result<u32, String> {
    Ok(u32::try_from(flag::count(text)?).unwrap_or(u32::MAX))
}
