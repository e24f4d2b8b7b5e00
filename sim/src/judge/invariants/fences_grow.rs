use std::collections::BTreeMap;

use quorate_core::{Fence, Item};

use super::{Breaches, Check, LedgerChange, Rule, Seen};
use crate::judge::ledger::{Deployment, Pid};

pub(super) const RULE: Rule = Rule {
    name: "fences-grow",
    about: "Each new owner of an item gets a greater fence.",
    details: "Broken when an item is acquired with no fence, with one lower than an earlier one, or with one that \
        another incarnation used. The same owner may acquire again with the same fence. Fences must also grow from \
        one cluster to the next, unless that was founded on purpose with `found: true`.",
    begin: |terms| terms.need_fences().map(|()| Box::new(FencesGrow::default()) as _),
};

#[derive(Default)]
struct FencesGrow {
    highest: BTreeMap<(Deployment, Item), (Fence, Pid)>,
}

impl Check for FencesGrow {
    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, breaches: &mut Breaches) {
        let &LedgerChange::Acquire { by, item, fence } = change else { return };
        let Some(fence) = fence else {
            return breaches.add(at, ledger, &[by], || {
                format!("{} started {} with no fence.", ledger.name(by), ledger.terms.item_name(item))
            });
        };
        let highest = self.highest.entry((ledger.deployment(by), item)).or_insert((fence, by));
        let (earlier, owner) = *highest;
        if fence > earlier {
            *highest = (fence, by);
        } else if fence < earlier || owner != by {
            breaches.add(at, ledger, &[owner, by], || {
                let (by, item, owner) = (ledger.name(by), ledger.terms.item_name(item), ledger.name(owner));
                format!("{by} started {item} with the fence {fence}, though {owner} had already used {earlier}.")
            });
        }
    }
}

#[cfg(test)]
mod tests {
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

    #[test]
    fn leaving_the_fence_out_is_no_way_round_it() {
        History::formed(2).work(1, Acquire).breaks("fences-grow", "n1 started singleton-0 with no fence");
    }

    #[test]
    fn a_greater_fence_the_same_owner_or_another_cluster_keeps_it() {
        revoked().acquire(1, 5).work(1, Revoke).acquire(2, 6).found(3).acquire(3, 1).holds("fences-grow");
    }
}
