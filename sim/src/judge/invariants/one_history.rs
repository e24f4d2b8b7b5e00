use std::collections::BTreeMap;

use super::{Breaches, Check, Closing, LedgerChange, Rule, Seen};
use crate::judge::ledger::{Cluster, Pid};

pub(super) const RULE: Rule = Rule {
    name: "one-history",
    about: "A view's number means the same to every member.",
    details: "Broken when two processes of a cluster report views with the same number and different digests. It is \
        judged where the protocol numbers its views.",
    begin: |_| Ok(Box::new(OneHistory::default())),
};

/// The digest of each view, and who first reported it.
#[derive(Default)]
struct OneHistory(BTreeMap<(Cluster, u64), (u64, Pid)>);

impl Check for OneHistory {
    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, breaches: &mut Breaches) {
        let &LedgerChange::View { by, number, digest } = change else { return };
        let Some(cluster) = ledger[by].member_of() else { return };
        let &mut (first, witness) = self.0.entry((cluster, number)).or_insert((digest, by));
        if first != digest {
            breaches.add(at, ledger, &[witness, by], || {
                format!(
                    "{} and {} have different views with the number {number}.",
                    ledger.name(witness),
                    ledger.name(by)
                )
            });
        }
    }

    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        if self.0.is_empty() {
            return Err("no view was numbered".to_owned());
        }
        breaches.judged_until(closing.premises.reckless_recover.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::History;

    #[test]
    fn two_views_with_one_number_break_it_within_a_cluster() {
        let seventh = || History::formed(2).view(1, 7, 0xa);
        seventh().view(2, 7, 0xb).breaks("one-history", "n1 and n2 have different views with the number 7");
        seventh().view(2, 7, 0xa).view(2, 8, 0xb).found_again(3).view(3, 7, 0xc).holds("one-history");
        History::formed(2).not_judged("one-history", "numbered");
    }
}
