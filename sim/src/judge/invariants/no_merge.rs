use quorate_core::Status;

use super::{Breaches, Check, Closing, LedgerChange, Rule, Seen};
use crate::judge::ledger::Pid;

pub(super) const RULE: Rule = Rule {
    name: "no-merge",
    about: "Two clusters never mix.",
    details: "Broken when a node lists as up a process of another cluster. Each founding starts a cluster, and a process \
        belongs to the cluster of the first node that lists it and that it lists in turn. A split does not make two.",
    begin: |_| Ok(Box::new(NoMerge)),
};

struct NoMerge;

impl Check for NoMerge {
    fn watches_members(&self) -> bool {
        true
    }

    fn observe(&mut self, seen: &Seen<'_>, breaches: &mut Breaches) {
        match seen.change {
            LedgerChange::Member { by, member, status: Status::Up, .. } => check_pair(seen, by, member, breaches),
            // It may have been listed before it belonged anywhere.
            LedgerChange::Affiliated(pid) if seen.ledger.clusters().count() > 1 => {
                for other in seen.ledger.all() {
                    check_pair(seen, other, pid, breaches);
                    check_pair(seen, pid, other, breaches);
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, _: &Closing<'_>, _: &mut Breaches) -> Result<(), String> {
        Ok(())
    }
}

#[inline]
fn check_pair(&Seen { at, ledger, .. }: &Seen<'_>, by: Pid, member: Pid, breaches: &mut Breaches) {
    let apart = ledger[by].member_of().zip(ledger[member].member_of()).is_some_and(|(ours, theirs)| ours != theirs);
    if apart && ledger[by].sees(member).status() == Some(Status::Up) {
        breaches.add(at, ledger, &[by, member], || {
            format!("{} lists {} as up, though it belongs to another cluster.", ledger.name(by), ledger.name(member))
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    #[test]
    fn listing_another_clusters_member_as_up_breaks_it() {
        History::formed(2).found(3).sees(1, 3, Up).breaks("no-merge", "n1 lists n3 as up");
    }

    #[test]
    fn it_breaks_when_the_member_settles_elsewhere_afterwards() {
        History::formed(2)
            .found(3)
            .start(4)
            .sees(1, 4, Up)
            .sees(3, 4, Joining)
            .sees(4, 3, Up)
            .breaks("no-merge", "n1 lists n4");
    }

    #[test]
    fn a_joiner_that_both_consider_keeps_it() {
        History::formed(2).found(3).start(4).sees(1, 4, Joining).sees(3, 4, Up).sees(4, 3, Up).holds("no-merge");
    }

    /// The joiner cannot tell these runs apart, so the checkers must not either.
    #[test]
    fn a_welcome_counts_whether_its_sender_dies_before_or_after_it_arrives() {
        let welcomed = || History::formed(3).found(4).start(5).sees(1, 5, Joining);
        welcomed().sees(5, 1, Up).crash(1).sees(5, 4, Up).breaks("no-merge", "n5 lists n4");
        welcomed().crash(1).sees(5, 1, Up).sees(5, 4, Up).breaks("no-merge", "n5 lists n4");
    }
}
