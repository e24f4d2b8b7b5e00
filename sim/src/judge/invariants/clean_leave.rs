use quorate_core::Status;

use super::per_leave::Flaws;
use super::{Breaches, Check, Closing, LedgerChange, Rule, Seen};

pub(super) const RULE: Rule = Rule {
    name: "clean-leave",
    about: "A leave never looks like a failure.",
    details: "Broken when, after a member asks to leave, a running node reports that incarnation unreachable or down. Each \
        leave is judged if, from the grace before it until `leave-deadline` plus `down-after` after it, the only faults were \
        wall-clock skew, leave frames lost by count or at a rate of at most 0.5, and one blip: an outage too short to \
        make anyone unreachable.",
    begin: |terms| terms.need_leave().map(|()| Box::new(CleanLeave::default()) as _),
};

#[derive(Default)]
struct CleanLeave(Flaws);

impl Check for CleanLeave {
    fn watches_members(&self) -> bool {
        true
    }

    fn observe(&mut self, seen: &Seen<'_>, _: &mut Breaches) {
        let (by, member, word) = match seen.change {
            LedgerChange::Unreachable { by, member } => (by, member, "unreachable"),
            LedgerChange::Member { by, member, status: Status::Down, .. } => (by, member, "down"),
            _ => return,
        };
        self.0
            .note(seen, member, by, || format!("yet {} reported it {word}, as if it had failed", seen.ledger.name(by)));
    }

    fn finish(&mut self, closing: &Closing<'_>, breaches: &mut Breaches) -> Result<(), String> {
        self.0.judge(closing, breaches)
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::test_history::{History, Status::*};

    fn leaving() -> History {
        History::formed(5).at(1.0).leave(3).at(3.0)
    }

    #[test]
    fn reporting_a_leaver_unreachable_or_down_breaks_it() {
        leaving()
            .unreachable(2, 3)
            .breaks("clean-leave", "n3 asked to leave at 1.000s, yet n2 reported it unreachable");
        leaving().sees(2, 3, Down).breaks("clean-leave", "reported it down");
        leaving().at(50.0).sees(2, 3, Down).breaks("clean-leave", "reported it down");
    }

    #[test]
    fn suspecting_others_or_before_the_leave_keeps_it() {
        leaving().unreachable(2, 4).sees(2, 3, Removed).holds("clean-leave");
        History::formed(5).unreachable(2, 3).leave(3).holds("clean-leave");
    }

    #[test]
    fn a_fault_after_the_window_excuses_only_what_follows_it() {
        leaving().at(40.0).crash(5).at(42.0).unreachable(2, 3).holds("clean-leave");
        leaving().unreachable(2, 3).at(36.0).crash(5).breaks("clean-leave", "n2");
        leaving().unreachable(2, 3).at(35.9).crash(5).not_judged("clean-leave", "35.900s");
    }

    #[test]
    fn it_needs_a_whole_leave() {
        History::formed(3).not_judged("clean-leave", "nobody leaves");
        leaving().settle(5.0).not_judged("clean-leave", "ends before");
        leaving().left(3).settle(5.0).holds("clean-leave");
    }

    #[test]
    fn a_leave_is_under_way_until_the_leaver_has_stopped_and_nobody_lists_it() {
        leaving().stop(3).settle(5.0).not_judged("clean-leave", "ends before");
        let removed = (1..=5).fold(leaving(), |history, by| history.sees(by, 3, Removed));
        removed.settle(5.0).not_judged("clean-leave", "ends before");
        leaving().settle(32.9).not_judged("clean-leave", "ends before");
        leaving().settle(33.0).holds("clean-leave");
    }

    #[test]
    fn a_fault_at_the_instant_of_a_late_flaw_excuses_it() {
        leaving().at(36.0).crash(5).unreachable(2, 3).holds("clean-leave");
        leaving().at(40.0).crash(5).unreachable(2, 3).holds("clean-leave");
    }
}
