//! A contact can fail before it has told anybody of its joiner. The others would ignore that joiner for ever.

use std::sync::Arc;

use super::Ticket;
use crate::vector_clock::marks;
use crate::vector_clock::membership::Membership;
use crate::vector_clock::message::{Application, Body, Frame, Message};
use crate::vector_clock::process::Step;
use crate::{Address, MemberId, Status};

impl<A: Address> Membership<A> {
    pub(crate) fn rejoin_if_orphaned(&mut self, step: &mut Step<A>) {
        if self.own_record().up_number.is_some() {
            self.contact = None;
        }
        if self.is_orphaned()
            && let Some(index) = self.pick_peer()
        {
            step.out.mark(marks::ORPHAN_REJOINS);
            let probe = Frame::Probe { from: self.id().incarnation, sent: step.now, would_found: false };
            step.out.send(self.document.members[index].id.address, Message(probe));
        }
    }

    pub(crate) fn apply_again(&self, contact: MemberId<A>, ticket: Ticket, step: &mut Step<A>) {
        if self.is_orphaned() {
            let (profile, work_fingerprint) = (self.own_record().profile.clone(), self.plan.fingerprint());
            self.identity.send(contact, Body::Join(Arc::new(Application { ticket, profile, work_fingerprint })), step);
        }
    }

    fn is_orphaned(&self) -> bool {
        let lost = |contact| self.accuses(contact) || self.document.status(contact).is_none_or(|s| s == Status::Down);
        self.contact.is_some_and(lost) && self.status() != Status::Down
    }
}
