//! Says the same in fewer lines. Nothing is joined across a step.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::Status;

use super::happening::{Happening, SAME_HAPPENING, Topic};
use crate::Node;

pub(super) fn condense(happenings: Vec<Happening>) -> Vec<Happening> {
    let (mut condensed, mut stretch) = (Vec::new(), Vec::new());
    let mut rest = happenings.into_iter().peekable();
    while let Some(happening) = rest.next() {
        stretch.push(happening);
        if rest.peek().is_none_or(|next| matches!(next.topic, Topic::Step(_))) {
            condensed.extend(fold_repeats(join_sequels(join_members(std::mem::take(&mut stretch)))));
        }
    }
    condensed
}

/// Joins the happenings in which the same nodes say the same about different members.
fn join_members(stretch: Vec<Happening>) -> Vec<Happening> {
    let mut joined: Vec<Happening> = Vec::new();
    let mut latest: BTreeMap<(Topic, BTreeSet<Node>), usize> = BTreeMap::new();
    for happening in stretch {
        let key = (happening.topic.clone(), happening.by.clone());
        if let Some(earlier) = latest.get(&key).map(|&index| &mut joined[index])
            && !happening.about.is_empty()
            && happening.first.since(earlier.first) <= SAME_HAPPENING
            && (earlier.last == happening.last && earlier.first == happening.first
                || !(earlier.is_at_a_breach || happening.is_at_a_breach))
            && earlier.about.is_disjoint(&happening.about)
        {
            earlier.about.extend(happening.about);
            earlier.last = earlier.last.max(happening.last);
        } else {
            latest.insert(key, joined.len());
            joined.push(happening);
        }
    }
    joined
}

/// Joins two reports that always come together, such as `down` and `removed`.
fn join_sequels(mut stretch: Vec<Happening>) -> Vec<Happening> {
    stretch.dedup_by(|next, happening| {
        let sequel = match (&happening.topic, &next.topic) {
            (Topic::Status(Status::Down), Topic::Status(Status::Removed))
            | (Topic::OldStatus(Status::Down), Topic::OldStatus(Status::Removed)) => " and removed",
            (Topic::Status(_) | Topic::Return(_), Topic::Reachable(false)) => " but unreachable",
            _ => return false,
        };
        let together = (happening.first, happening.last, &happening.by, &happening.about)
            == (next.first, next.last, &next.by, &next.about);
        if together && happening.sequel.is_empty() {
            happening.sequel = sequel;
        }
        together && happening.sequel == sequel
    });
    stretch
}

/// A cycle is told twice, and after that only counted, unless it breaks an invariant.
fn fold_repeats(stretch: Vec<Happening>) -> Vec<Happening> {
    let mut folded: Vec<Happening> = Vec::new();
    let mut tellings: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for happening in stretch {
        let told = tellings
            .entry((happening.topic.clone(), happening.sequel, happening.by.clone(), happening.about.clone()))
            .or_default();
        match told[..] {
            [_, .., latest]
                if !happening.is_at_a_breach
                    && !folded[latest].is_at_a_breach
                    && !matches!(happening.topic, Topic::Work(_, None)) =>
            {
                let count = folded[latest].repeats.map_or(0, |(count, _)| count);
                folded[latest].repeats = Some((count + 1, happening.last));
            }
            _ => {
                told.push(folded.len());
                folded.push(happening);
            }
        }
    }
    folded
}
