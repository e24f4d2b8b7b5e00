//! What a larger cluster costs, in simulated time and bytes.

use std::collections::BTreeSet;

use quorate_core::Status;
use quorate_sim::scenario::Action;
use quorate_sim::{Fact, Node, NodeState, Observation, Observer, Scenario, Time};

use super::{SECOND, runs, simulation};

struct BytesSent(usize);

impl Observer for BytesSent {
    fn observe(&mut self, observation: &Observation) {
        if let (Fact::Frame { bytes, .. }, true) = (&observation.fact, observation.at >= Time::ZERO) {
            self.0 += bytes;
        }
    }

    fn wants_frames(&self) -> bool {
        true
    }
}

#[test]
fn an_idle_node_sends_at_most_200_bytes_a_second_at_any_size() {
    for nodes in [5, 200] {
        let (scenario, mut sent) = (Scenario::new(nodes), BytesSent(0));
        let seconds = scenario.settle.unwrap_or(Scenario::DEFAULT_SETTLE).as_secs() as usize;
        simulation(scenario).observe(0, &mut sent).unwrap();
        let rate = sent.0 / seconds / nodes as usize;
        println!("{nodes} nodes: {rate} bytes per node per second");
        assert!((100..=200).contains(&rate));
    }
}

#[test]
fn ten_members_that_crash_together_go_within_seven_seconds_and_three_views() {
    for victims in [1..=10, 51..=60] {
        let crashes = victims.clone().map(|victim| Action::crash(Node(victim)));
        let mut scenario = crashes.fold(Scenario::new(100), |scenario, crash| scenario.at(SECOND, crash));
        scenario.settle = Some(15 * SECOND);
        for run in runs(scenario, 5) {
            let reports: Vec<_> =
                victims.clone().flat_map(|victim| run.reports(Node(victim), Status::Removed)).collect();
            assert_eq!(reports.len(), 10 * 90);
            let views: BTreeSet<Time> = reports.iter().filter(|(_, by)| *by == Node(100)).map(|&(at, _)| at).collect();
            // The silence of all but the old leader counts only from the takeover.
            let limit = if victims.contains(&1) { 7 * SECOND } else { 5 * SECOND };
            assert!(views.len() <= 3 && reports.iter().all(|&(at, _)| at <= Time::ZERO + SECOND + limit), "{views:?}");
        }
    }
}

/// The timeouts are short, so that a few hundred joiners weigh on the link as thousands would with the defaults.
#[test]
fn the_views_that_a_crowd_of_joiners_needs_do_not_starve_the_heartbeats() {
    let quiet = r#"{
        "nodes": 3, "work": {"shards": 6}, "settle": "1s",
        "network": {"latency": "0.1ms..0.2ms", "bandwidth": "1Gbit/s"},
        "settings": {"heartbeat": "10ms", "unreachable-after": "40ms", "down-after": "100ms", "lease": "100ms"}
    }"#;
    let join = |scenario: Scenario, node| scenario.at(SECOND / 10, Action::join(Node(node)));
    let scenario = (4..=600).fold(Scenario::parse(quiet.as_bytes()).unwrap(), join);
    let outcome = simulation(scenario).run(0).unwrap();
    assert_eq!(outcome.violations, []);
    assert_eq!((outcome.marks.get("lease-lapse"), outcome.marks.get("takeover")), (None, None));
    let NodeState::Running(view) = &outcome.nodes[&Node(600)] else { panic!("n600 has ended") };
    assert_eq!(view.members.iter().filter(|(_, status)| *status == Status::Up).count(), 600);
}

/// The rounds alone take two fifths of the leader's time, so most answers to a new leader come late.
#[test]
fn pings_to_a_late_crowd_do_not_overload_a_new_leader() {
    let scenario = r#"{
        "nodes": 1000, "settle": "12s",
        "network": {"latency": "0.1ms..0.5ms", "frame-cost": "100us"},
        "steps": [{"at": "3s", "do": "crash", "node": "leader"}]
    }"#;
    let outcome = simulation(Scenario::parse(scenario.as_bytes()).unwrap()).run(0).unwrap();
    assert_eq!(outcome.violations, []);
    assert_eq!((outcome.marks.get("takeover"), outcome.marks.get("leader-steps-aside")), (Some(&1), None));
    let NodeState::Running(view) = &outcome.nodes[&Node(1000)] else { panic!("n1000 has ended") };
    assert_eq!(view.members.len(), 999);
}

#[test]
fn a_member_behind_a_broken_link_is_found_among_a_crowd_of_the_dead() {
    let broken_link = r#"{
        "nodes": 200, "settle": "15s", "steps": [{"at": "1s", "do": "drop", "from": "n1", "to": "n200"}]
    }"#;
    let crash = |scenario: Scenario, node| scenario.at(SECOND, Action::crash(Node(node)));
    let scenario = (101..=180).fold(Scenario::parse(broken_link.as_bytes()).unwrap(), crash);
    let outcome = simulation(scenario).run(0).unwrap();
    let NodeState::Running(view) = &outcome.nodes[&Node(200)] else { panic!("n200 has ended") };
    assert_eq!(view.members.len(), 120);
}
