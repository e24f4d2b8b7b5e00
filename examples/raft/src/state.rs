//! What the committed log comes to, and how it is reported.

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::{Event, Incarnation, Status};
use quorate_sim::{Node, Process};
use raft::prelude::{ConfChange, ConfChangeType};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Out;
use crate::packet::id_of;

/// A change of members, as the status that it gives: `Joining` adds a learner, `Up` makes it a voter, `Down` evicts it
/// and `Removed` lets it leave.
#[derive(Clone, Copy)]
pub(crate) struct Change(pub(crate) Process, pub(crate) Status);

impl Change {
    pub(crate) fn encode(self) -> ConfChange {
        let Self(member, status) = self;
        let change_type = match status {
            Status::Joining => ConfChangeType::AddLearnerNode,
            Status::Up => ConfChangeType::AddNode,
            _ => ConfChangeType::RemoveNode,
        };
        let context = postcard::to_stdvec(&(member.address.0, status == Status::Down)).expect("numbers encode");
        ConfChange { change_type, node_id: id_of(member), context: context.into(), ..ConfChange::default() }
    }

    pub(crate) fn decode(change: &ConfChange) -> Self {
        let (address, is_eviction) = postcard::from_bytes(&change.context).expect("`encode` wrote it");
        let status = match change.change_type {
            ConfChangeType::AddLearnerNode => Status::Joining,
            ConfChangeType::AddNode => Status::Up,
            ConfChangeType::RemoveNode if is_eviction => Status::Down,
            ConfChangeType::RemoveNode => Status::Removed,
        };
        Self(Process::new(Node(address), Incarnation(change.node_id)), status)
    }
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) writes: BTreeSet<u64>,
    /// Removed members stay here, so that a late `join` cannot bring one back.
    statuses: BTreeMap<Process, Status>,
    /// The index of the last change, and a hash of all so far. `None` once it has been reported.
    unreported_view: Option<(u64, u64)>,
    digest: u64,
    reported: BTreeMap<Process, Status>,
}

impl State {
    pub(crate) fn status(&self, member: Process) -> Option<Status> {
        self.statuses.get(&member).copied()
    }

    pub(crate) fn is_removed(&self, member: Process) -> bool {
        self.status(member) >= Some(Status::Down)
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = (Process, Status)> {
        self.statuses.iter().map(|(&member, &status)| (member, status)).filter(|&(_, status)| status <= Status::Up)
    }

    pub(crate) fn voters(&self) -> impl Iterator<Item = Process> {
        self.members().filter(|&(_, status)| status == Status::Up).map(|(member, _)| member)
    }

    pub(crate) fn change(&mut self, index: u64, Change(member, status): Change) {
        self.statuses.insert(member, status);
        self.digest = xxh3_64_with_seed(&[status as u8], self.digest ^ id_of(member));
        self.unreported_view = Some((index, self.digest));
    }

    /// Reports what differs from the last report, so a log that is read from its start tells no old news.
    pub(crate) fn report(&mut self, out: &mut Out) {
        let Some((number, digest)) = self.unreported_view.take() else { return };
        for (&member, &status) in &self.statuses {
            let before = self.reported.insert(member, status);
            if before == Some(status) || (before.is_none() && status >= Status::Down) {
                continue;
            }
            out.event(Event::Member { member, status });
            if status == Status::Down {
                out.event(Event::Member { member, status: Status::Removed });
            }
        }
        out.event(Event::View { number, digest });
    }
}
