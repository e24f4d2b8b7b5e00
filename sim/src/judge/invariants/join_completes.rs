use super::{Breaches, Check, Closing, Rule};
use crate::Time;

pub(super) const RULE: Rule = Rule {
    name: "join-completes",
    about: "A node that can reach the cluster gets in.",
    details: "Broken when, at the end, a running node is not up in its own view, although it has two-way contact with a \
        sound seed and with every sound member. It is also broken when the initial nodes have not formed a cluster and \
        placed its work after 5 minutes. It has the premises of leave-completes.",
    begin: |_| Ok(Box::new(JoinCompletes)),
};

struct JoinCompletes;

impl Check for JoinCompletes {
    fn finish(
        &mut self,
        &Closing { at, ledger, premises }: &Closing<'_>,
        breaches: &mut Breaches,
    ) -> Result<(), String> {
        if ledger.never_formed {
            let message =
                "After 5 minutes with no faults, the initial nodes did not all see each other up with all work placed.";
            breaches.add(Time::ZERO, ledger, &[], || message.to_owned());
        }
        premises.views_can_settle()?;
        let in_contact = premises.contact();
        premises.each_core(|core| {
            let sound = &core.members;
            for pid in
                ledger.running().filter(|&pid| !ledger.is_up_to_itself(pid) && ledger[pid].asked_to_leave.is_none())
            {
                let joiner = &ledger[pid];
                let seed = sound.iter().find(|&&seed| seed == pid || joiner.seeds.contains(&ledger[seed].id.address));
                let belongs_here = joiner.cluster.is_none() || ledger.deployment(pid) == core.deployment;
                let Some(&seed) = seed.filter(|_| belongs_here) else {
                    continue;
                };
                if sound.iter().all(|&member| in_contact(pid, member)) {
                    breaches.add(at, ledger, &[pid], || {
                        let state = joiner.sees(pid).status().map_or("not a member", |status| status.name());
                        format!(
                            "{} is still {state}, though it can reach its seed {} and every sound member.",
                            ledger.name(pid),
                            ledger.name(seed)
                        )
                    });
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    #[test]
    fn a_joiner_in_contact_that_is_not_up_breaks_it() {
        History::formed(3).start(4).sees(4, 4, Joining).breaks("join-completes", "n4 is still joining");
        History::formed(3).start(4).sees(4, 4, WeaklyUp).breaks("join-completes", "weakly-up");
    }

    #[test]
    fn a_joiner_that_is_up_cut_off_or_without_a_seed_keeps_it() {
        History::formed(3).join(4).holds("join-completes");
        History::formed(5)
            .start(6)
            .step(r#""do": "cut", "from": "n2", "to": "n6", "for": "1s""#)
            .breaks("join-completes", "n6");
        History::formed(5).start(6).step(r#""do": "drop", "to": "n6""#).holds("join-completes");
        History::formed(3).start(4).crash(1).holds("join-completes");
    }

    #[test]
    fn a_joiner_that_belongs_somewhere_is_judged_only_there() {
        let admitted_by =
            |n| History::formed(3).found(4).start(5).sees(n, 5, Joining).sees(5, n, Up).sees(5, 5, Joining);
        admitted_by(1).breaks("join-completes", "n5 is still joining");
        admitted_by(4).holds("join-completes");
    }
}
