use quorate_core::Status;

use super::per_leave::Flaws;
use super::{Breaches, Check, Closing, LedgerChange, Rule, Seen};
use crate::WorkAction;

pub(super) const RULE: Rule = Rule {
    name: "handoff-first",
    about: "A leaver hands its work over before it goes.",
    details: "Broken when an item that a leaver held ends in any way but `released`, or is still held when anyone reports \
        the leaver removed. It is judged for the same leaves as clean-leave, if `handoff` is below two fifths of what \
        `leave-deadline` leaves after `down-after`.",
    begin: |terms| terms.need_leave().and(terms.need_work()).map(|()| Box::new(HandoffFirst::default()) as _),
};

#[derive(Default)]
struct HandoffFirst(Flaws);

impl Check for HandoffFirst {
    fn watches_members(&self) -> bool {
        true
    }

    fn observe(&mut self, seen: &Seen<'_>, _: &mut Breaches) {
        let ledger = seen.ledger;
        let name = |item| ledger.terms.item_name(item);
        match seen.change {
            LedgerChange::LetGo { by, item, action: WorkAction::Revoke, .. } => {
                self.0.note(seen, by, by, || format!("and dropped {} without handing it over", name(item)));
            }
            LedgerChange::Stop { by, ref held, .. } if !held.is_empty() => {
                self.0.note(seen, by, by, || format!("and stopped while it still held {}", name(held[0])));
            }
            LedgerChange::Member { by, member, status: Status::Removed, .. } => {
                if let Some(&item) = ledger[member].held.keys().next() {
                    self.0.note(seen, member, by, || {
                        format!("and {} removed it while it still held {}", ledger.name(by), name(item))
                    });
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        self.0.judge(closing, breaches)
    }
}

#[cfg(test)]
mod tests {
    use crate::WorkAction::*;
    use crate::judge::test_history::{History, Status::*};

    fn leaving_owner() -> History {
        History::formed(3).acquire(3, 1).at(1.0).leave(3).work(3, Release)
    }

    #[test]
    fn work_that_is_not_released_breaks_it() {
        leaving_owner().work(3, Revoke).breaks("handoff-first", "dropped singleton-0");
        leaving_owner().stop(3).breaks("handoff-first", "stopped while it still held");
        leaving_owner().sees(1, 3, Removed).work(3, Released).breaks("handoff-first", "n1 removed it");
    }

    #[test]
    fn releasing_first_keeps_it() {
        leaving_owner().work(3, Released).left(3).holds("handoff-first");
        History::formed(3).acquire(2, 1).leave(3).work(2, Revoke).left(3).holds("handoff-first");
    }
}
