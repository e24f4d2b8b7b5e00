use std::time::Duration;

use super::{Breaches, Check, Closing, LONG_RUN, Rule};
use crate::Time;
use crate::judge::ledger::Pid;
use crate::judge::premises::{Premises, Span, Spans};

pub(super) const RULE: Rule = Rule {
    name: "work-available",
    about: "Work is never down for long beside healthy members.",
    details: "Broken when the sound are enough to run the cluster and one of them is eligible, yet an item has had no \
        owner for the grace plus `handoff`, or for more than half of the last four graces. A fault that strikes a sound \
        process starts the grace afresh, and an outage that begins with one is no part of the half. Nothing that the other processes do excuses anything. Enough is a majority of the members, \
        with a seed if seeds founded the cluster by agreement, or else all of those seeds. An item that keeps \
        failing does not run, and may be tried three times on each machine, not counting a try that a \
        `raise-generation` cuts short. A release that hangs must be revoked after \
        `leave-deadline` less `down-after`.",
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
            for items in ledger.like_items() {
                let possible = premises.work_is_possible(deployment, items[0]);
                let due = premises.recovered(&possible);
                judged |= !possible.is_empty();
                for item in items {
                    let gaps: Vec<Span> = ledger.gaps(deployment, item, premises.horizon).collect();
                    let excused = premises.excuses(deployment, item, &possible);
                    let allowed = premises.grace + ledger.terms.handoff;
                    let overdue = due.and(&excused.prolonged(allowed).not());
                    let too_long = gaps.iter().find_map(|&(from, until)| {
                        // A member that cannot report its release is waited for as long as any leaver is.
                        let wait =
                            ledger.terms.capabilities.timing.leave_deadline * u32::from(unreported.contains(from));
                        let (at, _) = overdue.within((from + allowed + wait, until)).next()?;
                        Some((at, Outage::Unbroken((from, until))))
                    });
                    let stuck =
                        ledger.mishaps(item).iter().filter(|it| ledger.deployment(it.by) == deployment).find_map(
                            |hang| {
                                Some((premises.missed_deadline(hang)?, Outage::Hung { by: hang.by, asked: hang.from }))
                            },
                        );
                    let outage =
                        stuck.or(too_long).or_else(|| sawtooth(&gaps, &possible.and(&excused.not()), premises));
                    found.extend(outage.map(|(at, how)| (at, item, how)));
                }
            }
        }
        found.sort_by_key(|&(at, item, _)| (at, item));
        for (at, item, outage) in found {
            breaches.add(at.min(end), ledger, &[], || {
                let item = ledger.terms.item_name(item);
                let what = match outage {
                    Outage::Hung { by, asked } => {
                        return format!(
                            "{} still held {item} past the deadline of a release that began at {asked} and hung.",
                            ledger.name(by)
                        );
                    }
                    Outage::Unbroken((from, until)) if until > end => format!("from {from} to the end"),
                    Outage::Unbroken((from, until)) => format!("from {from} until {until}"),
                    Outage::Broken(total) => {
                        format!("for {}s of the last {}s", total.as_secs(), (premises.grace * LONG_RUN).as_secs())
                    }
                };
                format!("{item} ran nowhere {what}, though enough nodes were healthy to run it.")
            });
        }
        judged.then_some(()).ok_or("no eligible member was ever sound beside enough others")?;
        premises.ends_with_enough()
    }
}

enum Outage {
    Unbroken(Span),
    Broken(Duration),
    Hung { by: Pid, asked: Time },
}

