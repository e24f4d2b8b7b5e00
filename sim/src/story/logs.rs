//! The protocol's log lines, of which a story tells the last few before each breach.

use std::collections::{BTreeSet, VecDeque};

use super::{Line, LineKind};
use crate::excerpt::excerpt;
use crate::{Node, Time, Violation};

const TOLD_FOR_A_BREACH: usize = 5;
const LONGEST_LINE: usize = 200;
/// So many are kept from the start of a run, and as many from its end.
const KEPT: usize = 100_000;

#[derive(Default)]
pub(super) struct Logs {
    first: Vec<Entry>,
    last: VecDeque<Entry>,
    /// When the earliest line that is in neither came.
    gap_from: Option<Time>,
}

struct Entry {
    at: Time,
    node: Node,
    text: String,
}

impl Logs {
    pub(super) fn add(&mut self, at: Time, node: Node, text: &str) {
        let entry = Entry { at, node, text: excerpt(LONGEST_LINE, |out| out.write_str(text)) };
        if self.first.len() < KEPT {
            return self.first.push(entry);
        }
        if self.last.len() == KEPT {
            self.gap_from = self.gap_from.into_iter().chain(self.last.pop_front().map(|it| it.at)).min();
        }
        self.last.push_back(entry);
    }

    /// For each breach, the last lines of the nodes that it names, or anyone's if those logged nothing.
    pub(super) fn before(mut self, breaches: &[&Violation]) -> Vec<Line> {
        let gap = self.first.len();
        self.first.extend(self.last);
        let entries = &self.first;
        let (mut told, mut lines) = (BTreeSet::new(), Vec::new());
        for breach in breaches {
            // Lines from before the gap were not the last.
            let start = if self.gap_from.is_some_and(|from| from <= breach.at) { gap } else { 0 };
            let earlier = (start..entries.partition_point(|it| it.at <= breach.at)).rev();
            if earlier.len() == 0 && start > 0 {
                lines.push(Line::new(breach.at, LineKind::Log, "(too much was logged to keep these lines)".to_owned()));
            }
            let is_involved = |&index: &usize| breach.nodes.contains(&entries[index].node);
            let any_involved = earlier.clone().any(|index| is_involved(&index));
            told.extend(earlier.filter(|index| !any_involved || is_involved(index)).take(TOLD_FOR_A_BREACH));
        }
        lines.extend(told.into_iter().map(|index| {
            let Entry { at, node, text } = &entries[index];
            Line::new(*at, LineKind::Log, format!("{node} logs: {}", text.replace(char::is_control, " ")))
        }));
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_from_before_a_gap_are_not_told_as_the_last() {
        let last_before = |at: usize| {
            let mut logs = Logs::default();
            (0..3 * KEPT).for_each(|it| logs.add(Time::from_micros(it as i64), Node(1), &it.to_string()));
            let at = Time::from_micros(at as i64);
            logs.before(&[&Violation { invariant: "", at, nodes: Vec::new(), message: String::new() }])
                .pop()
                .unwrap()
                .text
        };
        assert_eq!(last_before(7), "n1 logs: 7");
        assert_eq!(last_before(KEPT + 7), "(too much was logged to keep these lines)");
        assert_eq!(last_before(2 * KEPT + 7), "n1 logs: 200007");
    }
}
