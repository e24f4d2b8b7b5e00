//! One `RawNode`, and what a service needs around it.

use std::collections::{BTreeMap, BTreeSet};

use protobuf::Message as _;
use quorate_core::{Data, Effect, Event, Incarnation, Rng, Start, Status, StopReason};
use quorate_sim::{Node, Process};
use raft::prelude::{ConfChange, Entry, EntryType, HardState, Message, MessageType};
use raft::storage::MemStorage;
use raft::{RawNode, StateRole};

use crate::config::{ELECTION_TICKS, EVICTION_TICKS};
use crate::packet::{Body, Cluster, Packet, Wish, id_of};
use crate::state::{Change, State};
use crate::steward::Steward;
use crate::wal::Record;
use crate::{ELECTED, Out, SERVING};

pub(crate) struct Replica {
    node: RawNode<MemStorage>,
    me: Process,
    seeds: Vec<Node>,
    cluster: Option<Cluster>,
    rng: Rng,
    election_ticks: usize,
    /// Since the last message of raft's.
    idle_ticks: u32,
    addresses: BTreeMap<u64, Node>,
    state: State,
    /// While it leads, from the first entry of its term that it has applied.
    steward: Option<Steward>,
    /// The term and the leader that were last reported.
    reported: (u64, Option<Process>),
    unanswered: BTreeSet<u64>,
    /// The voters that know of its leave.
    farewells: BTreeSet<Node>,
    pub(crate) is_leaving: bool,
    pub(crate) has_stopped: bool,
}

/// The part of a `Ready` that must wait until its record is safe.
pub(crate) struct Held {
    number: u64,
    messages: Vec<Message>,
    committed: Vec<Entry>,
}

impl Replica {
    /// A log whose one committed entry makes `founder` a voter.
    pub(crate) fn founding(founder: Process) -> Record {
        let data = Change(founder, Status::Up).encode().write_to_bytes().expect("a change encodes").into();
        let entry = Entry { entry_type: EntryType::EntryConfChange, term: 1, index: 1, data, ..Entry::default() };
        Record::new(Some(id_of(founder)), &HardState { term: 1, commit: 1, ..HardState::default() }, &[entry])
    }

    /// The log is never compacted, so applying it from its start gives the members.
    pub(crate) fn new(start: &Start<Node>, records: &[Record]) -> Self {
        let storage = MemStorage::new();
        for record in records {
            storage.wl().append(&record.entries()).expect("the log has no gap");
            storage.wl().set_hardstate(record.hard_state());
        }
        let settings = raft::Config {
            election_tick: ELECTION_TICKS as usize,
            heartbeat_tick: 1,
            check_quorum: true,
            pre_vote: true,
            max_size_per_msg: 1 << 20,
            ..raft::Config::new(id_of(start.id))
        };
        let logger = slog::Logger::root(slog::Discard, slog::o!());
        Self {
            node: RawNode::new(&settings, storage, &logger).expect("the settings are valid"),
            me: start.id,
            seeds: start.seeds.clone(),
            cluster: records.last().and_then(|record| record.cluster),
            rng: Rng::new(start.random_seed, 0),
            election_ticks: ELECTION_TICKS as usize,
            idle_ticks: 0,
            addresses: BTreeMap::new(),
            state: State::default(),
            steward: None,
            reported: (0, None),
            unanswered: BTreeSet::new(),
            farewells: BTreeSet::new(),
            is_leaving: false,
            has_stopped: false,
        }
    }

