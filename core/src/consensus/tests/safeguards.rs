//! Rules that matter only when faults coincide more closely than a hunt makes them, so each is set up by hand.

use std::time::Duration;

use super::cluster::{Cluster, Frame, Report, id};
use super::world::{World, millis, secs};
use crate::consensus::Config;
use crate::consensus::frames::{Ballot, Body, Message};
use crate::{Command, Effect, Event, Incarnation, Input, Inspect, Item, Status, WorkPlan};

/// Lets `millis` pass for the processes that are `awake`, losing the frames that do not pass. Gives all reports.
fn run(cluster: &mut Cluster, awake: &[u8], millis: u64, passes: impl Fn(&Frame) -> bool) -> Vec<Report> {
    let mut all = Vec::new();
    for _ in 0..millis / 10 {
        for &at in awake {
            cluster.wait(at, Duration::from_millis(10), &mut |_, reports| all.extend_from_slice(reports));
        }
        while let Some(frame) = cluster.in_flight.pop_front() {
            if awake.contains(&frame.to) && passes(&frame) {
                cluster.deliver(&frame, &mut |_, reports| all.extend_from_slice(reports));
            }
        }
    }
    all
}

fn replies(cluster: &Cluster, frame: &Frame) -> Vec<Body<u8>> {
    let mut cluster = Cluster { in_flight: Default::default(), ..cluster.clone() };
    cluster.deliver(frame, &mut |_, _| {});
    cluster.in_flight.iter().map(|frame| frame.message.body.clone()).collect()
}

/// Lets `millis` pass for process `from` alone, and takes the last frame that it sent to `to`.
fn last_sent(cluster: &mut Cluster, from: u8, to: u8, millis: u64) -> Frame {
    cluster.wait(from, Duration::from_millis(millis), &mut |_, _| {});
    let frames = std::mem::take(&mut cluster.in_flight);
    Frame::clone(frames.iter().rfind(|frame| frame.to == to).unwrap())
}

fn settled(size: u8, work: &WorkPlan) -> Cluster {
    let mut cluster = Cluster::formed(size, work);
    cluster.run(Duration::from_secs(2));
    cluster
}

#[test]
fn a_voter_that_has_promised_refuses_the_old_leaders_round() {
    let mut cluster = settled(3, &WorkPlan::default());
    let round = last_sent(&mut cluster, 0, 2, 500);
    assert!(matches!(replies(&cluster, &round)[..], [Body::Answer(_)]));

    run(&mut cluster, &[1, 2], 2500, |frame| !matches!(frame.message.body, Body::Propose(_)));
    assert!(cluster.processes[2].replica().unwrap().acceptor.promised() > Ballot::FIRST);
    assert!(matches!(replies(&cluster, &round)[..], [Body::Outbid(_)]));
}

#[test]
fn a_voter_supports_a_candidate_only_if_it_misses_the_leader_too() {
    let mut cluster = settled(3, &WorkPlan::default());
    let canvass = last_sent(&mut cluster, 1, 2, 2100);
    assert_eq!((&canvass.message.body, replies(&cluster, &canvass)), (&Body::Canvass, vec![]));
    last_sent(&mut cluster, 2, 1, 2300);
    assert_eq!(replies(&cluster, &canvass), [Body::Support]);
}

#[test]
fn a_joiner_answers_the_challenges_of_one_cluster_only() {
    let mut cluster = settled(3, &WorkPlan::default());
    cluster.launch(&WorkPlan::default());
    let join = cluster.in_flight.pop_front().unwrap();
    cluster.deliver(&join, &mut |_, _| {});
    let challenge = last_sent(&mut cluster, 0, 3, 0);
    let foreign = Frame { message: Message { cluster: Incarnation(7), ..challenge.message.clone() }, ..challenge };
    assert!(matches!(replies(&cluster, &foreign)[..], [Body::Apply(_)]));
    cluster.deliver(&challenge, &mut |_, _| {});
    assert_eq!(replies(&cluster, &foreign), []);
}

#[test]
fn a_joiner_gets_no_vote_until_it_has_a_view() {
    let mut cluster = settled(3, &WorkPlan::default());
    cluster.launch(&WorkPlan::default());
    let status = |cluster: &Cluster| cluster.processes[0].replica().unwrap().view.members.get(id(3)).unwrap().status;
    run(&mut cluster, &[0, 1, 2, 3], 1000, |frame| frame.to != 3 || frame.message.body.update().is_none());
    assert_eq!(status(&cluster), Status::Joining);
    run(&mut cluster, &[0, 1, 2, 3], 1000, |_| true);
    assert_eq!(status(&cluster), Status::Up);
}

