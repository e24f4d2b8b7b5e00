//! The peers' half of `leave=handshake`. A best-effort node stands for the old release, and ignores all of it.

use std::sync::Arc;

use crate::Address;
use crate::lww::Message;
use crate::lww::gate::Gate;
use crate::lww::message::Frame;
use crate::lww::node::{Node, Out};
use crate::lww::record::{Record, State};

impl<A: Address, G: Gate<A>> Node<A, G> {
    /// A notice is merged like gossip, so a late one cannot hurt the next process at that address.
    pub(in crate::lww) fn on_notice(&mut self, from: A, record: &Record<A>, out: &mut Out<A>) {
        if self.shakes_hands() && record.address == from {
            self.merge(record, out);
            self.count_echoes(from, std::slice::from_ref(record));
            self.acknowledge(from, out);
        }
    }

    /// Shows `leaver` the record held for it.
    pub(super) fn acknowledge(&self, leaver: A, out: &mut Out<A>) {
        if let Some(record) = self.table.get(leaver).filter(|_| self.shakes_hands()) {
            out.send(leaver, Message(Frame::NoticeAck(Arc::new(record.clone()))));
        }
    }

    /// The leader lets leavers hand their work over, and removes those that have.
    pub(super) fn advance_leavers(&mut self, out: &mut Out<A>) {
        if !self.shakes_hands() || !self.leads() {
            return;
        }
        for leaver in self.table.addresses_in(State::is_departing) {
            match self.table.state(leaver) {
                Some(State::Leaving) => self.change(leaver, State::Exiting, out),
                Some(State::Drained) if self.may_decide_on(leaver) => self.bury(leaver, out),
                _ => continue,
            }
            self.acknowledge(leaver, out);
        }
    }
}
