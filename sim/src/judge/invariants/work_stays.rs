use quorate_core::Item;

use super::setbacks::Setbacks;
use super::{Breaches, Check, Closing, LedgerChange, Rule, Seen};
use crate::WorkAction;
use crate::judge::ledger::Pid;

pub(super) const RULE: Rule = Rule {
    name: "work-stays",
    about: "Healthy members' work is not taken from them again and again.",
    details: "Broken when an item is revoked on a sound member with no fault anywhere, or for the third time in four \
        graces. A revocation counts if the sound are a majority and, for the grace before it, no fault touched that \
        member and no process left, arrived to stay, recovered or stopped being sound. A release, even one that is \
        revoked at its deadline, counts only as the third of that item by that member in four graces with no fault anywhere.",
    begin: |terms| {
        terms.need_work().map(|()| Box::new(WorkStays { revoked: Setbacks::new(), moved: Setbacks::new() }) as _)
    },
};

struct WorkStays {
    revoked: Setbacks<Item>,
    /// Rebalancing may pass an item on from member to member, but has no reason to bring it back.
    moved: Setbacks<(Item, Pid)>,
}

impl Check for WorkStays {
    fn observe(&mut self, seen: &Seen<'_>, _: &mut Breaches) {
        let LedgerChange::LetGo { by, item, action, was_overdue } = seen.change else { return };
        match action {
            WorkAction::Revoke if !was_overdue => self.revoked.note(seen.at, by, item),
            WorkAction::Revoke | WorkAction::Released => self.moved.note(seen.at, by, (item, by)),
            _ => {}
        }
    }

    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        let Closing { ledger, premises, .. } = *closing;
        premises.ever_sound()?;
        // A lease that cannot outlast a failure's detection is set to lapse at every fault on another node.
        let capabilities = &ledger.terms.capabilities;
        let is_brittle = capabilities.lease_slack.is_some_and(|slack| slack < capabilities.timing.unreachable_after);
        let revocations = self.revoked.unexcused(closing).into_iter();
        for (at, owner, item, why) in revocations.filter(|&(at, ..)| !is_brittle || premises.was_faultless(at)) {
            breaches.add(at, ledger, &[owner], || {
                format!(
                    "{} was revoked on a healthy member, {}, {why}.",
                    ledger.terms.item_name(item),
                    ledger.name(owner)
                )
            });
        }
        for (at, owner, (item, _), why) in self.moved.restless(closing) {
            breaches.add(at, ledger, &[owner], || {
                let (owner, item) = (ledger.name(owner), ledger.terms.item_name(item));
                format!("{item} was moved off a healthy member, {owner}, {why}, with no fault anywhere.")
            });
        }
        premises.ends_with_enough()
    }
}

#[cfg(test)]
mod tests {
    use crate::WorkAction::{self, Release, Released, Revoke};
    use crate::judge::test_history::History;

    fn loses(history: History, action: WorkAction, times: &[f64]) -> History {
        times.iter().fold(history, |history, &at| history.at(at).acquire(2, 1).work(2, action))
    }

    fn lossy(node: u32) -> History {
        History::formed(3).step(&format!(r#""do": "drop", "from": "n{node}", "rate": 0.4"#))
    }

    #[test]
    fn a_lease_that_ends_before_a_failure_is_noticed_may_lapse_at_any_fault() {
        let slack = |history: History, millis| {
            history.offering(|it| it.lease_slack = Some(std::time::Duration::from_millis(millis)))
        };
        loses(slack(lossy(1), 2000), Revoke, &[50.0, 60.0, 70.0]).breaks("work-stays", "third time");
        loses(slack(lossy(1), 1999), Revoke, &[50.0, 60.0, 70.0]).holds("work-stays");
        loses(slack(History::formed(3), 1999), Revoke, &[9.0]).breaks("work-stays", "no fault anywhere");
    }

    #[test]
    fn one_revocation_breaks_it_only_with_no_cause_at_all() {
        loses(History::formed(3), Revoke, &[9.0]).breaks("work-stays", "n2, with no fault anywhere");
        loses(History::formed(3), Released, &[9.0]).holds("work-stays");
        loses(History::formed(3).join(4), Revoke, &[9.0]).holds("work-stays");
    }

    #[test]
    fn an_item_that_keeps_moving_for_no_reason_breaks_it() {
        loses(History::formed(3), Released, &[9.0, 10.0, 11.0]).breaks("work-stays", "moved off a healthy member, n2");
        loses(History::formed(3), Released, &[9.0, 10.0]).holds("work-stays");
        loses(History::formed(3).join(4), Released, &[9.0, 10.0, 50.0]).holds("work-stays");
        loses(lossy(1), Released, &[50.0, 60.0, 70.0]).holds("work-stays");
        (1..=3).fold(History::formed(3), |it, by| it.acquire(by, by.into()).work(by, Released)).holds("work-stays");
    }

    #[test]
    fn a_release_may_be_revoked_at_its_deadline_and_not_before() {
        let revoked = |at: f64| History::formed(3).acquire(2, 1).at(1.0).work(2, Release).at(at).work(2, Revoke);
        revoked(26.0).holds("work-stays");
        revoked(25.0).breaks("work-stays", "with no fault anywhere");
    }

    #[test]
    fn another_nodes_fault_excuses_the_grace_and_two_more() {
        loses(lossy(1), Revoke, &[10.0, 20.0, 50.0, 60.0]).holds("work-stays");
        loses(lossy(1), Revoke, &[50.0, 60.0, 230.0]).breaks("work-stays", "third time since 50.000s");
        loses(lossy(1), Revoke, &[50.0, 60.0, 231.0]).holds("work-stays");
        loses(lossy(2), Revoke, &[50.0, 60.0, 70.0]).holds("work-stays");
    }
}
