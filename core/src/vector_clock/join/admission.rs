//! The contact's part. Any member may admit a joiner, with neither leadership nor convergence.

use serde::{Deserialize, Serialize};

use crate::parts::stable_hash::mix;
use crate::vector_clock::document::Record;
use crate::vector_clock::marks;
use crate::vector_clock::membership::Membership;
use crate::vector_clock::message::{Application, Body, Purpose};
use crate::vector_clock::process::Step;
use crate::{Address, Instant, MemberId};

/// A challenge. Whoever shows it was alive after it was issued, and so is newer than the incumbents that it names.
///
/// Without it, a late frame from a dead process could down its successor or readmit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Ticket {
    issued: Instant,
    /// A digest of the other incarnations listed at the joiner's address.
    incumbents: u64,
}

impl<A: Address> Membership<A> {
    pub(crate) fn on_probe(&self, joiner: MemberId<A>, step: &mut Step<A>) {
        if self.admits_anybody() && joiner.address != self.id().address {
            let ticket = Ticket { issued: step.now, incumbents: self.incumbents_digest(joiner) };
            self.identity.send(joiner, Body::Offer(ticket), step);
        }
    }

    pub(crate) fn on_join(&mut self, joiner: MemberId<A>, application: &Application, step: &mut Step<A>) {
        if !self.admits_anybody() {
            return;
        }
        if application.work_fingerprint != self.plan.fingerprint() {
            return self.identity.send(joiner, Body::OtherWork, step);
        }
        if self.document.index_of(joiner).is_none() {
            if !self.is_fresh(application.ticket, joiner, step.now) {
                return step.out.mark(marks::STALE_TICKET);
            }
            // The joiner asks again, and gets in once its predecessor has been removed.
            if self.document.at_address(joiner.address).next().is_some() {
                return self.make_room_for(joiner, step);
            }
            let record = Record::joining(joiner, self.document.tombstones.era(), application.profile.clone());
            self.edit(step, |document| document.add(record));
        }
        self.send_document(joiner, Purpose::Welcome, step);
    }

    fn admits_anybody(&self) -> bool {
        !self.own_record().is_outgoing()
    }

    fn is_fresh(&self, ticket: Ticket, joiner: MemberId<A>, now: Instant) -> bool {
        ticket.incumbents == self.incumbents_digest(joiner)
            && now.since(ticket.issued) <= self.config.timing.leave_deadline.min(self.config.timing.down_after * 2)
    }

    fn incumbents_digest(&self, joiner: MemberId<A>) -> u64 {
        let others = self.document.at_address(joiner.address).filter(|record| record.id != joiner);
        others.fold(0, |digest, record| mix(digest ^ record.id.incarnation.0).wrapping_add(1))
    }
}
