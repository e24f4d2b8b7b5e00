use quorate_core::Item;

use super::{Breaches, Check, Closing, LedgerChange, Rule, Seen};
use crate::Time;
use crate::judge::ledger::Pid;

pub(super) const RULE: Rule = Rule {
    name: "single-owner",
    about: "No work item runs in two places at once.",
    details: "Broken when two nodes hold one item at the same instant, even in different clusters, unless one was founded on \
        purpose with `found: true`. A node holds an item from `acquire` \
        until it is released or revoked, or the process ends. An overlap within one holder's pause is excused if that \
        holder lets go in its first step afterwards, or never steps again. Ownership that rests on leases is not judged \
        while a clock drifts beyond `max-drift`, or for the grace after.",
    begin: |terms| terms.need_work().map(|()| Box::new(SingleOwner::default()) as _),
};

#[derive(Default)]
struct SingleOwner {
    /// Overlaps with a paused holder, which its first step may yet excuse.
    asleep: Vec<Overlap>,
    waking: Option<Pid>,
}

struct Overlap {
    since: Time,
    item: Item,
    sleeper: Pid,
    successor: Pid,
}

impl Check for SingleOwner {
    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, breaches: &mut Breaches) {
        match *change {
            LedgerChange::Acquire { by, item, .. } => {
                for &holder in ledger
                    .holders(item)
                    .iter()
                    .filter(|&&holder| holder != by && ledger.deployment(holder) == ledger.deployment(by))
                {
                    if ledger[holder].paused {
                        self.asleep.push(Overlap { since: at, item, sleeper: holder, successor: by });
                        continue;
                    }
                    breaches.add(at, ledger, &[holder, by], || {
                        format!(
                            "{} started {} while {} was still running it.",
                            ledger.name(by),
                            ledger.terms.item_name(item),
                            ledger.name(holder)
                        )
                    });
                }
            }
            LedgerChange::Resume(pid) => self.waking = Some(pid),
            LedgerChange::EndOfStep => {
                let Some(woken) = self.waking.take() else { return };
                let overlaps = self.asleep.extract_if(.., |overlap| overlap.sleeper == woken);
                for Overlap { since, item, successor, .. } in
                    overlaps.filter(|overlap| ledger[woken].held.contains_key(&overlap.item))
                {
                    breaches.add(at, ledger, &[woken, successor], || {
                        let (woken, item, successor) = (ledger.name(woken), ledger.terms.item_name(item), ledger.name(successor));
                        format!("{woken} woke from its pause and went on running {item}, which {successor} had started at {since}.")
                    });
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        let on_true_clocks = breaches.judged_outside(closing.premises.leases_void());
        breaches.judged_until(closing.premises.reckless_recover.as_ref()).and(on_true_clocks)
    }
}

#[cfg(test)]
mod tests {
    use crate::WorkAction::*;
    use crate::judge::test_history::History;

    fn owned() -> History {
        History::formed(3).acquire(1, 1).at(1.0)
    }

    fn moved_during_a_pause() -> History {
        owned().step(r#""do": "pause", "node": "n1", "for": "20s""#).at(15.0).acquire(2, 2).at(21.0)
    }

    #[test]
    fn an_overlap_breaks_it_even_during_a_release() {
        owned().acquire(2, 2).breaks("single-owner", "n2 started singleton-0 while n1");
        owned().found_again(4).acquire(4, 2).breaks("single-owner", "n4 started");
        owned().work(1, Release).acquire(2, 2).breaks("single-owner", "n2 started");
    }

    #[test]
    fn following_a_release_a_revocation_or_a_crash_keeps_it() {
        owned()
            .work(1, Released)
            .acquire(2, 2)
            .work(2, Revoke)
            .acquire(3, 3)
            .crash(3)
            .acquire(1, 4)
            .holds("single-owner");
        owned().found(4).acquire(4, 1).holds("single-owner");
    }

    #[test]
    fn a_sleeper_must_let_go_in_its_very_first_step() {
        moved_during_a_pause().in_one_step(|h| h.resume(1).work(1, Revoke)).holds("single-owner");
        moved_during_a_pause().crash(1).holds("single-owner");
        moved_during_a_pause().resume(1).work(1, Revoke).breaks("single-owner", "n1 woke from its pause");
    }

    #[test]
    fn excused_overlaps_hide_no_later_one_however_many_they_are() {
        let drift = |rate| format!(r#""do": "drift", "node": "n1", "rate": {rate}"#);
        let excused = (2..22).fold(owned().step(&drift(1.5)), |it, epoch| it.acquire(2, epoch).work(2, Revoke));
        excused.at(2.0).step(&drift(1.0)).at(47.0).acquire(2, 22).breaks("single-owner", "broke again");
    }

    #[test]
    fn drift_voids_it_only_beyond_the_bound_and_until_the_grace_after() {
        let drift = |rate| format!(r#""do": "drift", "node": "n1", "rate": {rate}"#);
        owned().step(&drift(0.9)).acquire(2, 2).breaks("single-owner", "n2");
        owned().step(&drift(0.89)).acquire(2, 2).not_judged("single-owner", "max-drift");
        owned().step(&drift(1.5)).at(2.0).step(&drift(1.0)).at(47.0).acquire(2, 2).breaks("single-owner", "n2");
        owned().acquire(2, 2).at(2.0).step(&drift(1.5)).breaks("single-owner", "n2");
    }
}
