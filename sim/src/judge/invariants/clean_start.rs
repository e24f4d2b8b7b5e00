use super::{Breaches, Check, Closing, Rule};

pub(super) const RULE: Rule = Rule {
    name: "clean-start",
    about: "Nothing breaks while the cluster forms.",
    details: "Broken when the initial nodes break another invariant before time zero, with no fault at all. That counts \
        here and not there, so that the other verdicts speak of the scenario's steps alone. Only no-panic keeps its own.",
    begin: |_| Ok(Box::new(CleanStart)),
};

/// The judge hands it what the other checks found before time zero.
struct CleanStart;

impl Check for CleanStart {
    fn finish(&mut self, closing: &Closing<'_>, _: &mut Breaches) -> Result<(), String> {
        let ledger = closing.ledger;
        let formed = ledger.all().any(|pid| ledger[pid].started.is_some_and(|at| at < crate::Time::ZERO));
        formed.then_some(()).ok_or_else(|| "no node starts before time zero".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    #[test]
    fn a_breach_before_time_zero_counts_here_and_not_there() {
        let twice = || History::formed(2).at(-1.0).acquire(1, 1).acquire(2, 2).at(0.0);
        twice().breaks("clean-start", "n2 started singleton-0 while n1 was still running it. That breaks single-owner");
        twice().holds("single-owner");
        History::formed(3).at(-1.0).sees(1, 3, Down).at(0.0).breaks("clean-start", "healthy-stay");
        History::formed(2).acquire(1, 1).acquire(2, 2).holds("clean-start");
    }
}
