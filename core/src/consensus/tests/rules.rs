//! Rules that a simulated cluster cannot show: settings, commands and queries that only an embedder has.

use std::sync::Arc;
use std::time::Duration;

use super::cluster::{Cluster, Report, id};
use crate::consensus::frames::{AgreedView, Delta, Seat};
use crate::consensus::{Config, Consensus};
use crate::settings::Configure;
use crate::{
    Command, Effect, Effects, Founding, Input, Inspect, Instant, Item, Now, Profile, Protocol, Refusal, Start, Status,
    WorkPlan,
};

fn obey(cluster: &mut Cluster, at: u8, command: Command<u8>) -> Vec<Report> {
    let mut all = Vec::new();
    cluster.step(at, Input::Command(command), &mut |_, reports| all.extend_from_slice(reports));
    all
}

#[test]
fn settings_that_cannot_work_are_refused() {
    for (setting, value, cause) in [("lease", "2999ms", "six times `heartbeat`"), ("max-drift", "1", "below 1")] {
        let mut config = Config::default();
        config.set(setting, value).unwrap();
        let error = Consensus::new(config, Start::new(id(0)), Now::default()).unwrap_err().to_string();
        assert!(error.contains(setting) && error.contains(cause), "{error}");
    }
}

#[test]
fn refused_commands_say_why() {
    let mut cluster = Cluster::formed(3, &WorkPlan::default());
    cluster.run(Duration::from_secs(2));
    cluster.launch(&WorkPlan::default());
    for (at, command, refusal) in [
        (3, Command::Down(0), Some(Refusal::NotAMember)),
        (1, Command::Down(9), Some(Refusal::UnknownMember)),
        (0, Command::Recover { generation: 2 }, Some(Refusal::QuorumAnswers)),
        (1, Command::Recover { generation: 2 }, Some(Refusal::QuorumAnswers)),
        (1, Command::RaiseGeneration(1), Some(Refusal::GenerationNotHigher(1))),
        (1, Command::Down(2), None),
        (1, Command::Down(2), Some(Refusal::InProgress)),
        (1, Command::Leave, None),
        (1, Command::Leave, Some(Refusal::InProgress)),
    ] {
        let reports = obey(&mut cluster, at, command.clone());
        assert_eq!(reports.last(), refusal.map(Effect::Refused).as_ref(), "{command:?}");
    }
}

#[test]
fn the_view_names_the_leader_the_owners_and_the_lease() {
    let mut cluster = Cluster::formed(3, &WorkPlan::numbered(1, 0, None).unwrap());
    cluster.run(Duration::from_secs(2));
    for process in &cluster.processes {
        let view = process.node.view();
        assert!(view.members().iter().map(|member| (member.id, member.status)).eq((0..3).map(|n| (id(n), Status::Up))));
        assert_eq!(view.leader().map(|leader| leader.id), Some(id(0)));
        assert_eq!(view.owner(Item(0)).map(|owner| owner.id), Some(id(0)));
        let left = process.node.lease_expiry().unwrap().since(process.clock);
        assert!(Duration::from_secs(4) < left && left <= Config::default().lease, "{left:?}");
    }
}

#[test]
fn a_late_join_does_not_stop_a_leaver_before_a_quorum_knows_of_its_removal() {
    let mut cluster = Cluster::formed(3, &WorkPlan::default());
    cluster.launch(&WorkPlan::default());
    let late_join = cluster.in_flight[0].clone();
    cluster.run(Duration::from_secs(2));
    obey(&mut cluster, 3, Command::Leave);
    let is_removed = |cluster: &Cluster| !cluster.processes[0].replica().unwrap().view.members.contains(id(3));
    while !is_removed(&cluster) {
        match cluster.in_flight.pop_front() {
            Some(frame) => cluster.deliver(&frame, &mut |_, _| {}),
            None => (0..4).for_each(|at| cluster.wait(at, Duration::from_millis(1), &mut |_, _| {})),
        }
    }
    let answers = |cluster: &Cluster| {
        let mut cluster = Cluster { in_flight: Default::default(), ..cluster.clone() };
        cluster.deliver(&late_join, &mut |_, _| {});
        cluster.in_flight.len()
    };
    assert_eq!(answers(&cluster), 0);
    cluster.run(Duration::from_secs(1));
    assert_eq!(answers(&cluster), 1);
}

#[test]
fn new_seeds_replace_the_old_at_once() {
    let mut start = Start::new(id(5));
    (start.seeds, start.founding) = (vec![6], Founding::Agreed);
    let mut node = Consensus::new(Config::default(), start, Now::default()).unwrap();
    let mut asked = |input| {
        let mut effects = Effects::default();
        node.step(Now::default(), input, &mut effects);
        let sends =
            effects.drain().filter_map(|effect| if let Effect::Send { to, .. } = effect { Some(to) } else { None });
        (sends.collect::<Vec<u8>>(), node.next_tick())
    };
    assert_eq!(asked(Input::Tick).0, [6]);
    assert_eq!(asked(Input::Command(Command::Seeds(vec![5, 7]))), (vec![], Some(Instant::ZERO)));
    assert_eq!(asked(Input::Tick).0, [7]);
}

#[test]
fn a_delta_shares_its_result_only_between_holders_of_the_same_view() {
    let founded = |founder| AgreedView::founded(id(founder), Profile::default(), Seat::Member, WorkPlan::default(), 1);
    let [ours, theirs] = [0, 1].map(founded).map(Arc::new);
    let delta = Delta::after(&ours);
    assert!(Arc::ptr_eq(&delta.apply_shared(&ours), &delta.apply_shared(&ours)));
    assert_eq!(delta.apply_shared(&theirs).cluster, theirs.cluster);
}
