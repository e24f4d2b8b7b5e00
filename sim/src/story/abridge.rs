//! Which lines of a long story are kept.

use std::collections::BTreeSet;

use super::happening::{Happening, Topic};
use super::{Line, LineKind};
use crate::Violation;

const MOST_LINES: usize = 40;
/// Steps come first, but must leave room for what they caused.
const MOST_STEPS: usize = 16;
/// Of what happened at the instant of a breach, so much is told however long the story is.
const MOST_AT_A_BREACH: usize = 4;

/// The lines to show, and how many are left out.
pub(super) fn lines(happenings: &[Happening], breaches: &[&Violation]) -> (Vec<Line>, usize) {
    let is_step = |index: usize| matches!(happenings[index].topic, Topic::Step(_));

    let mut ranked: Vec<usize> = (0..happenings.len()).collect();
    ranked.sort_by_cached_key(|&index| remoteness(happenings, index, breaches));
    let mut kept: BTreeSet<usize> = ranked.iter().copied().filter(|&index| is_step(index)).take(MOST_STEPS).collect();
    for breach in breaches {
        let mut then: Vec<usize> =
            (0..happenings.len()).filter(|&index| happenings[index].first == breach.at).collect();
        then.sort_by_key(|&index| (!happenings[index].involves(&breach.nodes), happenings[index].is_minor()));
        kept.extend(then.into_iter().take(MOST_AT_A_BREACH));
    }
    for index in ranked {
        if kept.len() < MOST_LINES {
            kept.insert(index);
        }
    }

    let told = kept.iter().map(|&index| {
        let kind = if is_step(index) { LineKind::Step } else { LineKind::Event };
        let happening = &happenings[index];
        Line { until: happening.last, ..Line::new(happening.first, kind, happening.text()) }
    });
    (told.collect(), happenings.len() - kept.len())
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
    if happenings[index].is_minor() { 3 * distance } else { distance }
}
