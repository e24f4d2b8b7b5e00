//! The best-effort leave and the operator's down: a tombstone each, with no acknowledgment.

use crate::lww::Message;
use crate::lww::gate::Gate;
use crate::lww::message::Frame;
use crate::lww::node::{Node, Out};
use crate::lww::record::State;
use crate::{Address, Effect, Refusal, StopReason};

impl<A: Address, G: Gate<A>> Node<A, G> {
    pub(in crate::lww) fn leave_at_once(&mut self, out: &mut Out<A>) {
        self.change_own(State::Leaving, out);
        self.bid_farewell(StopReason::Left, out);
    }

    /// Tells each contactable peer once, unless it has acknowledged the removal, and stops.
    pub(super) fn bid_farewell(&mut self, reason: StopReason, out: &mut Out<A>) {
        self.custody.revoke_all(out);
        for peer in self.table.addresses_in(State::is_contactable) {
            if peer != self.table.own_address() && !self.knows_of_removal(peer) {
                out.send(peer, Message(Frame::Farewell));
            }
        }
        self.stop(reason, out);
    }

    pub(in crate::lww) fn on_farewell(&mut self, from: A, out: &mut Out<A>) {
        if self.table.get(from).is_some() {
            self.bury(from, out);
        }
    }

    /// The target is not told, and keeps running.
    pub(in crate::lww) fn operator_down(&mut self, address: A, out: &mut Out<A>) {
        if address == self.table.own_address() {
            out.push(Effect::Refused(Refusal::Unsupported));
        } else if self.table.state(address).is_none_or(State::is_tombstone) {
            out.push(Effect::Refused(Refusal::UnknownMember));
        } else {
            self.down(address, out);
        }
    }

    pub(super) fn down(&mut self, address: A, out: &mut Out<A>) {
        self.report_down(address, out);
        self.bury(address, out);
    }
}
