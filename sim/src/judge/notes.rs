//! What breaks no invariant, but must not pass in silence.

use quorate_core::Item;

use super::ledger::{Ledger, Pid};
use crate::Time;

/// A sentence, if `by` has just acquired an item that runs in another cluster, where `single-owner` does not look.
pub(super) fn rival_clusters(ledger: &Ledger, at: Time, by: Pid, item: Item) -> Option<String> {
    let &rival = ledger.holders(item).iter().find(|&&holder| ledger[holder].home() != ledger[by].home())?;
    let (by, item, rival) = (ledger.name(by), ledger.terms.item_name(item), ledger.name(rival));
    Some(format!(
        "Two separately founded clusters ran the same work: at {at}, {by} started {item} while {rival} held it in \
         the other. `single-owner` does not count this, since it judges each cluster on its own."
    ))
}

/// A sentence, if the work checks passed only because nobody could be given any work.
pub(super) fn role_that_nobody_has(ledger: &Ledger) -> Option<String> {
    let role = ledger.terms.need_work().ok().and(ledger.terms.work.role(Item(0)))?;
    let is_unplaceable = !ledger.all().any(|pid| ledger.may_work(pid));
    is_unplaceable
        .then(|| format!("No node had the role `{role}` that the work needs, so no verdict says anything of work."))
}
