use super::{Breaches, Check, Closing, LedgerChange, Rule, Seen};
use crate::Ending;

pub(super) const RULE: Rule = Rule {
    name: "no-panic",
    about: "The protocol neither panics nor spins.",
    details: "Broken when the protocol panics, or asks for 10,000 ticks without letting time advance. That process ends, \
        and the run goes on. It is judged while the cluster forms, too.",
    begin: |_| Ok(Box::new(NoPanic)),
};

struct NoPanic;

impl Check for NoPanic {
    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, breaches: &mut Breaches) {
        if let &LedgerChange::Stop { by, ending: Ending::Panicked(message), .. } = change {
            breaches.add_at_any_time(at, vec![ledger[by].id.address], format!("{} {message}", ledger.name(by)));
        }
    }

    fn finish(&mut self, _: &Closing<'_>, _: &mut Breaches) -> Result<(), String> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::Ending;
    use crate::judge::test_history::History;

    #[test]
    fn a_panic_breaks_it_even_before_time_zero() {
        History::formed(2)
            .at(-1.0)
            .end(2, Ending::Panicked("panicked: oh".into()))
            .breaks("no-panic", "n2 panicked: oh");
    }

    #[test]
    fn other_endings_keep_it() {
        History::formed(2).crash(1).stop(2).holds("no-panic");
    }
}
