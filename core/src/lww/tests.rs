use std::sync::Arc;

use proptest::prelude::*;

use super::message::Frame;
use super::record::{Record, State};
use super::*;
use crate::seen_set::{self, SeenSet};
use crate::{Command, Effect, Event, Founding, Incarnation, Item, MemberId, Profile, Status, WallTime, Wire, WorkPlan};

const OWN: u8 = 2;
const STARTED_AT: i64 = 1_000_000_000;

type Sent = Vec<Effect<u8, Message<u8>>>;

fn at(millis: u64) -> Now {
    let wall = WallTime::from_micros((STARTED_AT + millis as i64) * 1000);
    Now { monotonic: Instant::from_micros(millis * 1000), wall }
}

fn start(founding: Founding, seeds: &[u8]) -> Start<u8> {
    let work = WorkPlan::numbered(1, 3, None).unwrap();
    Start { founding, seeds: seeds.to_vec(), work, ..Start::new(MemberId::new(OWN, Incarnation(OWN.into()))) }
}

fn step<P>(node: &mut P, millis: u64, input: Input<u8, Message<u8>>) -> Sent
where
    P: Protocol<Address = u8, Message = Message<u8>>,
{
    let mut out = Effects::default();
    node.step(at(millis), input, &mut out);
    out.drain().collect()
}

fn started(founding: Founding, seeds: &[u8]) -> Lww<u8> {
    let mut node = Lww::new(Config::default(), start(founding, seeds), at(0)).unwrap();
    step(&mut node, 0, Input::Tick);
    node
}

fn record(address: u8, state: State, version: i64) -> Record<u8> {
    Record { address, label: Incarnation(address.into()), state, version, profile: Profile::default() }
}

fn gossip(from: u8, records: &[Record<u8>]) -> Input<u8, Message<u8>> {
    Input::Message { from, message: Message(Frame::Gossip(Arc::new(records.to_vec()))) }
}

fn statuses(node: &impl Inspect<Address = u8>) -> Vec<(u8, Status)> {
    node.view().members().iter().map(|member| (member.id.address, member.status)).collect()
}

#[test]
fn a_message_is_two_words() {
    assert_eq!(size_of::<Message<u32>>(), 16);
}

#[test]
fn a_stranger_speaks_for_third_nodes_only_from_its_second_frame() {
    let mut node = started(Founding::Never, &[1]);
    let records = [record(1, State::Up, 5), record(3, State::Up, 5)];
    step(&mut node, 1, gossip(1, &records));
    assert_eq!(statuses(&node), [(1, Status::Up), (OWN, Status::Joining)]);
    step(&mut node, 2, gossip(1, &records));
    assert_eq!(statuses(&node), [(1, Status::Up), (OWN, Status::Joining), (3, Status::Up)]);
}

#[test]
fn a_node_never_learns_of_its_removal() {
    let mut node = started(Founding::Alone, &[]);
    step(&mut node, 1, gossip(1, &[record(1, State::Up, 5), record(OWN, State::Removed(at(1).wall), STARTED_AT + 9)]));
    assert_eq!(statuses(&node), [(1, Status::Up), (OWN, Status::Up)]);
}

#[test]
fn overdue_timers_fire_before_a_queued_frame_is_read() {
    let mut node = started(Founding::Alone, &[]);
    step(&mut node, 1, gossip(3, &[record(3, State::Up, 5)]));
    let effects = step(&mut node, 9_000, Input::Message { from: 3, message: Message(Frame::HeartbeatAck) });
    let down = Event::Member { member: MemberId::new(3, Incarnation(3)), status: Status::Down };
    assert!(effects.contains(&Effect::Event(down)));
    assert_eq!(node.next_tick(), Some(at(9_500).monotonic));
}

