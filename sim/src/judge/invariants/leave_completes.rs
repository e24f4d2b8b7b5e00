use super::{Breaches, Check, Closing, Rule};

pub(super) const RULE: Rule = Rule {
    name: "leave-completes",
    about: "Every leave reaches removed.",
    details: "Broken when, at the end, a process that asked to leave still runs, or a sound member still lists it. Like \
        all end checks, it is judged if the sound are enough to run the cluster at the end, and the grace has passed since \
        the last step and the last leave.",
    begin: |terms| terms.need_leave().map(|()| Box::new(LeaveCompletes) as _),
};

struct LeaveCompletes;

impl Check for LeaveCompletes {
    fn finish(
        &mut self,
        &Closing { at, ledger, premises }: &Closing<'_>,
        breaches: &mut Breaches,
    ) -> Result<(), String> {
        let leaves: Vec<_> = ledger.all().filter_map(|pid| Some((pid, ledger[pid].asked_to_leave?))).collect();
        if leaves.is_empty() {
            return Err("nobody leaves".to_owned());
        }
        premises.views_can_settle()?;
        premises.each_core(|core| {
            let sound = &core.members;
            for &(leaver, asked) in &leaves {
                let name = || ledger.name(leaver);
                if ledger[leaver].is_running() && ledger.deployment(leaver) == core.deployment {
                    breaches.add(at, ledger, &[leaver], || {
                        format!("{} asked to leave at {asked}, and still runs.", name())
                    });
                } else if let Some(&by) = sound.iter().find(|&&by| ledger[by].sees(leaver).is_listed()) {
                    breaches.add(at, ledger, &[by, leaver], || {
                        format!("{} asked to leave at {asked}, and {} still lists it.", name(), ledger.name(by))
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
    fn a_leaver_that_runs_or_is_listed_breaks_it() {
        History::formed(3).leave(3).sees(1, 3, Removed).sees(2, 3, Removed).breaks("leave-completes", "still runs");
        History::formed(3).leave(3).stop(3).sees(1, 3, Removed).breaks("leave-completes", "n2 still lists it");
    }

    /// A leaver that nobody hears stops at its deadline, and can count that only on its own clock.
    #[test]
    fn a_slow_clock_stretches_the_deadline() {
        let unheard = || History::formed(3).step(r#""do": "drift", "node": "n3", "rate": 0.5"#).leave(3);
        unheard().settle(149.0).not_judged("leave-completes", "within the grace of a leave");
        unheard().settle(151.0).breaks("leave-completes", "still runs");
    }

    #[test]
    fn only_the_sound_need_to_know() {
        History::formed(3).leave(3).left(3).holds("leave-completes");
        let cut_off =
            History::formed(5).step(r#""do": "cut", "from": "n5", "to": ["n1", "n2", "n3", "n4"]"#).leave(4).stop(4);
        cut_off.sees(1, 4, Removed).sees(2, 4, Removed).sees(3, 4, Removed).holds("leave-completes");
    }

    #[test]
    fn it_needs_a_leave() {
        History::formed(3).not_judged("leave-completes", "nobody leaves");
    }
}
