use std::time::Duration;

use super::{Breaches, Check, Closing, LONG_RUN, Rule};
use crate::Time;
use crate::judge::premises::{Premises, Span, Spans};

pub(super) const RULE: Rule = Rule {
    name: "work-available",
    about: "Work is never down for long beside healthy members.",
    details: "Broken when the sound are enough to run the cluster and one of them is eligible, yet an item has had no \
        owner for the grace plus `handoff`, or for more than half of the last four graces. A fault that strikes a sound \
        process starts the grace afresh, and nothing that the other processes do excuses anything. Enough is a majority of the members, \
        with a seed if seeds founded the cluster by agreement, or else all of those seeds.",
    begin: |terms| terms.need_work().map(|()| Box::new(WorkAvailable) as _),
};

struct WorkAvailable;

impl Check for WorkAvailable {
    fn finish(
        &mut self,
        &Closing { at: end, ledger, premises }: &Closing<'_>,
        breaches: &mut Breaches,
    ) -> Result<(), String> {
        premises.health_is_known()?;
        let (mut judged, mut found) = (false, Vec::new());
        let unreported = premises.work_frames_fail();
        for deployment in ledger.deployments() {
            let possible = premises.work_is_possible(deployment);
            let due = premises.recovered(&possible);
            judged |= !possible.is_empty();
            for item in ledger.terms.work.items() {
                let gaps: Vec<Span> = ledger.gaps(deployment, item, premises.horizon).collect();
                let too_long = gaps.iter().find_map(|&(from, until)| {
                    // A member that cannot report its release is waited for as long as any leaver is.
                    let wait = ledger.terms.capabilities.timing.leave_deadline * u32::from(unreported.contains(from));
                    let (at, _) = due.within((from + premises.grace + ledger.terms.handoff + wait, until)).next()?;
                    Some((at, Outage::Unbroken((from, until))))
                });
                found
                    .extend(too_long.or_else(|| sawtooth(&gaps, &possible, premises)).map(|(at, how)| (at, item, how)));
            }
        }
        found.sort_by_key(|&(at, item, _)| (at, item));
        for (at, item, outage) in found {
            breaches.add(at.min(end), ledger, &[], || {
                let what = match outage {
                    Outage::Unbroken((from, until)) if until > end => format!("from {from} to the end"),
                    Outage::Unbroken((from, until)) => format!("from {from} until {until}"),
                    Outage::Broken(total) => {
                        format!("for {}s of the last {}s", total.as_secs(), (premises.grace * LONG_RUN).as_secs())
                    }
                };
                format!(
                    "{} ran nowhere {what}, though enough nodes were healthy to run it.",
                    ledger.terms.item_name(item)
                )
            });
        }
        judged.then_some(()).ok_or("no eligible member was ever sound beside enough others")?;
        premises.ends_with_enough()
    }
}

enum Outage {
    Unbroken(Span),
    Broken(Duration),
}

/// The first moment at which the item had been down for most of a long stretch, while it could have run.
fn sawtooth(gaps: &[Span], possible: &Spans, premises: &Premises<'_>) -> Option<(Time, Outage)> {
    let window = premises.grace * LONG_RUN;
    let down: Vec<Span> = gaps.iter().flat_map(|&gap| possible.within(gap)).collect();
    let (mut oldest, mut total) = (0, Duration::ZERO);
    for &(from, until) in &down {
        total += until.since(from);
        while down[oldest].1 <= until - window {
            total -= down[oldest].1.since(down[oldest].0);
            oldest += 1;
        }
        let inside = total - (until - window).since(down[oldest].0);
        if inside > window / 2 {
            return Some((until.min(premises.horizon), Outage::Broken(inside)));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::WorkAction::Revoke;
    use crate::judge::test_history::History;

    fn orphaned() -> History {
        History::formed(5).acquire(5, 1).at(1.0).crash(5)
    }

    #[test]
    fn an_item_must_run_again_within_the_grace() {
        orphaned().at(45.9).acquire(1, 2).holds("work-available");
        orphaned().at(46.1).acquire(1, 2).breaks("work-available", "singleton-0 ran nowhere from 1.000s until 46.100s");
        orphaned().breaks("work-available", "from 1.000s to the end");
    }

    #[test]
    fn a_fault_on_a_sound_process_starts_the_grace_afresh_and_a_crash_loop_does_not() {
        orphaned().at(30.0).crash(4).at(74.0).acquire(1, 2).holds("work-available");
        let looping = (1..5).fold(orphaned(), |history, turn| history.at(f64::from(turn) * 10.0).join(5).crash(5));
        looping.at(47.0).acquire(1, 2).breaks("work-available", "until 47.000s");
    }

    #[test]
    fn an_item_that_is_mostly_down_breaks_it_however_often_it_starts() {
        let down_for = |seconds: f64| {
            let turn = |history: History, turn: u32| {
                let at = f64::from(turn) * 20.0;
                history.at(at).work(1, Revoke).at(at + seconds).acquire(1, 1)
            };
            (0..12).fold(History::formed(3).acquire(1, 1), turn)
        };
        down_for(9.0).holds("work-available");
        down_for(11.0).breaks("work-available", "of the last 180s");
    }

    #[test]
    fn a_frozen_owner_runs_nothing() {
        let frozen = |length: u32| {
            let pause = format!(r#""do": "pause", "node": "n3", "for": "{length}s""#);
            History::formed(3).acquire(3, 1).step(&pause).at(length.into()).resume(3)
        };
        frozen(44).holds("work-available");
        frozen(46).breaks("work-available", "until 46.000s");
    }

    #[test]
    fn nothing_is_owed_without_a_majority_or_an_eligible_member() {
        orphaned().crash(4).crash(3).not_judged("work-available", "lost their majority at 1.000s");
        History::formed_with(3, |it| it.work.role = Some("db".into())).not_judged("work-available", "eligible");
    }
}