#[test]
fn only_a_tombstone_keeps_an_evicted_member_from_being_gossiped_back() {
    let lists_it_after = |tombstone_on_eviction, gossiped| {
        let config = Config { tombstone_on_eviction, ..Config::default() };
        let mut node = Lww::new(config, start(Founding::Alone, &[]), at(0)).unwrap();
        step(&mut node, 0, Input::Tick);
        step(&mut node, 1, gossip(3, &[record(3, State::Up, 5)]));
        step(&mut node, 9_000, gossip(4, &[record(4, State::Up, 5)]));
        assert_eq!(statuses(&node), [(OWN, Status::Up), (4, Status::Up)]);
        step(&mut node, 9_001, gossip(4, &[gossiped]));
        statuses(&node).contains(&(3, Status::Up))
    };
    let (ghost, restarted) = (record(3, State::Unreachable, 6), record(3, State::Up, STARTED_AT));
    assert!(lists_it_after(false, ghost.clone()));
    assert!(!lists_it_after(true, ghost));
    assert!(lists_it_after(true, restarted));
}

#[test]
fn agreed_founding_waits_for_every_seed_and_yields_to_a_cluster() {
    let mut node = started(Founding::Agreed, &[2, 3, 4]);
    step(&mut node, 1, gossip(3, &[record(3, State::Joining, 5)]));
    assert!(node.view().leader().is_none());
    let mut late = node.clone();
    step(&mut node, 2, gossip(4, &[record(4, State::Joining, 5)]));
    assert_eq!(statuses(&node), [(OWN, Status::Up), (3, Status::Up), (4, Status::Up)]);
    step(&mut late, 2, gossip(4, &[record(4, State::Up, 5)]));
    assert_eq!(statuses(&late)[0], (OWN, Status::Joining));
}

#[test]
fn the_echo_gate_promotes_once_a_majority_has_shown_the_joiner() {
    let mut node = SeenSet::new(seen_set::Config::default(), start(Founding::Alone, &[]), at(0)).unwrap();
    step(&mut node, 0, Input::Tick);
    step(&mut node, 1, gossip(3, &[record(3, State::Joining, 5)]));
    step(&mut node, 2, gossip(4, &[record(4, State::Joining, 5)]));
    step(&mut node, 3, gossip(3, &[record(3, State::Up, 6), record(4, State::Joining, 4)]));
    assert_eq!(statuses(&node)[1..], [(3, Status::Up), (4, Status::Joining)]);
    step(&mut node, 4, gossip(3, &[record(3, State::Up, 6), record(4, State::Joining, 5)]));
    assert_eq!(statuses(&node)[2], (4, Status::Up));
}

#[test]
fn labels_are_sent_but_not_priced() {
    let message = Message(Frame::Gossip(Arc::new(vec![record(1, State::Up, 5), record(3, State::Up, 5)])));
    let mut bytes = Vec::new();
    message.encode(&mut bytes);
    assert_eq!(Lww::size(&message), bytes.len() - 16);
}

fn any_record() -> impl Strategy<Value = Record<u8>> {
    use State::*;
    let extreme = || prop::sample::select(vec![i64::MIN, i64::MAX]);
    let state = prop_oneof![
        7 => prop::sample::select(vec![Joining, WeaklyUp, Up, Unreachable, Leaving, Exiting, Drained]),
        1 => prop_oneof![Just(STARTED_AT * 1000), extreme()].prop_map(|micros| Removed(WallTime::from_micros(micros))),
    ];
    let version = prop_oneof![9 => STARTED_AT..STARTED_AT + 9, 1 => extreme()];
    (0..5u8, state, version, 0..2u64).prop_map(|(address, state, version, label)| Record {
        label: Incarnation(label),
        ..record(address, state, version)
    })
}

fn any_message() -> impl Strategy<Value = Message<u8>> {
    let records = || prop::collection::vec(any_record(), 0..6).prop_map(Arc::new);
    prop_oneof![
        any::<i64>().prop_map(|micros| Frame::Heartbeat { sent_at: WallTime::from_micros(micros) }),
        Just(Frame::HeartbeatAck),
        Just(Frame::Farewell),
        records().prop_map(Frame::Gossip),
        records().prop_map(Frame::Join),
        any_record().prop_map(|record| Frame::Notice(Arc::new(record))),
        any_record().prop_map(|record| Frame::NoticeAck(Arc::new(record))),
    ]
    .prop_map(Message)
}

