//! Rules whose effect no invariant sees: timing, balance, traffic and the reason for a stop.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use quorate_core::{FrameKind, Item, Status, StopReason};
use quorate_sim::{Ending, Fact, Node, NodeState, Observation, Observer, Time, WorkAction};

use super::{builtin, observed, outcomes, parsed, running, simulation};

fn first(observations: &[Observation], is_it: impl Fn(&Fact) -> bool) -> Time {
    observations.iter().find(|seen| seen.at >= Time::ZERO && is_it(&seen.fact)).expect("it happens").at
}

fn reported(observations: &[Observation], node: u32, as_status: Status) -> Time {
    first(
        observations,
        |fact| matches!(*fact, Fact::Member { member, status, .. } if member.address == Node(node) && status == as_status),
    )
}

fn final_owners(observations: &[Observation]) -> BTreeMap<Item, u32> {
    let acquired = |seen: &Observation| match seen.fact {
        Fact::Work { by, item, action: WorkAction::Acquire, .. } => Some((item, by.address.0)),
        _ => None,
    };
    observations.iter().filter_map(acquired).collect()
}

#[test]
fn failover_waits_for_stable_after_and_then_for_the_margin() {
    for seed in 0..10 {
        let (_, seen) = observed(builtin("lowest-address-dies-alone"), seed);
        let unreachable = first(&seen, |fact| matches!(fact, Fact::Reachability { .. }));
        let acquired = first(&seen, |fact| matches!(fact, Fact::Work { action: WorkAction::Acquire, .. }));
        assert_eq!(reported(&seen, 1, Status::Down).since(unreachable).as_secs(), 20);
        assert_eq!(acquired.since(reported(&seen, 1, Status::Removed)).as_secs(), 20);
    }
}

#[test]
fn a_joiner_is_weakly_up_once_the_leader_has_been_stalled_for_long_enough() {
    let (_, seen) = observed(builtin("operator-downs-without-a-strategy"), 0);
    let unreachable = first(&seen, |fact| matches!(fact, Fact::Reachability { .. }));
    assert!((7..=8).contains(&reported(&seen, 6, Status::WeaklyUp).since(unreachable).as_secs()));
    assert!(reported(&seen, 6, Status::Up) > reported(&seen, 4, Status::Down));
}

#[test]
fn the_singleton_stays_on_the_oldest_eligible_member_and_shards_end_up_even() {
    let scenario = parsed(
        r#"{"nodes": 3, "work": {"singletons": 1, "shards": 9, "handoff": "1s", "role": "db"},
            "roles": {"n0": ["db"], "n2": ["db"], "n4": ["db"], "n5": ["db"]},
            "steps": [{"at": "1s", "do": "join", "node": "n5"}, {"at": "20s", "do": "join", "node": "n0"},
                      {"at": "20s", "do": "join", "node": "n4"}, {"at": "40s", "do": "leave", "node": "n2"}]}"#,
    );
    for seed in 0..20 {
        let mut owners = final_owners(&observed(scenario.clone(), seed).1);
        assert_eq!(owners.remove(&Item(0)), Some(5));
        assert_eq!([0, 4, 5].map(|node| owners.values().filter(|&&owner| owner == node).count()), [3; 3]);
    }
}

