use std::collections::BTreeMap;

use super::ledger::{Ledger, Pid};
use super::premises::Spans;
use crate::{Node, Time, Verdict, Violation};

/// The first violations of one invariant.
pub(super) struct Breaches {
    invariant: &'static str,
    found: Vec<Violation>,
    /// Those from before time zero, which count under `clean-start`.
    early: Vec<Violation>,
    most: usize,
    /// When there were more than are kept, and how many. A premise may yet excuse them.
    omitted: BTreeMap<Time, u64>,
    omitted_early: u64,
}

impl Breaches {
    pub(super) fn new(invariant: &'static str) -> Self {
        Self {
            invariant,
            found: Vec::new(),
            early: Vec::new(),
            most: Violation::KEPT,
            omitted: BTreeMap::new(),
            omitted_early: 0,
        }
    }

    pub(super) fn keep(&mut self, most: usize) {
        self.most = self.most.max(most);
    }

    /// The sentence is only written if the violation is kept.
    pub(super) fn add(&mut self, at: Time, ledger: &Ledger, who: &[Pid], message: impl FnOnce() -> String) {
        let kept = if at < Time::ZERO { &mut self.early } else { &mut self.found };
        if kept.len() < self.most {
            kept.push(violation(
                self.invariant,
                at,
                who.iter().map(|&pid| ledger[pid].id.address).collect(),
                message(),
            ));
        } else if at < Time::ZERO {
            self.omitted_early += 1;
        } else {
            *self.omitted.entry(at).or_default() += 1;
        }
    }

    pub(super) fn add_at_any_time(&mut self, at: Time, nodes: Vec<Node>, message: String) {
        if self.is_full() {
            *self.omitted.entry(at).or_default() += 1;
        } else {
            self.found.push(violation(self.invariant, at, nodes, message));
        }
    }

    /// What broke before time zero, each with a message that names its invariant.
    pub(super) fn take_early(&mut self) -> impl Iterator<Item = Violation> {
        self.early
            .drain(..)
            .map(|it| Violation { message: format!("{} That breaks {}.", it.message, it.invariant), ..it })
    }

    pub(super) fn omitted_early(&self) -> u64 {
        self.omitted_early
    }

    /// Counts violations from before time zero that another invariant did not keep.
    pub(super) fn omit_early(&mut self, count: u64) {
        *self.omitted.entry(Time::MIN).or_default() += count;
    }

    fn is_full(&self) -> bool {
        self.found.len() >= self.most
    }

    /// If a premise failed part of the way through, what came after is not judged.
    pub(super) fn judged_until(&mut self, failed: Option<&(Time, String)>) -> Result<(), String> {
        let Some((from, reason)) = failed else { return Ok(()) };
        self.found.retain(|violation| violation.at < *from);
        self.omitted.retain(|at, _| at < from);
        Err(reason.clone())
    }

    /// What happened while a premise failed is not judged.
    pub(super) fn judged_outside(&mut self, failed: Option<(Spans, String)>) -> Result<(), String> {
        let Some((times, reason)) = failed else { return Ok(()) };
        self.found.retain(|violation| !times.contains(violation.at));
        self.omitted.retain(|&at, _| !times.contains(at));
        // The excused ones may have taken up all the room.
        if let Some((&at, count)) = self.omitted.iter_mut().next().filter(|_| self.found.is_empty()) {
            *count -= 1;
            let message = "It broke again, after the premise that excused its earlier violations had come back.";
            self.found.push(violation(self.invariant, at, Vec::new(), message.to_owned()));
        }
        Err(reason)
    }

    pub(super) fn invariant(&self) -> &'static str {
        self.invariant
    }

    pub(super) fn omitted(&self) -> u64 {
        if self.found.is_empty() { 0 } else { self.omitted.values().sum() }
    }

    pub(super) fn verdict(&self, judged: Result<(), String>) -> Verdict {
        match judged {
            _ if !self.found.is_empty() => Verdict::Violated,
            Ok(()) => Verdict::Held,
            Err(reason) => Verdict::NotJudged(reason),
        }
    }

    pub(super) fn into_violations(self) -> Vec<Violation> {
        self.found
    }
}

fn violation(invariant: &'static str, at: Time, mut nodes: Vec<Node>, message: String) -> Violation {
    nodes.sort_unstable();
    nodes.dedup();
    Violation { invariant, at, nodes, message }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    #[test]
    fn violations_beyond_those_kept_are_counted() {
        for (resurrections, omitted) in [(16, None), (19, Some(&3))] {
            let history = (2..2 + resurrections).fold(History::formed(20), |h, n| h.sees(1, n, Removed).sees(1, n, Up));
            let findings = history.findings();
            assert_eq!(findings.violations.iter().filter(|it| it.invariant == "no-resurrection").count(), 16);
            assert_eq!(findings.omitted.get("no-resurrection"), omitted);
        }
    }
}
