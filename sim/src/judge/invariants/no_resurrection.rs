use quorate_core::Status;

use super::{Breaches, Check, LedgerChange, Rule, Seen};

pub(super) const RULE: Rule = Rule {
    name: "no-resurrection",
    about: "A removed process stays removed.",
    details: "Broken when a node reports an incarnation removed and later lists it again. A new process at the same address \
        is another incarnation.",
    begin: |_| Ok(Box::new(NoResurrection)),
};

struct NoResurrection;

impl Check for NoResurrection {
    fn watches_members(&self) -> bool {
        true
    }

    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, breaches: &mut Breaches) {
        if let &LedgerChange::Member { by, member, before: Some(Status::Removed), status } = change
            && status != Status::Removed
        {
            breaches.add(at, ledger, &[by, member], || {
                let dead = if ledger[member].is_running() { "" } else { ", though it no longer runs" };
                format!(
                    "{} had removed {}, and lists it again as {status}{dead}.",
                    ledger.name(by),
                    ledger.name(member)
                )
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    #[test]
    fn listing_a_removed_process_breaks_it() {
        History::formed(3).crash(3).sees(1, 3, Removed).sees(1, 3, Up).breaks("no-resurrection", "n1 had removed n3");
    }

    #[test]
    fn a_successor_or_another_nodes_late_news_keeps_it() {
        History::formed(3).crash(3).sees(1, 3, Removed).start(3).sees(1, 3, Up).holds("no-resurrection");
        History::formed(3).sees(1, 3, Removed).sees(1, 3, Removed).sees(2, 3, Leaving).holds("no-resurrection");
    }

    #[test]
    fn what_comes_before_time_zero_counts_elsewhere() {
        History::formed(3).at(-1.0).sees(1, 3, Removed).sees(1, 3, Up).holds("no-resurrection");
    }
}
