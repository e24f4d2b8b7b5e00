use std::collections::BTreeMap;

use quorate_core::{Status, StopReason};

use super::{Breaches, Check, Closing, LedgerChange, Rule, Seen};
use crate::judge::ledger::Pid;
use crate::{Ending, Time};

pub(super) const RULE: Rule = Rule {
    name: "healthy-stay",
    about: "A healthy member is never thrown out.",
    details: "Broken when a process is reported down or removed, or stops, while the sound are a majority, although it was \
        not told to go and had not been paused or cut off for nearly `down-after` within the grace. On a network that \
        loses frames, any outage beyond a blip is reason enough. A joiner with settings of its own, or another number of \
        shards, may be refused.",
    begin: |_| Ok(Box::new(HealthyStay::default())),
};

/// The first blow to each process, before time zero and after. Who was healthy shows only at the end.
#[derive(Default)]
struct HealthyStay(BTreeMap<(Pid, bool), (Time, Pid, Blow)>);

enum Blow {
    Reported(Status),
    Stopped(String),
}

impl Check for HealthyStay {
    fn watches_members(&self) -> bool {
        true
    }

    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, _: &mut Breaches) {
        match *change {
            // A cluster that gives up on a joiner which chose another has lost no member.
            LedgerChange::Member { by, member, status, .. }
                if status >= Status::Down && ledger[by].home() == ledger[member].home() =>
            {
                self.0.entry((member, at >= Time::ZERO)).or_insert((at, by, Blow::Reported(status)));
            }
            // Turning away a node whose settings or shards do not fit is what keeps the members safe.
            LedgerChange::Stop { by, ending: Ending::Stopped(StopReason::Refused(_)), .. }
                if ledger.is_misfit(by) && ledger[by].cluster.is_none() => {}
            LedgerChange::Stop { by, ending: Ending::Stopped(reason), .. } => {
                self.0.entry((by, at >= Time::ZERO)).or_insert_with(|| (at, by, Blow::Stopped(reason.to_string())));
            }
            _ => {}
        }
    }

    fn finish(
        &mut self,
        &Closing { ledger, premises, .. }: &Closing<'_>,
        breaches: &mut Breaches,
    ) -> Result<(), String> {
        let blows = self.0.iter().map(|(&(pid, _), (at, by, blow))| (*at, pid, *by, blow));
        let judged = premises.ever_sound();
        let counts = |at: Time, pid: Pid| at < Time::ZERO || (judged.is_ok() && premises.deserved_to_stay(pid, at));
        let mut blows: Vec<_> = blows.filter(|&(at, pid, ..)| counts(at, pid)).collect();
        blows.sort_by_key(|&(at, ..)| at);
        for (at, pid, by, blow) in blows {
            breaches.add(at, ledger, &[pid, by], || {
                let what = match blow {
                    Blow::Reported(status) => format!("{} reported {} {status}", ledger.name(by), ledger.name(pid)),
                    Blow::Stopped(reason) => format!("{} stopped because {reason}", ledger.name(pid)),
                };
                format!("{what}, though no fault had kept it silent for long.")
            });
        }
        judged.and_then(|()| premises.ends_with_enough())
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    fn paused(length: &str) -> History {
        History::formed(3).step(&format!(r#""do": "pause", "node": "n3", "for": "{length}""#)).at(9.0)
    }

    #[test]
    fn a_joiner_may_stop_only_if_every_member_is_leaving() {
        let joins = |history: History| history.at(2.0).start(3).sees(1, 3, Joining).sees(3, 1, Up).at(3.0).stop(3);
        joins(History::formed(2).at(1.0).leave(2)).breaks("healthy-stay", "n3 stopped");
        let (verdict, _) = joins(History::formed(2).at(1.0).leave(1).leave(2)).judge("healthy-stay");
        assert_ne!(verdict.name(), "violated");
    }

    #[test]
    fn losing_a_healthy_member_breaks_it() {
        History::formed(3).sees(1, 3, Down).breaks("healthy-stay", "n1 reported n3 down");
        History::formed(3).stop(3).breaks("healthy-stay", "n3 stopped");
        paused("3499ms").sees(1, 3, Removed).breaks("healthy-stay", "n3 removed");
    }

    #[test]
    fn only_a_joiner_with_settings_of_its_own_may_be_refused() {
        let refused = || crate::Ending::Stopped(quorate_core::StopReason::Refused("its lease differs".into()));
        let misfit = || History::formed(3).start_with(4, r#""settings": {"lease": "9s"}"#);
        misfit().end(4, refused()).holds("healthy-stay");
        misfit().stop(4).breaks("healthy-stay", "n4");
        misfit().sees(1, 4, Up).sees(4, 1, Up).end(4, refused()).breaks("healthy-stay", "n4");
        History::formed(3).start(4).end(4, refused()).breaks("healthy-stay", "its lease differs");
    }

    #[test]
    fn a_joiner_may_be_refused_for_its_number_of_shards_and_not_for_other_work() {
        let refused = |singletons, shards| {
            let history = History::formed(3).declaring(&[1, 2, 3], 1, 8).start(4).declaring(&[4], singletons, shards);
            history.end(4, crate::Ending::Stopped(quorate_core::StopReason::Refused("its work differs".into())))
        };
        refused(1, 16).holds("healthy-stay");
        refused(2, 8).breaks("healthy-stay", "its work differs");
        refused(1, 0).breaks("healthy-stay", "its work differs");
    }

    #[test]
    fn a_supervisors_restart_is_no_excuse() {
        History::formed(3).stop(3).step(r#""do": "restart", "node": "n3""#).breaks("healthy-stay", "n3 stopped");
    }

    #[test]
    fn losing_a_silent_member_or_a_leaver_keeps_it() {
        paused("3500ms").sees(1, 3, Removed).stop(3).holds("healthy-stay");
        History::formed(3).leave(3).left(3).holds("healthy-stay");
        History::formed(3).unreachable(1, 3).holds("healthy-stay");
    }

    #[test]
    fn dropping_a_joiner_that_chose_another_cluster_keeps_it() {
        let torn = History::formed(2).found(3).start(4).sees(1, 4, Joining).sees(3, 4, Up).sees(4, 3, Up);
        torn.sees(4, 4, Up).at(1.0).sees(1, 4, Removed).holds("healthy-stay");
    }

    #[test]
    fn a_blow_while_the_cluster_formed_hides_no_later_one() {
        History::formed(3).at(-1.0).sees(1, 3, Down).at(1.0).stop(3).breaks("healthy-stay", "n3 stopped");
    }
}
