use super::{Breaches, Check, Closing, Rule};
use crate::Time;

pub(super) const RULE: Rule = Rule {
    name: "work-placed",
    about: "All work ends up running somewhere.",
    details: "Broken when, at the end, an item has had no owner for `down-after` or more, although a sound member could \
        run it. It has the premises of leave-completes.",
    begin: |terms| terms.need_work().map(|()| Box::new(WorkPlaced) as _),
};

struct WorkPlaced;

impl Check for WorkPlaced {
    fn finish(
        &mut self,
        &Closing { at, ledger, premises }: &Closing<'_>,
        breaches: &mut Breaches,
    ) -> Result<(), String> {
        // A lease that a few lost frames let lapse just now is not the state that the run came to.
        let long_ago = premises.horizon - ledger.terms.capabilities.timing.down_after;
        premises.each_core(|core| {
            let mut orphans = Vec::new();
            for items in ledger.like_items() {
                let can_run = |&&pid: &&_| premises.can_run(pid, items[0]).contains(premises.horizon);
                let Some(&idle) = core.members.iter().find(can_run) else { continue };
                let possible = premises.work_is_possible(core.deployment, items[0]);
                let is_orphan = |&item: &_| {
                    ledger.unowned_since(core.deployment, item).is_some_and(|at| at <= long_ago)
                        && premises
                            .excuses(core.deployment, item, &possible)
                            .within((long_ago, Time::MAX))
                            .next()
                            .is_none()
                };
                orphans.extend(items.iter().copied().filter(is_orphan).map(|item| (item, idle)));
            }
            let Some(&(first, idle)) = orphans.first() else { return };
            let what = match orphans.len() - 1 {
                0 => format!("{} runs", ledger.terms.item_name(first)),
                more => format!("{} and {more} more run", ledger.terms.item_name(first)),
            };
            breaches.add(at, ledger, &[idle], || {
                format!("{what} nowhere, though {} is healthy and eligible.", ledger.name(idle))
            });
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::WorkAction::Revoke;
    use crate::judge::test_history::History;

    #[test]
    fn an_item_without_an_owner_breaks_it() {
        History::formed(3).acquire(3, 1).crash(3).breaks("work-placed", "singleton-0 runs nowhere");
        History::formed(3).found(4).acquire(4, 1).breaks("work-placed", "n1 is healthy");
        History::formed(3).step(r#""do": "drop", "from": "n3", "kind": "work""#).breaks("work-placed", "nowhere");
    }

    #[test]
    fn an_owner_a_last_moments_lapse_or_nobody_eligible_keeps_it() {
        History::formed(3).acquire(2, 1).holds("work-placed");
        History::formed(3).acquire(2, 1).at(86.0).work(2, Revoke).at(0.0).holds("work-placed");
        History::formed(1).leave(1).stop(1).holds("work-placed");
        History::formed_with(3, |scenario| scenario.work.role = Some("db".into())).holds("work-placed");
    }
}
