use std::collections::BTreeMap;

use super::{Breaches, Closing, Seen};
use crate::Time;
use crate::judge::ledger::Pid;

/// The first flaw in each leave. Whether it counts shows only at the end, when the faults around the leave are known.
#[derive(Default)]
pub(super) struct Flaws(BTreeMap<Pid, Flaw>);

struct Flaw {
    at: Time,
    witness: Pid,
    what: String,
}

impl Flaws {
    /// Does nothing unless `leaver` has asked to leave. `what` continues a sentence about the leave.
    #[inline]
    pub(super) fn note(&mut self, seen: &Seen<'_>, leaver: Pid, witness: Pid, what: impl FnOnce() -> String) {
        if seen.ledger[leaver].asked_to_leave.is_some() {
            self.0.entry(leaver).or_insert_with(|| Flaw { at: seen.at, witness, what: what() });
        }
    }

    /// A run is judged if any of its leaves is.
    pub(super) fn judge(
        &self,
        &Closing { at: end, ledger, premises }: &Closing<'_>,
        breaches: &mut Breaches,
    ) -> Result<(), String> {
        let mut judged = Err("nobody leaves".to_owned());
        let mut counted = Vec::new();
        for (leaver, asked) in ledger.all().filter_map(|pid| Some((pid, ledger[pid].asked_to_leave?))) {
            let window_end = premises.leave_window_end(leaver);
            let calm = premises.leave_was_calm(leaver, window_end);
            // A flaw after the window counts if it has stayed calm until then.
            let in_calm = |flaw: &&Flaw| {
                flaw.at < window_end
                    || premises.leave_was_calm(leaver, flaw.at + std::time::Duration::from_micros(1)).is_ok()
            };
            counted
                .extend(self.0.get(&leaver).filter(|_| calm.is_ok()).filter(in_calm).map(|flaw| (flaw, leaver, asked)));
            let under_way =
                || ledger[leaver].is_running() || ledger.running().any(|pid| ledger[pid].sees(leaver).is_listed());
            let cut_short = end < window_end && under_way();
            judged = judged.or(if cut_short {
                calm.and(Err("the run ends before the leave does".to_owned()))
            } else {
                calm
            });
        }
        counted.sort_by_key(|(flaw, ..)| flaw.at);
        for (flaw, leaver, asked) in counted {
            breaches.add(flaw.at, ledger, &[leaver, flaw.witness], || {
                format!("{} asked to leave at {asked}, {}.", ledger.name(leaver), flaw.what)
            });
        }
        judged
    }
}
