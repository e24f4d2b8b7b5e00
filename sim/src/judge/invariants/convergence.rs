use std::collections::BTreeSet;

use quorate_core::Status;

use super::{Breaches, Check, Closing, Rule};
use crate::judge::ledger::{Entry, Ledger, Pid};
use crate::judge::premises::Core;

pub(super) const RULE: Rule = Rule {
    name: "convergence",
    about: "The cluster ends with one true view.",
    details: "Broken when, at the end, the sound members and the running members that they list differ in members or \
        leader, or list one that is not running, up and reachable, or agree on no leader among themselves. It is also \
        broken when an outsider, even one in a rival cluster, regards itself as up, although it has two-way \
        contact with a sound member whose address it knows. It has the premises of leave-completes.",
    begin: |_| Ok(Box::new(Convergence)),
};

struct Convergence;

impl Check for Convergence {
    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        closing.premises.views_can_settle()?;
        closing.premises.each_core(|core| check_core(closing, core, breaches))
    }
}

fn check_core(&Closing { at, ledger, premises }: &Closing<'_>, core: &Core, breaches: &mut Breaches) {
    let sound = &core.members;
    let Some(&first) = sound.first() else { return };
    let is_listed = |pid: Pid| sound.iter().any(|&by| ledger[by].sees(pid).is_listed());
    let insiders: BTreeSet<Pid> =
        ledger.running().filter(|&pid| sound.binary_search(&pid).is_ok() || is_listed(pid)).collect();
    let runs: Vec<bool> = ledger.all().map(|pid| ledger[pid].is_running()).collect();
    let passing: BTreeSet<Pid> = ledger.all().filter(|&pid| premises.is_passing_through(pid)).collect();
    let mut reported = passing.clone();
    for &by in insiders.difference(&passing) {
        // One sentence for each wrongly listed member, however many list it.
        let wrong =
            ledger[by].listed().filter(|&(member, entry)| !entry.is_up_and_reachable() || !runs[member.index()]);
        for (member, entry) in wrong.filter(|&(member, _)| reported.insert(member)) {
            breaches.add(at, ledger, &[by, member], || wrongly_listed(ledger, by, member, entry));
        }
        if let Some(message) = disagreement(ledger, first, by, &passing) {
            breaches.add(at, ledger, &[first, by], || message);
        }
    }
    let is_led = ledger[first].leader.is_some_and(|leader| insiders.contains(&leader));
    if ledger.terms.capabilities.leader && ledger.is_up_to_itself(first) && !is_led {
        breaches.add(at, ledger, &[first], || format!("{} follows no running member.", ledger.name(first)));
    }
    let outsiders =
        ledger.running().filter(|pid| !insiders.contains(pid) && ledger.deployment(*pid) == core.deployment);
    let in_contact = premises.contact();
    for outsider in outsiders.filter(|&pid| ledger.is_up_to_itself(pid)) {
        let knew = |member: Pid| ledger.knows_address(outsider, ledger[member].id.address);
        if let Some(&member) = sound.iter().find(|&&member| knew(member) && in_contact(outsider, member)) {
            breaches.add(at, ledger, &[outsider, member], || {
                format!(
                    "{} regards itself as up, though it can reach {}, whose cluster does not list it.",
                    ledger.name(outsider),
                    ledger.name(member)
                )
            });
        }
    }
}

fn wrongly_listed(ledger: &Ledger, by: Pid, member: Pid, entry: Entry) -> String {
    let status = entry.status().map_or("", Status::name);
    let unreachable = if entry.is_reachable() { "" } else { " and unreachable" };
    let dead = if ledger[member].is_running() { "" } else { ", though it no longer runs" };
    format!("{} still lists {} as {status}{unreachable}{dead}.", ledger.name(by), ledger.name(member))
}

fn disagreement(ledger: &Ledger, one: Pid, other: Pid, passing: &BTreeSet<Pid>) -> Option<String> {
    let lists = |by: Pid, member: Pid| ledger[by].sees(member).is_listed();
    if let Some(member) =
        ledger.all().find(|&member| lists(one, member) != lists(other, member) && !passing.contains(&member))
    {
        let (has, lacks) = if lists(one, member) { (one, other) } else { (other, one) };
        return Some(format!(
            "{} lists {}, and {} does not.",
            ledger.name(has),
            ledger.name(member),
            ledger.name(lacks)
        ));
    }
    let leader = |pid: Pid| ledger[pid].leader.map_or_else(|| "nobody".to_owned(), |leader| ledger.name(leader));
    (ledger[one].leader != ledger[other].leader).then(|| {
        format!("{} follows {}, and {} follows {}.", ledger.name(one), leader(one), ledger.name(other), leader(other))
    })
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    const CUT_OFF: &str = r#""do": "partition", "groups": [["n1", "n2"], ["n3"]]"#;

    #[test]
    fn differing_views_break_it() {
        History::formed(3).sees(2, 3, Removed).breaks("convergence", "n1 lists n3, and n2 does not");
        History::formed(3).leader(3, 2).breaks("convergence", "n1 follows n1, and n3 follows n2");
    }

    #[test]
    fn an_agreed_but_untrue_view_breaks_it() {
        History::formed(3).crash(3).breaks("convergence", "n1 still lists n3 as up, though it no longer runs");
        History::formed(3).unreachable(2, 3).breaks("convergence", "unreachable");
        History::formed(3).sees(2, 3, Leaving).breaks("convergence", "as leaving");
    }

    #[test]
    fn agreeing_on_a_leader_that_is_gone_breaks_it() {
        let orphaned = || History::formed(3).crash(1).sees(2, 1, Removed).sees(3, 1, Removed);
        orphaned().breaks("convergence", "n2 follows no running member");
        orphaned().leader(2, 2).leader(3, 2).holds("convergence");
        orphaned().offering(|it| it.leader = false).holds("convergence");
    }

    #[test]
    fn a_process_that_has_only_just_started_behind_a_lasting_fault_may_be_on_its_way_in_or_out() {
        let deaf = || History::formed(3).step(r#""do": "drop", "to": "n4", "kind": "heartbeat""#);
        let applies = |history: History, at| history.at(at).start(4).sees(1, 4, Joining).at(0.0);
        applies(deaf(), 85.0).holds("convergence");
        applies(deaf(), 40.0).breaks("convergence", "n4 as joining");
        applies(History::formed(3), 85.0).breaks("convergence", "n4 as joining");
    }

    #[test]
    fn a_doubtful_member_that_is_still_listed_must_agree() {
        History::formed(3).step(CUT_OFF).sees(3, 2, Removed).breaks("convergence", "n3 does not");
    }

    #[test]
    fn an_outsider_may_be_up_only_while_it_is_cut_off() {
        let dropped = || History::formed(3).step(CUT_OFF).sees(1, 3, Removed).sees(2, 3, Removed).at(20.0);
        dropped().holds("convergence");
        dropped().step(r#""do": "heal""#).breaks("convergence", "n3 regards itself as up");
        dropped().step(r#""do": "heal""#).sees(3, 3, Removed).holds("convergence");
    }

    #[test]
    fn a_rival_cluster_beside_a_live_one_breaks_it() {
        History::formed(3).found_again(4).breaks("convergence", "n4 regards itself as up");
    }

    #[test]
    fn a_cluster_founded_on_purpose_has_its_own_view() {
        History::formed(3).found(4).holds("convergence");
    }
}