/// The first moment at which the item had been down for most of a long stretch, while it could have run.
fn sawtooth(gaps: &[Span], possible: &Spans, premises: &Premises<'_>) -> Option<(Time, Outage)> {
    let window = premises.grace * LONG_RUN;
    // No design can tell which sound member will be struck next. The rule for one unbroken outage judges these.
    let foreseeable = gaps.iter().filter(|&&(from, _)| !premises.blows.contains(from));
    let down: Vec<Span> = foreseeable.flat_map(|&gap| possible.within(gap)).collect();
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
    use crate::WorkAction::{Failed, Hung, Release, Released, Revoke};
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

    /// However fast a failover is, a cluster whose owners die twice as fast is mostly down.
    #[test]
    fn the_deaths_of_one_sound_owner_after_another_do_not_add_up_and_a_crash_loop_does() {
        let dies = |history: History, (turn, owner): (u32, u32)| {
            history
                .at(f64::from(turn) * 50.0)
                .acquire(owner, turn.into())
                .at(f64::from(turn) * 50.0 + 10.0)
                .crash(owner)
        };
        (0..4).zip(6..).fold(History::formed(9), dies).at(200.0).acquire(1, 9).holds("work-available");
        let again = |history: History, turn: u32| dies(history.at(f64::from(turn) * 50.0).join(9), (turn, 9));
        let looping = (1..4).fold(dies(History::formed(9), (0, 9)), again);
        looping.at(200.0).acquire(1, 9).breaks("work-available", "of the last 180s");
    }

    /// The item fails on `node` 4s after each start, for five seconds a turn from `start` on.
    fn attempts(history: History, node: u32, start: u32, turns: u32) -> History {
        (0..turns).map(|turn| f64::from(start + turn * 5)).fold(history, |history, at| {
            history.at(at).acquire(node, 1).at(at + 4.0).work(node, Failed).work(node, Revoke)
        })
    }

    fn fails(history: History, fields: &str) -> History {
        history.step(&format!(r#""do": "fail", "runs-for": "4s", {fields}"#))
    }

    #[test]
    fn an_item_that_keeps_failing_must_move_within_the_grace_of_its_third_attempt() {
        let stays = |turns| attempts(fails(History::formed(3), r#""node": "n1""#), 1, 0, turns);
        stays(11).at(58.0).acquire(2, 2).holds("work-available");
        stays(12).at(60.0).acquire(2, 2).breaks("work-available", "from 0.000s until 60.000s");
        let next_is_bad_too = attempts(fails(stays(11), r#""node": "n2""#), 2, 55, 3);
        next_is_bad_too.at(70.0).acquire(3, 2).holds("work-available");
        stays(3).at(15.0).acquire(2, 2).holds("work-stays");
    }

    /// No design can learn that an item fails from an attempt that its operator ends first.
    #[test]
    fn an_attempt_that_a_raised_generation_cuts_short_is_not_one_of_the_three() {
        let moves_at_60 = |between: fn(History) -> History| {
            let first = between(fails(History::formed(3), r#""node": "n1""#).acquire(1, 1).at(1.0)).at(2.0);
            attempts(first.work(1, Release).work(1, Released), 1, 5, 11).at(60.0).acquire(2, 2)
        };
        moves_at_60(|history| history.step(r#""do": "raise-generation", "node": "n2""#)).holds("work-available");
        moves_at_60(|history| history).breaks("work-available", "until 60.000s");
    }

    #[test]
    fn a_slow_release_of_a_doomed_attempt_is_not_the_designs_fault() {
        let slow = History::formed_with(3, |it| it.work.handoff = std::time::Duration::from_secs(150));
        let releasing = fails(slow, r#""node": "n1", "for": "2s""#).acquire(1, 1).at(1.0).work(1, Release);
        releasing.at(151.0).work(1, Released).acquire(2, 2).holds("work-available");
    }

    #[test]
    fn a_moment_on_a_sound_member_buys_no_more_attempts() {
        let round = |history: History, round: u32| {
            let end = f64::from(round * 16 + 15);
            attempts(history, 1, round * 16, 3).at(end).acquire(2, 2).at(end + 0.5).work(2, Revoke)
        };
        let bouncing = (0..9).fold(fails(History::formed(3), r#""node": "n1""#), round);
        bouncing.acquire(2, 2).breaks("work-available", "of the last 180s");
    }

    #[test]
    fn an_item_that_fails_everywhere_is_owed_only_once_the_fault_is_over() {
        let everywhere = || attempts(fails(History::formed(3), r#""for": "100s""#), 1, 0, 20);
        everywhere().at(101.0).acquire(1, 1).holds("work-available");
        everywhere().at(150.0).breaks("work-available", "to the end");
        let doomed = fails(History::formed(3), r#""items": "singleton-0""#).acquire(1, 1).settle(2.0);
        assert_eq!(doomed.findings().availability.unowned.len(), 1);
    }

    #[test]
    fn a_hung_release_gets_its_deadline_and_no_more() {
        let hung = || History::formed(3).acquire(1, 1).step(r#""do": "hang""#).at(1.0).work(1, Release).work(1, Hung);
        hung().at(26.0).work(1, Revoke).at(70.0).acquire(2, 2).holds("work-available");
        hung().at(26.0).work(1, Revoke).at(72.0).acquire(2, 2).breaks("work-available", "until 72.000s");
        hung().at(27.0).work(1, Revoke).acquire(2, 2).breaks("work-available", "n1 still held singleton-0");
        hung().breaks("work-available", "began at 1.000s and hung");
        hung().at(2.0).acquire(2, 2).breaks("single-owner", "n1 was still running it");
    }

    #[test]
    fn an_item_is_owed_only_while_a_member_declares_it() {
        let retired = || History::formed(3).declaring(&[1, 2], 0, 0).acquire(3, 1).at(1.0);
        retired().work(3, Revoke).breaks("work-available", "from 1.000s to the end");
        retired().work(3, Revoke).breaks("work-placed", "n3 is healthy");
        let gone = || retired().leave(3).left(3);
        gone().holds("work-available");
        gone().holds("work-placed");
        let availability = gone().findings().availability;
        assert!(availability.unowned.is_empty() && availability.longest_unowned.is_zero());
        assert_eq!(retired().crash(1).crash(2).at(2.0).crash(3).findings().availability.unowned.len(), 1);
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
