use std::fmt::Debug;
use std::net::SocketAddr;

use quorate_core::WireVersion;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::net::TcpStream;

use super::*;
use crate::transport::{Purpose, dial};
use crate::{Cluster, Exit, Incarnation, ItemState, Key, MemberId, Profile, Status};

#[tokio::test]
async fn a_node_without_a_key_takes_no_command_from_the_network() {
    let cluster = Cluster::builder("127.0.0.1:0").start().await.unwrap();
    cluster.up().await.unwrap();
    let stream = TcpStream::connect(cluster.id().address).await.unwrap();
    let (mut channel, _) = dial(stream, &Key::OPEN, Purpose::Control).await.unwrap();
    channel.send(&Request::Leave).await.unwrap();
    assert!(matches!(channel.receive().await, Ok(Reply::Refused(_))));
    assert_eq!(cluster.status(), Status::Up);
}

#[track_caller]
fn is_on_the_wire<T: Debug + PartialEq + Serialize + DeserializeOwned>(value: T, bytes: &[u8]) {
    assert_eq!(postcard::to_stdvec(&value).unwrap(), bytes);
    assert_eq!(postcard::from_bytes(bytes), Ok(value));
}

#[test]
fn messages_keep_their_bytes() {
    assert_eq!(WireVersion::NEWEST.number(), 2, "the bytes here are those of this version");
    let address = SocketAddr::from(([127, 0, 0, 1], 7));
    is_on_the_wire(Purpose::Frames(address), &[0, 0, 127, 0, 0, 1, 7]);
    is_on_the_wire(Purpose::Control, &[1]);
    is_on_the_wire([Request::Members, Request::Leave, Request::Recover], &[0, 1, 3]);
    is_on_the_wire(Request::Down(address), &[2, 0, 127, 0, 0, 1, 7]);
    is_on_the_wire(Request::RaiseGeneration(9), &[4, 9]);
    is_on_the_wire([Reply::Accepted, Reply::Refused("no".to_owned())], b"\x02\x03\x02no");
    let exits = [Exit::Left, Exit::LeaveDeadline, Exit::Removed, Exit::Downed, Exit::Aborted, Exit::Superseded];
    is_on_the_wire(exits.map(Reply::Stopped), &[1, 0, 1, 1, 1, 2, 1, 3, 1, 5, 1, 6]);
    is_on_the_wire(Reply::Stopped(Exit::Refused("no".to_owned())), b"\x01\x04\x02no");
}

#[test]
fn a_roster_keeps_its_bytes() {
    let id = MemberId::new(([127, 0, 0, 1], 7).into(), Incarnation(9));
    let profile = Profile::default().with_role("db").unwrap().with_metadata("k", "v").unwrap();
    let singletons = vec!["billing".to_owned()];
    let entry =
        RosterEntry { id, status: Status::Up, reachable: true, profile, singletons, shards: 5, on_probation: false };
    let roster = Roster {
        node: id,
        leader: Some(id),
        epoch: Some(4),
        members: vec![entry],
        cluster: Some(Incarnation(8)),
        generation: Some(6),
        wait: Some(RosterWait { reason: "r".to_owned(), text: "t".to_owned() }),
        items: vec![RosterItems { state: ItemState::Moving, count: 2, names: vec!["n".to_owned()] }],
        work_failures: 3,
    };
    let id: &[u8] = &[0, 127, 0, 0, 1, 7, 9, 0, 0, 0, 0, 0, 0, 0];
    let members = [&[1], id, &[2, 1], b"\x01\x01\x02db\x01\x01k\x01v", b"\x01\x07billing\x05\x00"].concat();
    let rest = [&[1, 8, 0, 0, 0, 0, 0, 0, 0, 1, 6][..], b"\x01\x01r\x01t", b"\x01\x06moving\x02\x01\x01n\x03"].concat();
    is_on_the_wire(
        Reply::Members(Box::new(roster.clone().into())),
        &[&[0], id, &[1], id, &[1, 4], &members, &rest].concat(),
    );
    assert_eq!(Roster::from(message::WireRoster::from(roster.clone())), roster);
}