#[test]
fn every_special_case_of_a_leave_ends_as_left() {
    let leave = |at, node| format!(r#"{{"at": "{at}", "do": "leave", "node": "n{node}"}}"#);
    let join = r#"{"at": "1s", "do": "join", "node": "n4"}"#;
    for (nodes, steps, leavers) in [
        (1, leave("1s", 1), vec![1]),
        (3, [1, 2, 3].map(|node| leave("1s", node)).join(","), vec![1, 2, 3]),
        (3, [leave("1s", 2), leave("1100ms", 2)].join(","), vec![2]),
        (3, [join, &leave("1s", 4)].join(","), vec![4]),
        (3, [join, &leave("1007ms", 4)].join(","), vec![4]),
        (3, [join, &leave("1100ms", 4)].join(","), vec![4]),
    ] {
        let work = r#"{"singletons": 1, "shards": 4, "handoff": "1s"}"#;
        for outcome in outcomes(parsed(&format!(r#"{{"nodes": {nodes}, "work": {work}, "steps": [{steps}]}}"#)), 30) {
            assert_eq!(outcome.violations, [], "{steps}, seed {}", outcome.seed);
            for &leaver in &leavers {
                assert_eq!(outcome.nodes[&Node(leaver)], NodeState::Ended(Ending::Stopped(StopReason::Left)));
            }
        }
    }
}

#[test]
fn work_that_will_not_stop_is_revoked_in_time_for_the_leaver_to_be_removed() {
    let scenario = builtin("clean-leave").with_work(1, 8, Duration::from_secs(600));
    let (outcome, seen) = observed(scenario, 0);
    let revoked = first(&seen, |fact| matches!(fact, Fact::Work { action: WorkAction::Revoke, .. }));
    assert_eq!(revoked.since(reported(&seen, 3, Status::Leaving)), Duration::from_secs(25));
    assert_eq!(outcome.nodes[&Node(3)], NodeState::Ended(Ending::Stopped(StopReason::Left)));
}

#[test]
fn a_leaver_that_nobody_can_remove_says_that_it_ran_into_the_deadline() {
    let (outcome, _) = observed(builtin("leave-without-convergence"), 0);
    assert_eq!(outcome.nodes[&Node(3)], NodeState::Ended(Ending::Stopped(StopReason::LeaveDeadline)));
}

#[test]
fn a_process_that_wakes_from_a_pause_accuses_nobody() {
    for seed in 0..20 {
        let (_, seen) = observed(
            parsed(r#"{"nodes": 5, "steps": [{"at": "1s", "do": "pause", "node": "n2", "for": "9s"}]}"#),
            seed,
        );
        let accused = seen.iter().filter_map(|seen| match seen.fact {
            Fact::Reachability { member, .. } => Some(member.address),
            _ => None,
        });
        assert_eq!(accused.collect::<BTreeSet<_>>(), BTreeSet::from([Node(2)]));
    }
}

#[test]
fn the_ring_closes_over_a_mass_failure() {
    let crashes: Vec<_> =
        (12..=20).map(|node| format!(r#"{{"at": "1s", "do": "crash", "node": "n{node}"}}"#)).collect();
    let text = format!(r#"{{"nodes": 20, "settings": {{"watchers": "2"}}, "steps": [{}]}}"#, crashes.join(","));
    for outcome in outcomes(parsed(&text).with_setting("down-all-when-unstable", "off"), 10) {
        assert_eq!((running(&outcome), &outcome.violations[..]), ((1..=11).collect(), &[][..]));
    }
}

/// The frames that n7 sends once all is quiet.
#[derive(Default)]
struct Traffic(Vec<(FrameKind, usize)>);

impl Observer for Traffic {
    fn observe(&mut self, seen: &Observation) {
        if let Fact::Frame { from: Node(7), kind, bytes, .. } = seen.fact
            && (60..70).contains(&seen.at.since(Time::ZERO).as_secs())
        {
            self.0.push((kind, bytes));
        }
    }

    fn wants_frames(&self) -> bool {
        true
    }
}

#[test]
fn two_hundred_nodes_complete_a_leave_and_then_send_only_heartbeats_and_statuses() {
    let mut scenario = builtin("clean-leave");
    scenario.nodes = 200;
    let mut traffic = Traffic::default();
    let outcome = simulation(scenario).observe(0, &mut traffic).unwrap();
    assert_eq!(outcome.violations, []);
    assert_eq!(outcome.nodes[&Node(3)], NodeState::Ended(Ending::Stopped(StopReason::Left)));

    let count = |wanted| traffic.0.iter().filter(|(kind, _)| *kind == wanted).count();
    // Twenty heartbeats in ten seconds to each of nine peers, and as many replies.
    assert_eq!((count(FrameKind::Heartbeat), count(FrameKind::Gossip)), (2 * 20 * 9, 10));
    assert!(traffic.0.iter().all(|&(_, bytes)| bytes < 1000));
}