fn any_input() -> impl Strategy<Value = Input<u8, Message<u8>>> {
    prop_oneof![
        20 => (0..5u8, any_message()).prop_map(|(from, message)| Input::Message { from, message }),
        2 => Just(Input::Tick),
        1 => Just(Input::Command(Command::Leave)),
        1 => (0..5u8).prop_map(|address| Input::Command(Command::Down(address))),
        3 => (0..5u32).prop_map(|item| Input::Command(Command::Released(Item(item)))),
    ]
}

/// Runs `inputs`, and checks after each that the events so far add up to the view.
fn check_events_give_the_view<P>(mut node: P, inputs: Vec<(u64, Input<u8, Message<u8>>)>)
where
    P: Inspect<Address = u8, Message = Message<u8>>,
{
    let (mut millis, mut members, mut leader) = (0, std::collections::BTreeMap::new(), None);
    for (delay, input) in [(0, Input::Tick)].into_iter().chain(inputs) {
        millis += delay;
        let effects = step(&mut node, millis, input);
        for (position, effect) in effects.iter().enumerate() {
            match *effect {
                Effect::Event(Event::Member { member, status: Status::Removed }) => {
                    _ = members.remove(&member).unwrap()
                }
                Effect::Event(Event::Member { member, status }) => {
                    members.entry(member).or_insert((status, true)).0 = status
                }
                Effect::Event(Event::Reachability { member, reachable }) => {
                    members.get_mut(&member).unwrap().1 = reachable
                }
                Effect::Event(Event::Leader(new)) => leader = new,
                Effect::Stop(_) => return assert_eq!(position, effects.len() - 1),
                _ => {}
            }
        }
        let view = node.view();
        assert_eq!(
            members,
            view.members().iter().map(|member| (member.id, (member.status, member.reachable))).collect()
        );
        assert_eq!(leader, view.leader().map(|member| member.id));
        assert!(node.next_tick() >= Some(at(millis).monotonic));
    }
}

proptest! {
    #[test]
    fn the_codec_round_trips(message in any_message()) {
        let mut bytes = Vec::new();
        message.encode(&mut bytes);
        prop_assert_eq!(Message::decode(&bytes), Ok(message));
        prop_assert!(Message::<u8>::decode(&bytes[..bytes.len() - 1]).is_err());
    }

    #[test]
    fn damaged_frames_are_refused_or_harmless(message in any_message(), damage: Vec<(prop::sample::Index, u8)>) {
        let mut bytes = Vec::new();
        message.encode(&mut bytes);
        for (position, byte) in damage.into_iter().take(3) {
            *position.get_mut(&mut bytes) = byte;
        }
        if let Ok(message) = Message::decode(&bytes) {
            let node = Lww::new(Config::default(), start(Founding::Alone, &[]), at(0)).unwrap();
            check_events_give_the_view(node, vec![(1, Input::Message { from: 1, message })]);
        }
    }

    #[test]
    fn whatever_arrives_the_events_give_the_view(
        inputs in prop::collection::vec((0..900u64, any_input()), 0..80),
        founding in prop::sample::select(vec![Founding::Never, Founding::Alone, Founding::Agreed]),
        downing in prop::sample::select(vec!["timeout", "none", "keep-majority", "keep-oldest", "lease-majority"]),
        leave in prop::sample::select(vec!["best-effort", "handshake"]),
        tombstone_on_eviction: bool,
    ) {
        let mut config = seen_set::Config::default();
        config.lww.tombstone_on_eviction = tombstone_on_eviction;
        config.set("downing", downing).and_then(|()| config.set("leave", leave)).unwrap();
        check_events_give_the_view(Lww::new(config.lww.clone(), start(founding, &[3]), at(0)).unwrap(), inputs.clone());
        check_events_give_the_view(SeenSet::new(config, start(founding, &[3]), at(0)).unwrap(), inputs);
    }
}