    pub(crate) fn tick(&mut self, out: &mut Out) {
        // raft draws its timeout from `thread_rng`, and reads it only in a tick. So ours replaces it before each.
        if self.node.raft.election_elapsed == 0 {
            self.election_ticks = (u64::from(ELECTION_TICKS) + self.rng.below(ELECTION_TICKS.into())) as usize;
        }
        self.node.raft.set_randomized_election_timeout(self.election_ticks);
        self.node.tick();
        self.idle_ticks += 1;
        // A joiner whose cluster went silent before it sent anything is free to try its other seeds.
        if self.idle_ticks > EVICTION_TICKS && self.node.raft.raft_log.last_index() == 0 {
            (self.cluster, self.idle_ticks) = (None, 0);
            self.node.raft.become_follower(0, raft::INVALID_ID);
        }
        self.notice_leader(out);
        if let Some(steward) = &mut self.steward {
            steward.tick(&self.state);
        } else if self.is_leaving || self.leader().is_none() || self.state.status(self.me) != Some(Status::Up) {
            let wish = if self.is_leaving { Wish::Leave } else { Wish::Join };
            let known: BTreeSet<Node> = self.state.members().map(|it| it.0.address).chain(self.seeds.clone()).collect();
            for to in known.into_iter().filter(|&to| to != self.me.address) {
                self.send(to, Body::Ask(self.me, wish), out);
            }
        }
    }

    pub(crate) fn receive(&mut self, from: Node, Packet { cluster, body }: Packet, out: &mut Out) {
        if cluster.is_none() && self.leader().is_some() {
            return self.send(from, Body::Welcome, out);
        }
        let is_for_me = matches!(&body, Body::Raft(message) if message.to == id_of(self.me));
        if self.cluster.is_none() && (is_for_me || matches!(body, Body::Welcome)) {
            (self.cluster, self.idle_ticks) = (cluster, 0);
        }
        match body {
            _ if cluster.is_none() || cluster != self.cluster => {}
            Body::Raft(message) if is_for_me => self.step(from, *message, out),
            Body::Ask(member, Wish::Join) if self.state.is_removed(member) => {
                self.send(member.address, Body::Removed(member), out);
            }
            Body::Ask(member, Wish::Leave) if self.state.is_removed(member) => self.bid_farewell(member, out),
            Body::Ask(member, wish) => match (self.leader(), &mut self.steward) {
                (_, Some(steward)) => steward.note(member, wish),
                (Some(leader), _) if member.address == from && leader != self.me => {
                    self.send(leader.address, body, out)
                }
                _ => {}
            },
            Body::Removed(member) if member == self.me => self.stop(out),
            // Until most of the rest know that it has gone, they may need its vote.
            Body::Farewell(member, voters) if member == self.me => {
                self.farewells.insert(from);
                if self.farewells.len() * 2 > voters {
                    self.stop(out);
                }
            }
            _ => {}
        }
    }

    fn bid_farewell(&self, leaver: Process, out: &mut Out) {
        if self.state.status(self.me) == Some(Status::Up) {
            self.send(leaver.address, Body::Farewell(leaver, self.state.voters().count()), out);
        }
    }

    fn step(&mut self, from: Node, message: Message, out: &mut Out) {
        self.idle_ticks = 0;
        // A follower passes a proposal on under the id of whoever made it.
        if message.msg_type != MessageType::MsgPropose {
            self.addresses.insert(message.from, from);
        }
        let is_current = message.commit >= self.node.raft.raft_log.committed;
        match (message.msg_type, &mut self.steward) {
            (MessageType::MsgAppendResponse, Some(steward)) => steward.hear_from(message.from, true),
            (MessageType::MsgHeartbeatResponse, Some(steward)) => steward.hear_from(message.from, is_current),
            _ => {}
        }
        // raft refuses a response from a removed member, and a proposal while there is no leader.
        _ = self.node.step(message);
        self.notice_leader(out);
    }

    /// A write that raft drops is never answered, as one that it loses later is not.
    pub(crate) fn write(&mut self, id: u64) {
        if self.node.propose(Vec::new(), id.to_le_bytes().into()).is_ok() {
            self.unanswered.insert(id);
        }
    }

    /// What to save, if anything, and what to do once it is safe.
    pub(crate) fn ready(&mut self, out: &mut Out) -> Option<(Option<Record>, Held)> {
        self.change_members(out);
        let mut ready = (!self.has_stopped && self.node.has_ready()).then(|| self.node.ready())?;
        let has_news = ready.hs().is_some() || !ready.entries().is_empty();
        let record = has_news.then(|| Record::new(self.cluster, &self.node.raft.hard_state(), ready.entries()));
        self.node.store().wl().append(ready.entries()).expect("the log has no gap");
        let messages = ready.take_messages().into_iter().chain(ready.take_persisted_messages()).collect();
        let held = Held { number: ready.number(), messages, committed: ready.take_committed_entries() };
        self.node.advance_append_async(ready);
        Some((record, held))
    }

