use super::{Breaches, Check, LedgerChange, Rule, Seen};

pub(super) const RULE: Rule = Rule {
    name: "legal-transitions",
    about: "A member's status only moves forwards.",
    details: "Broken when a node moves an incarnation backwards along joining, weakly-up, up, leaving, exiting, down, \
        removed. Skipping ahead is legal.",
    begin: |_| Ok(Box::new(LegalTransitions)),
};

struct LegalTransitions;

impl Check for LegalTransitions {
    fn watches_members(&self) -> bool {
        true
    }

    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, breaches: &mut Breaches) {
        if let &LedgerChange::Member { by, member, before: Some(before), status } = change
            && status < before
        {
            breaches.add(at, ledger, &[by, member], || {
                format!("{} moved {} back from {before} to {status}.", ledger.name(by), ledger.name(member))
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    #[test]
    fn moving_backwards_breaks_it() {
        History::formed(2).sees(1, 2, Leaving).sees(1, 2, Up).breaks("legal-transitions", "from leaving to up");
    }

    #[test]
    fn skipping_ahead_or_repeating_keeps_it() {
        History::formed(2).sees(1, 2, Up).sees(1, 2, Exiting).sees(1, 2, Removed).holds("legal-transitions");
    }
}
