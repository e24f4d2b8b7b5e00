use super::ledger::{Ledger, Pid};
use crate::{Node, Time, Verdict, Violation};

/// The first violations of one invariant.
pub(super) struct Breaches {
    invariant: &'static str,
    found: Vec<Violation>,
    /// How many more there were than are kept.
    omitted: u64,
}

impl Breaches {
    pub(super) fn new(invariant: &'static str) -> Self {
        Self { invariant, found: Vec::new(), omitted: 0 }
    }

    /// Keeps a violation from time zero on. The sentence is only written if it is kept.
    pub(super) fn add(&mut self, at: Time, ledger: &Ledger, who: &[Pid], message: impl FnOnce() -> String) {
        if at < Time::ZERO {
            return;
        }
        if self.is_full() {
            self.omitted += 1;
        } else {
            self.add_at_any_time(at, who.iter().map(|&pid| ledger[pid].id.address).collect(), message());
        }
    }

    pub(super) fn add_at_any_time(&mut self, at: Time, mut nodes: Vec<Node>, message: String) {
        if !self.is_full() {
            nodes.sort_unstable();
            nodes.dedup();
            self.found.push(Violation { invariant: self.invariant, at, nodes, message });
        }
    }

    fn is_full(&self) -> bool {
        self.found.len() >= Violation::KEPT
    }

    /// If a premise failed part of the way through, what came after is not judged.
    pub(super) fn judged_until(&mut self, failed: Option<&(Time, String)>) -> Result<(), String> {
        let Some((from, reason)) = failed else { return Ok(()) };
        self.found.retain(|violation| violation.at < *from);
        Err(reason.clone())
    }

    pub(super) fn invariant(&self) -> &'static str {
        self.invariant
    }

    pub(super) fn omitted(&self) -> u64 {
        if self.is_full() { self.omitted } else { 0 }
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
