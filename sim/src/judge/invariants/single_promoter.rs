use super::{Breaches, Check, LedgerChange, Rule, Seen, when};

pub(super) const RULE: Rule = Rule {
    name: "single-promoter",
    about: "No dual leaders promoting.",
    details: "Broken when A promotes a member, later B promotes one without A's promotion in its view, and both regarded \
        themselves as leader at both moments. A promotion is in B's view when B has that member up or beyond, or any node \
        has reported it removed. Where decisions are numbered, only the first announcement of each counts.",
    begin: |terms| terms.need_leader().map(|()| Box::new(SinglePromoter) as _),
};

struct SinglePromoter;

impl Check for SinglePromoter {
    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, breaches: &mut Breaches) {
        let &LedgerChange::Promote { by, member, ref missed } = change else { return };
        let rival = missed
            .iter()
            .rev()
            .find(|earlier| earlier.by != by && earlier.leaders.contains(&by) && ledger.leads_itself(earlier.by));
        if let Some(earlier) = rival {
            breaches.add(at, ledger, &[earlier.by, by], || {
                let [a, b, first, second] = [earlier.by, by, earlier.member, member].map(|pid| ledger.name(pid));
                format!(
                    "{a} and {b} both lead: {a} promoted {first} {}, and {b} promoted {second} without knowing that.",
                    when(earlier.at)
                )
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    fn two_leaders() -> History {
        History::formed(3).at(1.0).leader(2, 2).start(4).start(5).at(2.0).promote(1, 4, None).sees(1, 4, Up).at(3.0)
    }

    #[test]
    fn two_leaders_promoting_blind_break_it() {
        two_leaders().promote(2, 5, None).breaks("single-promoter", "n1 promoted n4 at 2.000s, and n2 promoted n5");
        two_leaders().sees(2, 4, Joining).promote(2, 4, None).breaks("single-promoter", "n2 promoted n4");
    }

    #[test]
    fn knowing_of_the_first_promotion_or_of_its_removal_keeps_it() {
        two_leaders().sees(2, 4, Up).promote(2, 5, None).holds("single-promoter");
        two_leaders().sees(2, 4, Leaving).promote(2, 5, None).holds("single-promoter");
        two_leaders().sees(3, 4, Removed).promote(2, 5, None).holds("single-promoter");
    }

    #[test]
    fn leading_one_after_the_other_keeps_it() {
        two_leaders().leader(1, 2).promote(2, 5, None).holds("single-promoter");
        two_leaders().crash(1).promote(2, 5, None).holds("single-promoter");
        let later = History::formed(3).start(4).start(5).promote(1, 4, None).at(1.0).leader(2, 2);
        later.promote(2, 5, None).holds("single-promoter");
    }

    #[test]
    fn leaders_of_two_clusters_keep_it() {
        History::formed(2).found(3).start(4).start(5).promote(1, 4, None).promote(3, 5, None).holds("single-promoter");
    }
}
