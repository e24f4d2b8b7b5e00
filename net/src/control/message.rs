//! Requests and replies on the wire. The order of variants and fields is the format, so a change needs a new version.
//!
//! The public types that replies carry have their encoding here, so that it is no part of their API.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

use crate::{Exit, Incarnation, ItemState, MemberId, Profile, Roster, RosterEntry, RosterItems, RosterWait, Status};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Request {
    Members,
    Leave,
    Down(SocketAddr),
    Recover,
    RaiseGeneration(u64),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Reply {
    Members(Box<WireRoster>),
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
    Superseded,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct WireRoster {
    node: MemberId,
    leader: Option<MemberId>,
    epoch: Option<u64>,
    members: Vec<WireEntry>,
    cluster: Option<Incarnation>,
    generation: Option<u64>,
    wait: Option<(String, String)>,
    /// Each state goes by its name.
    items: Vec<(String, u32, Vec<String>)>,
    work_failures: u64,
}

type WireEntry = (MemberId, Status, bool, Profile, Vec<String>, u32, bool);

impl From<Roster> for WireRoster {
    fn from(Roster { node, leader, epoch, members, cluster, generation, wait, items, work_failures }: Roster) -> Self {
        let entry = |RosterEntry { id, status, reachable, profile, singletons, shards, on_probation }| {
            (id, status, reachable, profile, singletons, shards, on_probation)
        };
        let members = members.into_iter().map(entry).collect();
        let wait = wait.map(|RosterWait { reason, text }| (reason, text));
        let items = items.into_iter().map(|it| (it.state.name().to_owned(), it.count, it.names)).collect();
        Self { node, leader, epoch, members, cluster, generation, wait, items, work_failures }
    }
}

impl From<WireRoster> for Roster {
    fn from(wire: WireRoster) -> Self {
        let WireRoster { node, leader, epoch, members, cluster, generation, wait, items, work_failures } = wire;
        let entry = |(id, status, reachable, profile, singletons, shards, on_probation)| RosterEntry {
            id,
            status,
            reachable,
            profile,
            singletons,
            shards,
            on_probation,
        };
        let in_state = |(name, count, names)| {
            Some(RosterItems { state: *ItemState::ALL.iter().find(|state| state.name() == name)?, count, names })
        };
        let members = members.into_iter().map(entry).collect();
        let wait = wait.map(|(reason, text)| RosterWait { reason, text });
        let items = items.into_iter().filter_map(in_state).collect();
        Self { node, leader, epoch, members, cluster, generation, wait, items, work_failures }
    }
}
