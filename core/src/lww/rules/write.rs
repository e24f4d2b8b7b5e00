//! Writing records, reporting the change, and working out what follows from it.

use crate::lww::gate::Gate;
use crate::lww::node::{Node, Out};
use crate::lww::record::{Record, State};
use crate::{Address, Event, Status};

impl<A: Address, G: Gate<A>> Node<A, G> {
    pub(super) fn store(&mut self, record: Record<A>, out: &mut Out<A>) {
        self.write(record.address, Some(record), out);
    }

    /// A local change, which raises the version whoever the record is about.
    pub(super) fn change(&mut self, address: A, state: State, out: &mut Out<A>) {
        if let Some(record) = self.table.get(address) {
            self.store(record.moved_to(state), out);
        }
    }

    pub(super) fn change_own(&mut self, state: State, out: &mut Out<A>) {
        self.change(self.table.own_address(), state, out);
    }

    /// Leaves a tombstone, and no last-heard time.
    pub(super) fn bury(&mut self, address: A, out: &mut Out<A>) {
        self.change(address, State::Removed(self.now.wall), out);
        self.table.unwatch(address);
    }

    pub(super) fn report_down(&self, address: A, out: &mut Out<A>) {
        if let Some(record) = self.table.get(address) {
            out.event(Event::Member { member: record.id(), status: Status::Down });
        }
    }

    pub(super) fn write(&mut self, address: A, record: Option<Record<A>>, out: &mut Out<A>) {
        let old = self.table.replace(address, record);
        let (old, new) = (old.as_ref(), self.table.get(address));
        self.gate.changed(address);
        self.view_changed = true;
        report(old, new, out);
        let (old, new) = (old.map(|record| record.state), new.map(|record| record.state));
        if old != new {
            self.resolver.disturbed(self.now.monotonic);
            self.placement.note_change(address == self.table.own_address(), old, new);
        }
    }

    /// Draws the consequences of whatever was written.
    #[inline]
    pub(in crate::lww) fn settle(&mut self, out: &mut Out<A>) {
        if self.view_changed || self.handshake.is_some() {
            self.settle_changes(out);
        }
    }

    fn settle_changes(&mut self, out: &mut Out<A>) {
        while !self.stopped {
            if std::mem::take(&mut self.view_changed) {
                let own = self.table.own_address();
                self.contactable = self.table.addresses_in(State::is_contactable);
                self.contactable.retain(|&peer| peer != own);
                self.gate.recount(&self.table);
                self.elect(out);
                self.place_work(out);
                self.advance_leavers(out);
            }
            self.advance_handshake(out);
            if !self.view_changed {
                return;
            }
        }
    }
}

fn report<A: Address>(old: Option<&Record<A>>, new: Option<&Record<A>>, out: &mut Out<A>) {
    let [old, new] = [old, new].map(|record| record.filter(|record| !record.state.is_tombstone()));
    let same_process = old.filter(|old| new.is_some_and(|new| new.label == old.label));
    if let (Some(old), None) = (old, same_process) {
        out.event(Event::Member { member: old.id(), status: Status::Removed });
    }
    let Some(new) = new else { return };
    let (member, status, reachable) = (new.id(), new.state.status(), new.state != State::Unreachable);
    if same_process.is_none_or(|old| old.state.status() != status) {
        out.event(Event::Member { member, status });
    }
    if same_process.is_none_or(|old| old.state != State::Unreachable) != reachable {
        out.event(Event::Reachability { member, reachable });
    }
}
