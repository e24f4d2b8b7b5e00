//! What breaks no invariant, but must not pass in silence.

use quorate_core::Item;

use super::ledger::{Fired, Ledger};
use crate::scenario::{Action, OwnWork};

/// A sentence, if the work checks passed only because nobody could be given any work.
pub(super) fn role_that_nobody_has(ledger: &Ledger) -> Option<String> {
    let role = ledger.terms.need_work().ok().and(ledger.terms.work.role(Item(0)))?;
    let is_unplaceable = !ledger.all().any(|pid| ledger.may_work(pid));
    is_unplaceable
        .then(|| format!("No node had the role `{role}` that the work needs, so no verdict says anything of work."))
}

/// A sentence, if a deploy in the scenario did not change the work as it says.
pub(super) fn work_that_was_not_changed(ledger: &Ledger) -> Option<String> {
    let changes_work = |step: &Fired| matches!(&step.action, Action::Join(launch) | Action::Restart(launch) if launch.work != OwnWork::default());
    (!ledger.terms.capabilities.mixed_work && ledger.history.steps.iter().any(changes_work)).then(|| {
        "The members of this protocol must all have the same work, so the `work` of each step had no effect.".to_owned()
    })
}
