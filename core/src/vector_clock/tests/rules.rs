//! Rules that need a particular frame at a particular moment, which a scenario cannot arrange.

use super::cluster::{Cluster, NODES, Sent};
use crate::vector_clock::marks;
use crate::{Command, Effect, Founding, Input, Inspect, Item, Profile, Refusal, Status, StopReason, WorkPlan};

fn statuses(cluster: &Cluster, node: u8) -> Vec<(u8, Status)> {
    cluster.processes[&node].view().members().iter().map(|member| (member.id.address, member.status)).collect()
}

fn all_up(nodes: impl IntoIterator<Item = u8>) -> Vec<(u8, Status)> {
    nodes.into_iter().map(|node| (node, Status::Up)).collect()
}

/// Starts node 5 behind a split, and carries its probe and the offer across. Returns the join that it sends.
fn apply_by_hand(cluster: &mut Cluster, work: WorkPlan) -> Sent {
    cluster.split = 1 << 5;
    cluster.start_with(5, |start| (start.seeds, start.work) = (vec![0], work));
    cluster.input(5, Input::Tick);
    for _ in 0..2 {
        cluster.deliver(last_frame(cluster));
    }
    last_frame(cluster)
}

fn last_frame(cluster: &Cluster) -> Sent {
    cluster.history.last().unwrap().clone()
}

#[test]
fn a_late_join_from_a_dead_process_does_not_down_its_successor() {
    let mut cluster = Cluster::formed(1);
    let late_join = apply_by_hand(&mut cluster, WorkPlan::numbered(1, 4, None).unwrap());
    cluster.split = 0;
    cluster.start_with(5, |start| start.seeds = vec![0]);
    cluster.run(12);
    assert_eq!(cluster.deliver(late_join), [Effect::Mark(marks::STALE_TICKET)]);
    cluster.run(40);
    assert_eq!(statuses(&cluster, 0), all_up(0..=5));
}

#[test]
fn a_joiner_with_other_work_is_refused_with_the_reason() {
    let mut cluster = Cluster::formed(2);
    let join = apply_by_hand(&mut cluster, WorkPlan::numbered(2, 3, None).unwrap());
    cluster.deliver(join);
    let effects = cluster.deliver(last_frame(&cluster));
    assert!(matches!(&effects[..], [Effect::Stop(StopReason::Refused(reason))] if reason.contains("shard groups")));
    assert_eq!(statuses(&cluster, 0), all_up(0..NODES));
}

#[test]
fn the_lowest_seed_founds_only_when_all_others_have_answered() {
    let mut cluster = Cluster::formed(3);
    cluster.processes.clear();
    (0..NODES - 1).for_each(|node| cluster.start(node, Founding::Agreed));
    cluster.run(100);
    assert_eq!(statuses(&cluster, 0), [(0, Status::Joining)]);
    cluster.start(NODES - 1, Founding::Agreed);
    cluster.run(60);
    assert!((0..NODES).all(|node| statuses(&cluster, node) == all_up(0..NODES)));

    cluster.start(0, Founding::Agreed);
    cluster.run(100);
    assert_eq!(statuses(&cluster, 0), all_up(0..NODES));
}

#[test]
fn new_seeds_let_a_stranded_joiner_in_with_its_profile() {
    let mut cluster = Cluster::formed(4);
    let profile = Profile::default().with_metadata("http", "10.0.0.5:80").unwrap();
    cluster.start_with(5, |start| (start.seeds, start.profile) = (vec![7], profile.clone()));
    cluster.run(20);
    assert_eq!(statuses(&cluster, 5), [(5, Status::Joining)]);
    cluster.input(5, Input::Command(Command::Seeds(vec![2])));
    cluster.run(40);
    assert_eq!(statuses(&cluster, 0), all_up(0..=5));
    let view = cluster.processes[&3].view();
    assert_eq!(view.members()[5].profile, profile);
    assert_eq!(view.owner(Item(0)).map(|owner| owner.id.address), Some(0));
}

#[test]
fn commands_that_cannot_be_carried_out_say_why() {
    let mut cluster = Cluster::formed(5);
    cluster.start_with(5, |start| start.seeds.clear());
    cluster.run(1);
    cluster.input(1, Input::Command(Command::Leave));
    cluster.input(1, Input::Command(Command::Down(2)));
    for (node, command, refusal) in [
        (1, Command::Leave, Refusal::InProgress),
        (1, Command::Down(2), Refusal::InProgress),
        (1, Command::Down(9), Refusal::UnknownMember),
        (1, Command::Recover { generation: 2 }, Refusal::Unsupported),
        (5, Command::Down(1), Refusal::NotAMember),
    ] {
        assert_eq!(cluster.input(node, Input::Command(command)), [Effect::Refused(refusal)]);
    }
}

#[test]
fn a_removed_leaver_stays_until_everybody_knows() {
    for seed in 0..20 {
        let mut cluster = Cluster::formed(seed);
        cluster.input(3, Input::Command(Command::Leave));
        for _ in 0..40 {
            if cluster.processes.contains_key(&3) {
                cluster.run(1);
            }
        }
        assert!(!cluster.processes.contains_key(&3), "seed {seed}");
        for node in [0, 1, 2, 4] {
            assert_eq!(statuses(&cluster, node), all_up([0, 1, 2, 4]), "seed {seed}");
        }
    }
}
