//! A leave while the leaver is still a member.

use crate::parts::departure::Departure;
use crate::vector_clock::marks;
use crate::vector_clock::membership::Membership;
use crate::vector_clock::message::Purpose;
use crate::vector_clock::process::{Ending, Step};
use crate::{Address, Instant, MemberId, Refusal, Status, StopReason};

#[derive(Clone, Debug)]
pub(crate) struct Leave<A> {
    pub(super) departure: Departure,
    wake_at: Instant,
    unacknowledged: Vec<MemberId<A>>,
}

impl<A> Leave<A> {
    pub(crate) fn wake_at(&self) -> Instant {
        self.wake_at
    }
}

impl<A: Address> Membership<A> {
    pub(crate) fn ask_to_leave(&mut self, step: &mut Step<A>) -> Result<(), Refusal> {
        if self.leave.is_some() || self.status() == Status::Down {
            return Err(Refusal::InProgress);
        }
        self.start_leaving(Departure::begin(step.now, &self.config.timing), step);
        Ok(())
    }

    pub(crate) fn start_leaving(&mut self, departure: Departure, step: &mut Step<A>) {
        let me = self.id();
        self.edit(step, |document| document.advance(me, Status::Leaving));
        let peers: Vec<_> = self.document.members.iter().map(|record| record.id).filter(|&id| id != me).collect();
        self.tell(peers.iter().copied(), Purpose::Leave, step);
        self.leave = Some(Leave { departure, wake_at: departure.revoke_at.max(step.now), unacknowledged: peers });
    }

    pub(crate) fn repeat_leave(&mut self, step: &mut Step<A>) {
        let Some(leave) = &mut self.leave else { return };
        leave.unacknowledged.retain(|&peer| self.document.index_of(peer).is_some());
        if !leave.unacknowledged.is_empty() {
            step.out.mark(marks::LEAVE_REPEATED);
            let peers = leave.unacknowledged.clone();
            self.tell(peers, Purpose::Leave, step);
        }
    }

    pub(crate) fn on_leave_ack(&mut self, sender: MemberId<A>, step: &mut Step<A>) {
        let Some(leave) = &mut self.leave else { return };
        let Ok(index) = leave.unacknowledged.binary_search(&sender) else { return };
        leave.unacknowledged.remove(index);
        // The acknowledgments add up to the seen set that the leader is waiting for.
        if leave.unacknowledged.is_empty() {
            self.tell(self.leader(), Purpose::Gossip, step);
        }
    }

    pub(crate) fn mind_leave_deadlines(&mut self, step: &mut Step<A>) {
        let Some(leave) = self.leave.as_mut().filter(|leave| step.now >= leave.wake_at) else { return };
        leave.wake_at = leave.departure.next_deadline(step.now);
        let out_of_time = step.now >= leave.departure.give_up_at;
        self.give_up_work(step);
        if out_of_time {
            step.out.mark(marks::LEAVE_DEADLINE);
            self.say_last_words(step);
            self.ending = Some(Ending::Stop(StopReason::LeaveDeadline));
        }
    }

    /// Says that it holds nothing, by exiting on its own: then its removal needs no downing, even if it must stop first.
    fn give_up_work(&mut self, step: &mut Step<A>) {
        if !self.custody.holdings().is_empty() {
            step.out.mark(marks::LEAVE_REVOKED);
        }
        self.custody.revoke_all(step.out);
        if self.status() == Status::Leaving {
            let me = self.id();
            self.edit(step, |document| document.advance(me, Status::Exiting));
        }
        self.tend_work(step);
        self.tell(self.leader(), Purpose::Leave, step);
    }
}