#[test]
fn a_removed_leaver_stays_until_it_hears_that_a_quorum_knows() {
    let mut cluster = settled(3, &WorkPlan::default());
    let stops = |reports: Vec<Report>| reports.iter().any(|report| matches!(report, Effect::Stop(_)));
    cluster.step(2, Input::Command(Command::Leave), &mut |_, _| {});
    assert!(!stops(run(&mut cluster, &[0, 1, 2], 1000, |frame| !matches!(frame.message.body, Body::Farewell(_)))));
    assert!(!cluster.processes[2].replica().unwrap().view.members.contains(id(2)));
    assert!(stops(run(&mut cluster, &[0, 1, 2], 1000, |_| true)));
}

#[test]
fn after_a_recovery_work_waits_for_every_old_lease() {
    let mut cluster = settled(3, &WorkPlan::numbered(1, 0, None).unwrap());
    let acquires = |reports: Vec<Report>| reports.iter().any(|report| matches!(report, Effect::Acquire { .. }));
    run(&mut cluster, &[2], 3000, |_| true);
    cluster.step(2, Input::Command(Command::Recover { generation: 2 }), &mut |_, _| {});
    // The poll takes 2 s, and the failover wait 7.3 s.
    assert!(!acquires(run(&mut cluster, &[2], 9300, |_| true)));
    assert!(acquires(run(&mut cluster, &[2], 100, |_| true)));
}

#[test]
fn silence_during_a_blackout_does_not_count_towards_eviction() {
    let mut cluster = settled(3, &WorkPlan::default());
    let is_member = |cluster: &Cluster| cluster.processes[0].replica().unwrap().view.members.contains(id(2));
    // Too short for the leader to resign. With the rest, process 2 is silent for longer than `down-after`.
    run(&mut cluster, &[0], 1700, |_| false);
    run(&mut cluster, &[0, 1], 3800, |_| true);
    assert!(is_member(&cluster));
    run(&mut cluster, &[0, 1], 1000, |_| true);
    assert!(!is_member(&cluster));
}

#[test]
fn a_leader_that_wakes_from_a_pause_accuses_nobody_of_its_own_silence() {
    let mut cluster = settled(3, &WorkPlan::default());
    let accuses = |reports: &[Report]| {
        reports.iter().any(|report| matches!(report, Effect::Event(Event::Reachability { reachable: false, .. })))
    };
    cluster.pause(0, Duration::from_secs(3), &mut |_, reports| assert!(!accuses(reports)));
    assert!(!accuses(&run(&mut cluster, &[0], 1000, |_| false)));
    assert!(accuses(&run(&mut cluster, &[0], 2000, |_| false)));
}

#[test]
fn a_leaders_own_lease_counts_from_when_it_sent_the_round() {
    let mut world = World::settled(3, 3, &WorkPlan::default());
    world.node(0).lag = millis(200);
    world.run(secs(1));
    for _ in 0..10 {
        world.run(millis(100));
        let expiry = world.node(0).process.as_ref().unwrap().lease_expiry().unwrap();
        assert!(expiry.since(world.now) <= Config::default().lease - millis(400));
    }
}

#[test]
fn a_paused_owner_revokes_in_its_first_step_whatever_the_input() {
    let mut world = World::settled(1, 1, &WorkPlan::numbered(1, 0, None).unwrap());
    world.pause(0, secs(8));
    world.run(secs(7));
    world.command(0, Command::Down(9));
    assert_eq!(world.log[0].2, Effect::Revoke(Item(0)));
}

/// Starts node 2 beside two members, and keeps a copy of its application.
fn with_application(arrives: bool) -> (World, Frame) {
    let (mut world, mut copy) = (World::new(Config::default(), 3, 1, &WorkPlan::default()), None);
    world.settle(0..2);
    world.start(2);
    world.run_with(millis(100), |frame| {
        let is_application = matches!(frame.message.body, Body::Apply(_));
        copy = copy.take().or(is_application.then(|| frame.clone()));
        arrives || !is_application
    });
    (world, copy.unwrap())
}

#[test]
fn the_late_application_of_a_dead_process_does_not_evict_its_successor() {
    let (mut world, late) = with_application(false);
    world.start(2);
    world.run(millis(100));
    world.post(world.now, late);
    world.run(millis(100));
    assert!(world.is_whole() && world.times(|effect| matches!(effect, Effect::Stop(_))).is_empty());
}

#[test]
fn a_repeated_application_does_not_bring_a_removed_member_back() {
    let (mut world, late) = with_application(true);
    world.command(2, Command::Leave);
    world.run(millis(100));
    world.post(world.now, late);
    world.run(millis(100));
    assert_eq!(world.view(0).members().len(), 2);
}
