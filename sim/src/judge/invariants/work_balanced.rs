use std::collections::BTreeMap;

use quorate_core::{Item, WorkPlan};

use super::{Breaches, Check, Closing, Rule};
use crate::judge::ledger::Pid;

pub(super) const RULE: Rule = Rule {
    name: "work-balanced",
    about: "Shards end up spread evenly.",
    details: "Broken when, at the end, one sound member runs two more shards of a group than another that is eligible, \
        on a machine that has never crashed. It has the premises of work-placed. A design may distrust any member \
        after trouble that it cannot place, so it is judged only in runs with no fault but crashes and clock jumps.",
    begin: |terms| terms.need_even_shards().map(|()| Box::new(WorkBalanced) as _),
};

struct WorkBalanced;

impl Check for WorkBalanced {
    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        let Closing { at, ledger, premises } = *closing;
        premises.only_crashes()?;
        let groups = shard_groups(&ledger.terms.work);
        premises.each_core(|core| {
            for (group, shards) in &groups {
                let Some([(least, idle), (most, busy)]) = extremes(closing, &core.members, shards) else { continue };
                if most > least + 1 {
                    breaches.add(at, ledger, &[busy, idle], || {
                        let (busy, idle) = (ledger.name(busy), ledger.name(idle));
                        format!("{busy} runs {most} of {group}/*, and {idle}, which is healthy, runs {least}.")
                    });
                }
            }
        })
    }
}

/// The shards in order, by the name of their group.
fn shard_groups(work: &WorkPlan) -> BTreeMap<String, Vec<Item>> {
    let mut groups: BTreeMap<String, Vec<Item>> = BTreeMap::new();
    for item in work.items().filter(|&item| !work.is_singleton(item)) {
        let name = work.name(item);
        groups.entry(name.rsplit_once('/').map_or(&*name, |(group, _)| group).to_owned()).or_default().push(item);
    }
    groups
}

/// The least load of a member that should take more, and the greatest of any. `None` while a shard is on its way.
fn extremes(closing: &Closing<'_>, members: &[Pid], shards: &[Item]) -> Option<[(usize, Pid); 2]> {
    let Closing { ledger, premises, .. } = *closing;
    let load = |pid: Pid| (ledger.kept_by(pid).filter(|item| shards.binary_search(item).is_ok()).count(), pid);
    let loads: Vec<_> = members.iter().copied().map(load).collect();
    let takes = |&&(_, pid): &&(usize, Pid)| {
        !ledger.has_crashed(ledger[pid].id.address) && premises.can_run(pid, shards[0]).contains(premises.horizon)
    };
    let is_at_rest = loads.iter().map(|(load, _)| load).sum::<usize>() == shards.len();
    is_at_rest.then_some([*loads.iter().filter(takes).min()?, *loads.iter().max()?])
}

#[cfg(test)]
mod tests {
    use crate::WorkAction::Release;
    use crate::judge::test_history::History;

    /// Three members, and shards on these `owners`.
    fn spread(owners: &[u32]) -> History {
        let formed = History::formed_with(3, |scenario| scenario.work.shards = owners.len() as u32);
        (1..).zip(owners).fold(formed.offering(|it| it.even_shards = true), |it, (item, &by)| it.acquire_item(by, item))
    }

    #[test]
    fn a_healthy_member_with_two_fewer_breaks_it() {
        spread(&[1, 1, 2]).breaks("work-balanced", "n1 runs 2 of shard/*, and n3, which is healthy, runs 0");
        spread(&[1, 1, 2, 3]).join(4).breaks("work-balanced", "n4, which is healthy");
        spread(&[1, 1, 2, 3]).holds("work-balanced");
    }

    #[test]
    fn a_machine_that_has_crashed_may_stay_idle_and_a_shard_may_be_on_its_way() {
        spread(&[1, 1, 2]).crash(3).join(3).holds("work-balanced");
        spread(&[1, 1, 1, 2]).work_on(1, 1, Release).holds("work-balanced");
    }

    #[test]
    fn it_needs_the_promise_and_a_run_without_doubt() {
        spread(&[1, 1, 2]).offering(|it| it.even_shards = false).not_judged("work-balanced", "does not promise");
        let paused = spread(&[1, 1, 2]).step(r#""do": "pause", "node": "n1", "for": "3s""#);
        paused.not_judged("work-balanced", "the fault at 0.000s");
        History::formed(3).offering(|it| it.even_shards = true).not_judged("work-balanced", "no shards");
    }
}
