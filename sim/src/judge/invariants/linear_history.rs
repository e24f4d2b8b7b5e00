use super::{Breaches, Check, LedgerChange, Rule, Seen, when};

pub(super) const RULE: Rule = Rule {
    name: "linear-history",
    about: "Every promotion builds on all earlier ones.",
    details: "Broken when any node promotes while an earlier promotion by anyone in its cluster, alive or not, is missing \
        from its view. It is stronger than single-promoter. A `recover` writes off the promotions that no survivor knew of.",
    begin: |terms| terms.need_leader().map(|()| Box::new(LinearHistory) as _),
};

struct LinearHistory;

impl Check for LinearHistory {
    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, breaches: &mut Breaches) {
        let &LedgerChange::Promote { by, member, ref missed } = change else { return };
        if let Some(earlier) = missed.last() {
            breaches.add(at, ledger, &[earlier.by, by], || {
                let [a, b, first, second] = [earlier.by, by, earlier.member, member].map(|pid| ledger.name(pid));
                format!("{b} promoted {second} without knowing that {a} had promoted {first} {}.", when(earlier.at))
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    fn dead_promoter() -> History {
        History::formed(3).start(4).start(5).at(1.0).promote(1, 4, Some(7)).crash(1).at(2.0).leader(2, 2)
    }

    #[test]
    fn missing_a_dead_leaders_promotion_breaks_it() {
        dead_promoter().promote(2, 5, Some(8)).breaks("linear-history", "without knowing that n1 had promoted n4");
        dead_promoter().promote(2, 5, Some(7)).breaks("linear-history", "n2 promoted n5");
    }

    #[test]
    fn finishing_the_same_decision_keeps_it() {
        dead_promoter().promote(2, 4, Some(7)).sees(2, 4, Up).promote(2, 5, Some(8)).holds("linear-history");
    }

    #[test]
    fn a_batch_is_one_act() {
        History::formed(1)
            .start(2)
            .start(3)
            .in_one_step(|h| h.promote(1, 2, None).promote(1, 3, None))
            .holds("linear-history");
        History::formed(1).start(2).start(3).promote(1, 2, None).promote(1, 3, None).breaks("linear-history", "n3");
    }

    #[test]
    fn recover_writes_off_only_what_no_survivor_knew() {
        let recover = r#""do": "recover", "node": "n2""#;
        dead_promoter().step(recover).promote(2, 5, Some(8)).holds("linear-history");
        dead_promoter().sees(3, 4, Up).step(recover).promote(2, 5, Some(8)).breaks("linear-history", "n4");
    }
}
