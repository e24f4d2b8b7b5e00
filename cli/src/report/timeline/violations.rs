//! The violations that a page lists, which are many more than an outcome has by default.

use std::collections::BTreeMap;

use quorate_sim::{Outcome, Violation};

use super::data::text;
use super::moments::size_in_page;

/// The invariants that are broken share it evenly.
const BYTES: usize = 600_000;
/// What a violation takes beside its message, with a few nodes.
const OVERHEAD: usize = 80;

pub(super) struct Violations<'a> {
    /// In order of time.
    pub(super) listed: Vec<&'a Violation>,
    /// For each invariant, how many came after the last that is listed.
    pub(super) unlisted: BTreeMap<&'static str, u64>,
}

impl<'a> Violations<'a> {
    /// `fuller` is the same run with more violations kept. The verdicts are those of `outcome`, as in the terminal.
    pub(super) fn of(outcome: &Outcome, fuller: &'a Outcome) -> Self {
        let mut spent: BTreeMap<_, usize> = outcome.violations.iter().map(|it| (it.invariant, 0)).collect();
        let mut unlisted: BTreeMap<_, _> = spent.keys().map(|&name| (name, fuller.unlisted_violations(name))).collect();
        let (share, mut listed) = (BYTES / spent.len().max(1), Vec::new());
        for violation in &fuller.violations {
            let Some(spent) = spent.get_mut(violation.invariant) else { continue };
            if *spent < share {
                listed.push(violation);
                *spent += size_in_page(&text(&violation.message)) + OVERHEAD;
            } else {
                *unlisted.entry(violation.invariant).or_default() += 1;
            }
        }
        Self { listed, unlisted }
    }
}