    pub(crate) fn release(&mut self, Held { number, messages, committed }: Held, out: &mut Out) {
        self.node.on_persist_ready(number);
        for message in messages {
            if let Some(&to) = self.addresses.get(&message.to) {
                self.send(to, Body::Raft(Box::new(message)), out);
            }
        }
        committed.iter().for_each(|entry| self.apply(entry, out));
        self.node.advance_apply();
        self.state.report(out);
        if self.state.is_removed(self.me) && (!self.is_leaving || self.leader() == Some(self.me)) {
            self.stop(out);
        }
    }

    fn apply(&mut self, entry: &Entry, out: &mut Out) {
        let leads = self.node.raft.state == StateRole::Leader;
        if entry.entry_type == EntryType::EntryConfChange {
            let encoded = ConfChange::parse_from_bytes(&entry.data).expect("raft has read it too");
            let change @ Change(member, status) = Change::decode(&encoded);
            self.node.apply_conf_change(&encoded).expect("the change leaves a voter");
            self.addresses.insert(id_of(member), member.address);
            if leads && status == Status::Up {
                self.state.report(out);
                out.event(Event::Promoted { member, decision: Some(entry.index) });
            }
            self.state.change(entry.index, change);
        } else if let Ok(id) = entry.data[..].try_into().map(u64::from_le_bytes) {
            self.state.writes.insert(id);
            if self.unanswered.remove(&id) {
                out.answer(id, self.in_term(entry.term));
            }
        }
        if leads && entry.term == self.node.raft.term && self.steward.is_none() {
            self.steward = Some(Steward::default());
            let writes = Data::from_iter(self.state.writes.iter().copied());
            out.own_event(SERVING, self.in_term(entry.term).with("writes", writes));
        }
    }

    fn change_members(&mut self, out: &mut Out) {
        let raft = &self.node.raft;
        let is_free = !raft.has_pending_conf() && raft.lead_transferee.is_none() && !self.has_stopped;
        let Some(steward) = self.steward.as_ref().filter(|_| is_free) else { return };
        let has_caught_up =
            |it| raft.prs().get(id_of(it)).is_some_and(|it| it.matched >= raft.pending_conf_index.max(1));
        match steward.next(self.me, &self.state, has_caught_up) {
            Some(change) => self.node.propose_conf_change(Vec::new(), change.encode()).expect("a leader may propose"),
            None if !self.is_leaving => {}
            None if self.state.members().count() == 1 => self.stop(out),
            None => steward.heir(self.me, &self.state).into_iter().for_each(|it| self.node.transfer_leader(id_of(it))),
        }
    }

    fn notice_leader(&mut self, out: &mut Out) {
        let (term, leader) = (self.node.raft.term, self.leader());
        let before = std::mem::replace(&mut self.reported, (term, leader));
        if before != self.reported {
            self.steward = None;
            if leader == Some(self.me) {
                out.own_event(ELECTED, self.in_term(term));
            }
        }
        if before.1 != leader {
            out.event(Event::Leader(leader));
        }
    }

    fn leader(&self) -> Option<Process> {
        let id = self.node.raft.leader_id;
        self.addresses.get(&id).map(|&address| Process::new(address, Incarnation(id)))
    }

    /// Terms count within a cluster, and a run can have several.
    fn in_term(&self, term: u64) -> Data {
        Data::default().with("cluster", format!("{:08x}", self.cluster.unwrap_or(0) >> 32)).with("term", term)
    }

    fn send(&self, to: Node, body: Body, out: &mut Out) {
        out.send(to, Packet { cluster: self.cluster, body });
    }

    fn stop(&mut self, out: &mut Out) {
        if !std::mem::replace(&mut self.has_stopped, true) {
            out.push(Effect::Stop(if self.is_leaving { StopReason::Left } else { StopReason::Removed }));
        }
    }
}
