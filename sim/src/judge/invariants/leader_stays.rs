use super::setbacks::Setbacks;
use super::{Breaches, Check, Closing, LedgerChange, Rule, Seen};

pub(super) const RULE: Rule = Rule {
    name: "leader-stays",
    about: "A healthy leader is not deposed.",
    details: "Broken when a sound member stops regarding itself as leader with no fault anywhere, or when that happens \
        for the third time in four graces. It has the premises of work-stays.",
    begin: |terms| terms.need_leader().map(|()| Box::new(LeaderStays(Setbacks::new())) as _),
};

struct LeaderStays(Setbacks<()>);

impl Check for LeaderStays {
    fn observe(&mut self, seen: &Seen<'_>, _: &mut Breaches) {
        if let LedgerChange::Deposed(leader) = seen.change {
            self.0.note(seen.at, leader, ());
        }
    }

    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        let Closing { ledger, premises, .. } = *closing;
        premises.ever_sound()?;
        for (at, leader, (), why) in self.0.unexcused(closing) {
            breaches.add(at, ledger, &[leader], || {
                format!("A healthy leader, {}, was deposed {why}.", ledger.name(leader))
            });
        }
        premises.ends_with_enough()
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::History;

    #[test]
    fn deposing_a_healthy_leader_breaks_it() {
        History::formed(3).at(9.0).leader(1, 2).breaks("leader-stays", "n1, was deposed with no fault anywhere");
        let deaf = History::formed(3).step(r#""do": "drop", "to": "n3""#);
        let usurped = |history: History, at: f64| history.at(at).leader(1, 3).leader(1, 1);
        [50.0, 60.0, 70.0].into_iter().fold(deaf, usurped).breaks("leader-stays", "third time");
    }

    #[test]
    fn a_needless_recover_is_no_excuse() {
        let recovered = History::formed(3).step(r#""do": "recover", "node": "n2""#).at(2.0).leader(1, 2);
        recovered.breaks("leader-stays", "no fault anywhere");
    }

    #[test]
    fn a_leader_that_stutters_or_leaves_may_give_way() {
        let blip = r#""do": "pause", "node": "n1", "for": "100ms""#;
        let stutters = |history: History, at: f64| history.at(at).step(blip).leader(1, 2).leader(1, 1);
        [50.0, 60.0, 70.0].into_iter().fold(History::formed(3), stutters).holds("leader-stays");
        History::formed(3).leave(1).leader(1, 2).holds("leader-stays");
    }
}
