//! The leaver's half of `leave=handshake`.
//!
//! Its record goes from leaving to exiting (by the leader), drained (by itself) and removed (by the leader). It
//! announces each stage until acknowledged, and gossip carries the same record in case those frames are lost.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::lww::gate::Gate;
use crate::lww::message::Frame;
use crate::lww::node::{Node, Out};
use crate::lww::record::{Record, State};
use crate::lww::table::detector_time;
use crate::lww::timers::Timer;
use crate::lww::{LeaveAcks, Message, marks};
use crate::parts::departure::Departure;
use crate::{Address, Instant, StopReason};

#[derive(Clone, Debug)]
pub(in crate::lww) struct Handshake<A> {
    departure: Departure,
    /// The leaver does not stop before this, even if every peer that it knows of has acknowledged.
    stay_until: Instant,
    /// Whether the own record, as it is now, has been sent.
    announced: bool,
    /// The peers that hold it.
    acknowledged: BTreeSet<A>,
}

impl<A: Address, G: Gate<A>> Node<A, G> {
    pub(in crate::lww) fn begin_handshake(&mut self, out: &mut Out<A>) {
        let (now, timing) = (self.now.monotonic, &self.config.timing);
        let departure = Departure::begin(now, timing);
        // A joiner does not know who lists it. Those who do give themselves away by their heartbeats.
        let stay_until = if self.table.own().state == State::Up { now } else { now + timing.unreachable_after };
        self.handshake = Some(Handshake { departure, stay_until, announced: false, acknowledged: BTreeSet::new() });
        self.timers.set(Timer::Departure, departure.next_deadline(now));
        self.change_own(State::Leaving, out);
    }

    /// `from` has shown what it holds for this leaver, in an acknowledgment or in gossip.
    pub(super) fn hear_of_own_leave(&mut self, from: A, theirs: &Record<A>, out: &mut Out<A>) {
        let own = self.table.own().clone();
        let (our_stage, their_stage) = (own.state.leave_stage(), theirs.state.leave_stage());
        if theirs.version >= own.version && their_stage < our_stage {
            // Suspicions that this node never heard of have raised the version.
            out.mark(marks::LEAVE_CONTRADICTED);
            self.restate(Record { version: theirs.version.saturating_add(1), ..own }, out);
        } else if theirs.version >= own.version && their_stage > our_stage {
            // Only the leaver knows when it is drained.
            let state = if theirs.state == State::Drained { State::Exiting } else { theirs.state };
            if state.is_tombstone() {
                self.custody.revoke_all(out);
            }
            self.restate(Record { state, version: theirs.version, ..own }, out);
        }
        if their_stage >= self.table.own().state.leave_stage()
            && let Some(handshake) = &mut self.handshake
        {
            handshake.acknowledged.insert(from);
        }
    }

    /// Takes the next step of the leave, if one is open.
    pub(super) fn advance_handshake(&mut self, out: &mut Out<A>) {
        let Some(handshake) = &self.handshake else { return };
        match self.table.own().state {
            State::Leaving if self.has_no_leader_to_wait_for() => {
                out.mark(marks::LEAVE_WITHOUT_LEADER);
                self.move_on(State::Exiting, out);
            }
            State::Exiting if self.custody.holdings().is_empty() => self.move_on(State::Drained, out),
            State::Drained if self.has_no_leader_to_wait_for() => self.move_on(State::Removed(self.now.wall), out),
            State::Removed(_) if self.now.monotonic >= handshake.stay_until && self.awaited().next().is_none() => {
                self.bid_farewell(StopReason::Left, out);
            }
            _ if !handshake.announced => self.repeat_notice(out),
            _ => {}
        }
    }

    pub(super) fn repeat_notice(&mut self, out: &mut Out<A>) {
        let notice = Arc::new(self.table.own().clone());
        for peer in self.awaited() {
            out.send(peer, Message(Frame::Notice(Arc::clone(&notice))));
        }
        if let Some(handshake) = &mut self.handshake {
            handshake.announced = true;
        }
    }

    pub(in crate::lww) fn meet_leave_deadline(&mut self, out: &mut Out<A>) {
        let Some(departure) = self.handshake.as_ref().map(|handshake| handshake.departure) else { return };
        if self.now.monotonic >= departure.give_up_at {
            // Best-effort peers understand nothing else.
            return self.bid_farewell(StopReason::LeaveDeadline, out);
        }
        self.timers.set(Timer::Departure, departure.give_up_at);
        if matches!(self.table.own().state, State::Leaving | State::Exiting) {
            out.mark(marks::LEAVE_OVERDUE);
            self.custody.revoke_all(out);
            self.move_on(State::Drained, out);
        }
    }

    pub(super) fn knows_of_removal(&self, peer: A) -> bool {
        let acknowledged = self.handshake.as_ref().is_some_and(|handshake| handshake.acknowledged.contains(&peer));
        acknowledged && self.table.own().state.is_tombstone()
    }

    /// Who must still acknowledge: anyone heard lately, listed or not, since it may take silence for a failure.
    fn awaited(&self) -> impl Iterator<Item = A> {
        let now = detector_time(self.now.wall);
        let acknowledged = self.handshake.as_ref().map(|handshake| &handshake.acknowledged);
        let wanting = acknowledged.filter(|peers| peers.is_empty() || self.config.leave_acks == LeaveAcks::All);
        self.table.entries().filter_map(move |(peer, entry)| {
            let present = !entry.watch.as_ref()?.is_suspect(now) && !entry.state().is_some_and(State::is_tombstone);
            (present && !wanting?.contains(&peer)).then_some(peer)
        })
    }

    /// So it is for the last node, for a joiner that knows nobody, and when all leave at once.
    fn has_no_leader_to_wait_for(&self) -> bool {
        !self.table.records().any(|record| matches!(record.state, State::Up | State::Unreachable))
    }

    fn move_on(&mut self, state: State, out: &mut Out<A>) {
        self.restate(self.table.own().moved_to(state), out);
    }

    fn restate(&mut self, own: Record<A>, out: &mut Out<A>) {
        self.store(own, out);
        if let Some(handshake) = &mut self.handshake {
            handshake.announced = false;
            handshake.acknowledged.clear();
        }
    }
}
