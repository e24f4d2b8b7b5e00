use super::{Breaches, Check, Closing, Rule};

pub(super) const RULE: Rule = Rule {
    name: "work-placed",
    about: "All work ends up running somewhere.",
    details: "Broken when, at the end, an item has no owner although a sound member with the right role is up. It has the \
        premises of leave-completes, and `work` frames must not be lost for good.",
    begin: |terms| terms.need_work().map(|()| Box::new(WorkPlaced) as _),
};

struct WorkPlaced;

impl Check for WorkPlaced {
    fn finish(
        &mut self,
        &Closing { at, ledger, premises }: &Closing<'_>,
        breaches: &mut Breaches,
    ) -> Result<(), String> {
        premises.work_frames_pass()?;
        premises.each_settled_cluster(|cluster| {
            let mut sound = premises.sound_members(cluster).into_iter();
            let Some(idle) = sound.find(|&pid| ledger.is_up_to_itself(pid) && ledger.may_work(pid)) else { return };
            let mut orphans = ledger
                .terms
                .work
                .items()
                .filter(|&item| ledger.holders(item).iter().all(|&pid| ledger[pid].home() != Some(cluster)));
            let Some(first) = orphans.next() else { return };
            let what = match orphans.count() {
                0 => format!("{} runs", ledger.terms.item_name(first)),
                more => format!("{} and {more} more run", ledger.terms.item_name(first)),
            };
            breaches.add(at, ledger, &[idle], || {
                format!("{what} nowhere, though {} is up and eligible.", ledger.name(idle))
            });
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::History;

    #[test]
    fn an_item_without_an_owner_breaks_it() {
        History::formed(3).acquire(3, 1).crash(3).breaks("work-placed", "singleton-0 runs nowhere");
        History::formed(3).found(4).acquire(4, 1).breaks("work-placed", "n1 is up");
    }

    #[test]
    fn losing_work_frames_for_good_is_lasting_loss() {
        let dropping = |fields: &str| History::formed(3).step(&format!(r#""do": "drop", "from": "n3", {fields}"#));
        dropping(r#""kind": "work""#).not_judged("work-placed", "work frames");
        dropping(r#""kind": "work", "for": "1m""#).breaks("work-placed", "nowhere");
        dropping(r#""kind": "gossip""#).breaks("work-placed", "nowhere");
    }

    #[test]
    fn an_owner_or_nobody_eligible_keeps_it() {
        History::formed(3).acquire(2, 1).holds("work-placed");
        History::formed(1).leave(1).stop(1).holds("work-placed");
        History::formed_with(3, |scenario| scenario.work.role = Some("db".into())).holds("work-placed");
    }
}
