//! Requests and replies on the wire. The order of variants and fields is the format: add variants at the end.
//!
//! The public types that replies carry have their encoding here, so that it is no part of their API.

use std::net::SocketAddr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Exit, ListedMember, MemberId, MemberList, Profile, Status};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Request {
    Members,
    Leave,
    Down(SocketAddr),
    Recover,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Reply {
    Members(#[serde(with = "WireMemberList")] MemberList),
    Stopped(#[serde(with = "WireExit")] Exit),
    Accepted,
    Refused(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Exit")]
enum WireExit {
    Left,
    LeaveDeadline,
    Removed,
    Downed,
    Refused(String),
    Aborted,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "MemberList")]
struct WireMemberList {
    node: MemberId,
    leader: Option<MemberId>,
    epoch: Option<u64>,
    #[serde(serialize_with = "write_entries", deserialize_with = "read_entries")]
    members: Vec<ListedMember>,
}

type WireEntry = (MemberId, Status, bool, Profile, Vec<String>, u32);

fn write_entries<S: Serializer>(entries: &[ListedMember], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(entries.iter().map(|ListedMember { id, status, reachable, profile, singletons, shards }| {
        (id, status, reachable, profile, singletons, shards)
    }))
}

fn read_entries<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<ListedMember>, D::Error> {
    let entry = |(id, status, reachable, profile, singletons, shards): WireEntry| ListedMember {
        id,
        status,
        reachable,
        profile,
        singletons,
        shards,
    };
    Ok(Vec::deserialize(deserializer)?.into_iter().map(entry).collect())
}
