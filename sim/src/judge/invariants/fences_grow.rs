use std::collections::BTreeMap;

use quorate_core::{Fence, Item};

use super::{Breaches, Check, LedgerChange, Rule, Seen};
use crate::Time;
use crate::judge::ledger::{Deployment, Fired, Ledger, Pid};
use crate::scenario::Action;

pub(super) const RULE: Rule = Rule {
    name: "fences-grow",
    about: "Each new owner of an item gets a greater fence.",
    details: "Broken when an item is acquired with no fence, with one lower than an earlier one, or with one that \
        another incarnation used. The same owner may acquire again with the same fence. Fences must also grow from \
        one cluster to the next, unless that was founded on purpose with `found: true`. A generation that was \
        raised ahead of the clock is owed after a founding or a `recover` only if the clock has caught up by then, or a \
        member that ran work in it has come along.",
    begin: |terms| terms.need_fences().map(|()| Box::new(FencesGrow::default()) as _),
};

#[derive(Default)]
struct FencesGrow {
    highest: BTreeMap<(Deployment, Item), (Fence, Pid)>,
    /// The latest generation in which each process ran work.
    generations: BTreeMap<Pid, u64>,
}

impl FencesGrow {
    /// Whether nothing could have told `by` of the generation in which `owner` worked: no clock, and no member.
    fn is_forgotten(&self, ledger: &Ledger, (earlier, owner): (Fence, Pid), (fence, by): (Fence, Pid)) -> bool {
        let is_here = |step: &&Fired| step.target.is_some_and(|it| ledger.deployment(it) == ledger.deployment(by));
        let steps = || ledger.history.steps.iter().filter(|step| !step.refused).filter(is_here);
        let was_ahead = |at: Time| {
            let is_ahead = |step: &Fired| matches!(step.action, Action::RaiseGeneration { by, .. } if !by.is_zero() && at <= step.at + by);
            steps().any(is_ahead)
        };
        let is_successor = ledger[owner].home() != ledger[by].home();
        let clock_was_behind = if is_successor {
            let members = ledger.all().filter(|&pid| ledger[pid].home() == ledger[by].home());
            members.filter_map(|pid| ledger[pid].started).min().is_some_and(was_ahead)
        } else {
            let mut recovers = steps().filter(|step| matches!(step.action, Action::Recover { .. }));
            fence.generation < earlier.generation && recovers.any(|step| was_ahead(step.at))
        };
        let has_come_along = |pid: Pid| {
            let now = if is_successor { ledger.moved_over_as(pid) } else { Some(pid) };
            now.is_some_and(|it| ledger[by].sees(it).is_listed())
        };
        clock_was_behind
            && !self.generations.iter().any(|(&pid, &known)| known >= earlier.generation && has_come_along(pid))
    }
}

impl Check for FencesGrow {
    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, breaches: &mut Breaches) {
        let &LedgerChange::Acquire { by, item, fence } = change else { return };
        let Some(fence) = fence else {
            return breaches.add(at, ledger, &[by], || {
                format!("{} started {} with no fence.", ledger.name(by), ledger.terms.item_name(item))
            });
        };
        let key = (ledger.deployment(by), item);
        let (earlier, owner) = *self.highest.entry(key).or_insert((fence, by));
        if fence > earlier || (owner != by && self.is_forgotten(ledger, (earlier, owner), (fence, by))) {
            self.highest.insert(key, (fence, by));
        } else if fence < earlier || owner != by {
            breaches.add(at, ledger, &[owner, by], || {
                let (by, item, owner) = (ledger.name(by), ledger.terms.item_name(item), ledger.name(owner));
                format!("{by} started {item} with the fence {fence}, though {owner} had already used {earlier}.")
            });
        }
        self.generations.insert(by, fence.generation);
    }
}

#[cfg(test)]
mod tests {
    use quorate_core::{Status, StopReason};

    use crate::Ending;
    use crate::WorkAction::{Acquire, Revoke};
    use crate::judge::test_history::History;

    fn revoked() -> History {
        History::formed(2).acquire(1, 4).work(1, Revoke).acquire(1, 5).work(1, Revoke)
    }

    #[test]
    fn a_lower_or_shared_fence_breaks_it() {
        revoked().acquire(1, 4).breaks("fences-grow", "fence 1.4, though n1 had already used 1.5");
        revoked().found_again(3).acquire(3, 1).breaks("fences-grow", "n3 started");
        revoked().acquire(2, 5).breaks("fences-grow", "n2 started");
        revoked().crash(1).start(1).acquire(1, 5).breaks("fences-grow", "n1 (process 2)");
    }

    /// Without a disk, only a member can carry a generation that is ahead of the clock to the next cluster.
    #[test]
    fn a_generation_ahead_of_the_clock_is_owed_if_a_member_has_come_along() {
        let moved_over = |by: &str| {
            let raised = History::formed(2).step(&format!(r#""do": "raise-generation", "node": "n1", "by": "{by}""#));
            let stranded = raised.acquire_in(2, 9, 1).work(2, Revoke).at(1.0).crash(1).found_again(3).at(2.0);
            stranded.end(2, Ending::Stopped(StopReason::Superseded { generation: 9 })).start_unasked(2)
        };
        moved_over("1h").acquire(3, 2).holds("fences-grow");
        moved_over("1h").sees(3, 2, Status::Joining).acquire(3, 2).breaks("fences-grow", "had already used 9.1");
        moved_over("0s").acquire(3, 2).breaks("fences-grow", "had already used 9.1");
        moved_over("900ms").acquire(3, 2).breaks("fences-grow", "had already used 9.1");
        let raised = revoked().step(r#""do": "raise-generation", "node": "n1", "by": "1h""#);
        let raised = raised.step(r#""do": "recover", "node": "n2""#);
        raised.crash(1).sees(2, 1, Status::Removed).acquire(2, 4).breaks("fences-grow", "n2 started");
    }

    #[test]
    fn leaving_the_fence_out_is_no_way_round_it() {
        History::formed(2).work(1, Acquire).breaks("fences-grow", "n1 started singleton-0 with no fence");
    }

    #[test]
    fn a_greater_fence_the_same_owner_or_another_cluster_keeps_it() {
        revoked().acquire(1, 5).work(1, Revoke).acquire(2, 6).found(3).acquire(3, 1).holds("fences-grow");
    }
}
