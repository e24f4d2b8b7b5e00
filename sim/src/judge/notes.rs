//! What breaks no invariant, but must not pass in silence.

use quorate_core::Item;

use super::ledger::Ledger;

/// A sentence, if the work checks passed only because nobody could be given any work.
pub(super) fn role_that_nobody_has(ledger: &Ledger) -> Option<String> {
    let role = ledger.terms.need_work().ok().and(ledger.terms.work.role(Item(0)))?;
    let is_unplaceable = !ledger.all().any(|pid| ledger.may_work(pid));
    is_unplaceable
        .then(|| format!("No node had the role `{role}` that the work needs, so no verdict says anything of work."))
}
