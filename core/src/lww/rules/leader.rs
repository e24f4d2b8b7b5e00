//! The leader is the lowest up address in the local view, and promotes whenever it receives gossip.

use crate::lww::gate::Gate;
use crate::lww::node::{Node, Out};
use crate::lww::record::{Record, State};
use crate::{Address, Event};

impl<A: Address, G: Gate<A>> Node<A, G> {
    pub(super) fn elect(&mut self, out: &mut Out<A>) {
        let leader = self.table.records().find(|record| record.state == State::Up).map(Record::id);
        if leader.map(|id| id.address) != self.leader.map(|id| id.address) {
            self.placement.reexamine_singletons();
        }
        if leader != self.leader {
            self.leader = leader;
            out.event(Event::Leader(leader));
        }
    }

    pub(super) fn leads(&self) -> bool {
        self.leader.is_some_and(|leader| leader.address == self.table.own_address())
    }

    /// Leadership is tested once, so a leader that promotes a lower address still promotes the rest.
    pub(super) fn promote(&mut self, out: &mut Out<A>) {
        if self.view_changed {
            self.elect(out);
        }
        if !self.leads() {
            return;
        }
        let mut joiners = self.table.addresses_in(State::awaits_promotion);
        joiners.retain(|&joiner| self.may_decide_on(joiner));
        for joiner in joiners {
            let Some(record) = self.table.get(joiner) else { continue };
            out.event(Event::Promoted { member: record.id(), decision: None });
            self.change(joiner, State::Up, out);
        }
    }

    /// A leader's decision rests on its subject's record, and on those that make this node the leader.
    pub(super) fn may_decide_on(&self, subject: A) -> bool {
        let own = self.table.own_address();
        !self.gate.doubts().any(|doubt| doubt == subject || (doubt <= own && self.bears_on_rank(doubt)))
    }

    /// Whether who leads or hosts depends on this record. Joiners and ghosts never did either.
    pub(super) fn bears_on_rank(&self, address: A) -> bool {
        let entry = self.table.entry(address);
        entry.is_some_and(|entry| entry.hosting || entry.state().is_some_and(|state| state.leave_stage() > 0))
    }
}
