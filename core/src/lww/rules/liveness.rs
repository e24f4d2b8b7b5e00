//! Heartbeats and the failure check. Each node suspects and deletes on its own.

use std::time::Duration;

use crate::lww::gate::Gate;
use crate::lww::message::Frame;
use crate::lww::node::{Node, Out};
use crate::lww::record::State;
use crate::lww::table::{Entry, detector_time};
use crate::lww::timers::Timer;
use crate::lww::{Message, marks};
use crate::{Address, Downing, WallTime};

const STAMP_ALLOWANCE: Duration = Duration::from_hours(24);

enum Finding {
    Unreachable,
    Dead,
}

impl<A: Address, G: Gate<A>> Node<A, G> {
    /// Heartbeats go first, so a peer still gets one in the tick that finds it unreachable.
    pub(in crate::lww) fn beat(&mut self, out: &mut Out<A>) {
        self.set_timer(Timer::Heartbeat, self.config.timing.heartbeat);
        for &peer in &self.contactable {
            out.send(peer, Message(Frame::Heartbeat { sent_at: self.now.wall }));
        }
        if self.handshake.is_some() {
            self.repeat_notice(out);
            // A leaver that has been removed is no longer told of others' leaves, so it cannot judge their silence.
            if self.table.own().state.is_tombstone() {
                return;
            }
        }
        self.check_for_failures(out);
        self.consult_strategy(out);
    }

    /// Deals with a heartbeat or its answer, if it can change nothing but a last-heard time. Nearly all frames are such.
    #[inline]
    pub(in crate::lww) fn takes_as_routine(&mut self, from: A, frame: &Frame<A>, out: &mut Out<A>) -> bool {
        if self.table.has_unreachable()
            || self.view_changed
            || self.handshake.is_some()
            || from == self.table.own_address()
        {
            return false;
        }
        match *frame {
            Frame::Heartbeat { sent_at } => self.on_heartbeat(from, None, sent_at, out),
            Frame::HeartbeatAck => {}
            _ => return false,
        }
        self.table.note_heard(from, self.now.wall);
        true
    }

    #[inline]
    pub(in crate::lww) fn on_heartbeat(&mut self, from: A, held: Option<State>, sent_at: WallTime, out: &mut Out<A>) {
        if sent_at > self.now.wall && sent_at.since(self.now.wall) > STAMP_ALLOWANCE {
            return;
        }
        out.send(from, Message(Frame::HeartbeatAck));
        if matches!(held, Some(State::Unreachable)) {
            out.mark(marks::UNREACHABLE_LIFTED);
            self.change(from, State::Up, out);
        }
    }

    fn check_for_failures(&mut self, out: &mut Out<A>) {
        let mut findings = Vec::new();
        for (address, entry) in self.table.entries() {
            findings.extend(self.examine(entry).map(|finding| (address, finding)));
        }
        for (address, finding) in findings {
            match finding {
                Finding::Unreachable => self.change(address, State::Unreachable, out),
                Finding::Dead => self.evict(address, out),
            }
        }
    }

    /// A node never watches itself.
    #[inline]
    fn examine(&self, entry: &Entry<A>) -> Option<Finding> {
        let (watch, state, now) = (entry.watch.as_ref()?, entry.state()?, detector_time(self.now.wall));
        if now >= watch.last_heard() + self.config.timing.down_after
            && self.config.gossip.downing != Downing::None
            && !state.is_tombstone()
        {
            return Some(Finding::Dead);
        }
        (watch.is_suspect(now) && state == State::Up).then_some(Finding::Unreachable)
    }

    /// With no tombstone left, any peer that has not yet done the same can gossip the record back as a ghost.
    fn evict(&mut self, address: A, out: &mut Out<A>) {
        self.report_down(address, out);
        let is_leaver = self.shakes_hands() && self.table.state(address).is_some_and(State::is_departing);
        if is_leaver || self.config.tombstone_on_eviction {
            return self.bury(address, out);
        }
        self.write(address, None, out);
        self.table.unwatch(address);
    }
}
