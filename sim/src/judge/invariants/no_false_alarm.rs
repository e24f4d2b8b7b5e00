use std::collections::BTreeMap;

use quorate_core::Detector;

use super::{Begun, Breaches, Check, Closing, LedgerChange, Rule, Seen};
use crate::Time;
use crate::judge::ledger::Pid;
use crate::judge::{Provenance, RunTerms};

pub(super) const RULE: Rule = Rule {
    name: "no-false-alarm",
    about: "On a good network, a healthy member is never called unreachable.",
    details: "Broken when a member reports another unreachable while the sound are a majority, although the other is sound \
        and has not been paused, no frame has been lost or held up and no clock has drifted for the grace. It catches a \
        process that wakes from a pause and blames its peers. It is not judged with the `phi` detector, which may err \
        by design.",
    begin,
};

/// The first alarm about each process in each second, with its time and who raised it.
#[derive(Default)]
struct NoFalseAlarm(BTreeMap<(i64, Pid), (Time, Pid)>);

fn begin(terms: &RunTerms) -> Begun {
    match terms.source {
        Provenance::Logs { .. } => Err("logs do not show what the network did"),
        _ if terms.capabilities.timing.detector == Detector::Phi => Err("the `phi` detector may err by design"),
        _ => Ok(Box::new(NoFalseAlarm::default())),
    }
}

impl Check for NoFalseAlarm {
    fn observe(&mut self, &Seen { at, ref change, ledger }: &Seen<'_>, _: &mut Breaches) {
        // Nobody answers a process that has been thrown out, so its alarms are true as far as it can tell.
        if let LedgerChange::Unreachable { by, member } = *change
            && at >= Time::ZERO
            && ledger[member].is_running()
            && ledger[by].first_removed.is_none()
            && ledger[by].member_of() == ledger[member].member_of()
        {
            self.0.entry((at.as_micros() / 1_000_000, member)).or_insert((at, by));
        }
    }

    fn finish(
        &mut self,
        &Closing { ledger, premises, .. }: &Closing<'_>,
        breaches: &mut Breaches,
    ) -> Result<(), String> {
        premises.ever_sound()?;
        let clear = premises.clear_network()?;
        for (&(_, member), &(at, by)) in &self.0 {
            if clear.contains(at) && premises.was_untouched(member, at) {
                breaches.add(at, ledger, &[member, by], || {
                    let (by, member) = (ledger.name(by), ledger.name(member));
                    format!(
                        "{by} reported {member} unreachable, though nothing was wrong with {member} or the network."
                    )
                });
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use quorate_core::Ratio;

    use crate::judge::test_history::{History, Status::*};

    fn woke() -> History {
        History::formed(3).step(r#""do": "pause", "node": "n1", "for": "3s""#).at(3.0).resume(1)
    }

    #[test]
    fn blaming_a_peer_for_ones_own_pause_breaks_it() {
        woke().unreachable(1, 2).breaks("no-false-alarm", "n1 reported n2 unreachable");
        History::formed(3).at(9.0).unreachable(2, 3).breaks("no-false-alarm", "n2 reported n3");
    }

    #[test]
    fn a_true_alarm_keeps_it() {
        woke().unreachable(2, 1).holds("no-false-alarm");
        History::formed(3).crash(3).at(2.0).unreachable(1, 3).holds("no-false-alarm");
        woke().sees(2, 1, Removed).unreachable(1, 2).holds("no-false-alarm");
    }

    #[test]
    fn a_fault_anywhere_on_the_network_excuses_an_alarm_for_the_grace() {
        let after_a_cut = |at| History::formed(5).step(r#""do": "cut", "from": "n4", "to": "n5", "for": "1s""#).at(at);
        after_a_cut(45.9).unreachable(1, 2).holds("no-false-alarm");
        after_a_cut(46.1).unreachable(1, 2).breaks("no-false-alarm", "n2");
        let lossy = History::formed_with(3, |scenario| scenario.network.loss = Ratio::from_percent(1));
        lossy.unreachable(1, 2).not_judged("no-false-alarm", "loses");
    }
}
