//! Which lines of a long story are kept.

use std::collections::BTreeSet;

use super::happening::{Happening, Topic};
use super::{Line, LineKind};
use crate::{Outcome, Violation};

const MOST_LINES: usize = 40;
/// Steps come first, but must leave room for what they caused.
const MOST_STEPS: usize = 16;

/// The lines to show, with the first breach of each invariant among them, and how many are left out.
pub(super) fn lines(happenings: Vec<Happening>, outcome: &Outcome) -> (Vec<Line>, usize) {
    let mut seen = BTreeSet::new();
    let breaches: Vec<&Violation> = outcome.violations.iter().filter(|it| seen.insert(it.invariant)).collect();
    let is_step = |index: usize| matches!(happenings[index].topic, Topic::Step(_));

    let mut ranked: Vec<usize> = (0..happenings.len()).collect();
    ranked.sort_by_cached_key(|&index| remoteness(&happenings, index, &breaches));
    let mut kept: BTreeSet<usize> = ranked.iter().copied().filter(|&index| is_step(index)).take(MOST_STEPS).collect();
    for index in ranked {
        if kept.len() < MOST_LINES {
            kept.insert(index);
        }
    }

    let told = kept.iter().map(|&index| {
        let kind = if is_step(index) { LineKind::Step } else { LineKind::Event };
        Line { at: happenings[index].first, kind, text: happenings[index].text() }
    });
    let breached = breaches.iter().map(|it| Line {
        at: it.at,
        kind: LineKind::Violation,
        text: format!("{} is broken", it.invariant),
    });
    let mut lines: Vec<Line> = told.chain(breached).collect();
    lines.sort_by_key(|line| line.at);
    (lines, happenings.len() - kept.len())
}

/// How little a line helps to explain a breach. With no breach, the story is told from its start.
fn remoteness(happenings: &[Happening], index: usize, breaches: &[&Violation]) -> usize {
    let from = |breach: &&Violation| {
        let position = happenings.partition_point(|it| it.first <= breach.at);
        // Causes matter more than consequences.
        let lines_away = if index < position { position - index } else { 4 * (index + 1 - position) };
        if happenings[index].involves(&breach.nodes) { lines_away } else { 3 * lines_away }
    };
    let distance = breaches.iter().map(from).min().unwrap_or(index + 1);
    if matches!(happenings[index].topic, Topic::Work(_, None) | Topic::Own(..)) { 3 * distance } else { distance }
}
