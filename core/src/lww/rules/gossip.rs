//! Gossip, and the merge: record by record, the higher version wins.

use std::time::Duration;

use crate::lww::gate::Gate;
use crate::lww::message::Frame;
use crate::lww::node::{Node, Out};
use crate::lww::record::{Record, State, version_at};
use crate::lww::timers::Timer;
use crate::lww::{Message, marks};
use crate::{Address, Incarnation, Profile};

pub(super) const SWEEP_PERIOD: Duration = Duration::from_mins(5);
const TOMBSTONE_LIFE: Duration = Duration::from_hours(24);
const VERSION_ALLOWANCE_MILLIS: i64 = 5 * 60 * 1000;
const MOST_LIVE_RECORDS: usize = 1_000;
const MOST_TOMBSTONES: usize = 10_000;

impl<A: Address, G: Gate<A>> Node<A, G> {
    pub(in crate::lww) fn send_gossip(&mut self, out: &mut Out<A>) {
        self.set_timer(Timer::Gossip, self.config.gossip.interval);
        if let Some(&peer) = self.rng.pick(&self.contactable) {
            out.send(peer, Message(Frame::Gossip(self.table.snapshot())));
        }
    }

    /// `held` is the sender's state before this frame. Only an established sender may speak for third nodes.
    pub(in crate::lww) fn on_gossip(&mut self, from: A, held: Option<State>, records: &[Record<A>], out: &mut Out<A>) {
        let trusted = held.is_some_and(|state| state.is_contactable() && state != State::Joining);
        let mut senders = None;
        for record in records {
            if record.address == self.table.own_address() {
                self.on_own_record(from, record, out);
            } else if record.address == from {
                senders = Some(record);
                self.merge(record, out);
            } else if trusted {
                self.merge(record, out);
            }
        }
        if held.is_none() && self.table.get(from).is_none() && self.has_room(None, State::Joining) {
            let label = senders.map_or(Incarnation(0), |record| record.label);
            self.store(
                Record { address: from, label, state: State::Joining, version: 1, profile: Profile::default() },
                out,
            );
        }
        self.count_echoes(from, records);
        self.found_if_agreed(out);
        self.promote(out);
        if senders.is_some_and(|record| record.state.leave_stage() > 0) {
            self.acknowledge(from, out);
        }
    }

    /// A node that is not leaving takes nothing about itself but its promotion, so it never learns of its removal.
    pub(in crate::lww) fn on_own_record(&mut self, from: A, record: &Record<A>, out: &mut Out<A>) {
        if self.handshake.is_some() {
            return self.hear_of_own_leave(from, record, out);
        }
        let own = self.table.own();
        if record.state == State::Up && own.state.awaits_promotion() && self.accepts(Some(own), record, out) {
            self.store(Record { state: State::Up, version: record.version, ..own.clone() }, out);
        }
    }

    pub(super) fn merge(&mut self, record: &Record<A>, out: &mut Out<A>) {
        let held = self.table.get(record.address);
        if !self.accepts(held, record, out) {
            return;
        }
        let held = held.map(|held| held.state);
        if held.is_none() && record.state == State::Unreachable {
            out.mark(marks::GHOST_STORED);
        }
        if held.is_some_and(State::is_tombstone) && !record.state.is_tombstone() {
            out.mark(marks::TOMBSTONE_REPLACED);
            // A handshake leaver is still heard after its removal, which must not count against its successor.
            if self.shakes_hands() {
                self.table.unwatch(record.address);
            }
        }
        if held.is_none_or(State::is_tombstone) {
            self.table.entry_mut(record.address).ensure_watched(self.now.wall, &self.config.timing);
        }
        self.store(record.clone(), out);
    }

    pub(super) fn count_echoes(&mut self, from: A, records: &[Record<A>]) {
        self.gate.shown(from, records, &self.table);
        self.view_changed |= self.gate.recount(&self.table);
    }

    pub(in crate::lww) fn sweep_tombstones(&mut self, out: &mut Out<A>) {
        self.set_timer(Timer::Sweep, SWEEP_PERIOD);
        let wall = self.now.wall;
        let expired = |state| matches!(state, State::Removed(at) if wall.since(at) >= TOMBSTONE_LIFE);
        for address in self.table.addresses_in(expired) {
            if address != self.table.own_address() {
                self.write(address, None, out);
            }
        }
    }

    #[inline]
    fn accepts(&self, held: Option<&Record<A>>, record: &Record<A>, out: &mut Out<A>) -> bool {
        if let Some(held) = held.filter(|held| record.version <= held.version) {
            if record.version == held.version && record.state.status() != held.state.status() {
                out.mark(marks::VERSION_TIE);
            }
            return false;
        }
        let wall = self.now.wall;
        if record.version > version_at(wall) + VERSION_ALLOWANCE_MILLIS {
            out.mark(marks::VERSION_TOO_FAR_AHEAD);
            return false;
        }
        let out_of_date = matches!(record.state, State::Removed(at) if wall.since(at) >= TOMBSTONE_LIFE || at.since(wall) > TOMBSTONE_LIFE);
        !out_of_date && self.has_room(held.map(|held| held.state), record.state)
    }

    /// A removal of a known member is always taken.
    fn has_room(&self, held: Option<State>, state: State) -> bool {
        let count = self.table.count_like(state);
        match (held, state.is_tombstone()) {
            (None, true) => count < MOST_TOMBSTONES,
            (None | Some(State::Removed(_)), false) => count < MOST_LIVE_RECORDS,
            _ => true,
        }
    }
}
