//! Declaring members down, and what a process does when it is the one.

use super::marks;
use super::membership::Membership;
use super::message::{Purpose, Snapshot};
use super::process::{Ending, Step};
use crate::{Address, MemberId, Refusal, Status, StopReason};

/// How many peers a process that is down tells, and for how many gossip rounds it waits for them to know.
const LAST_WORDS: usize = 5;
const LAST_ROUNDS: u32 = 4;

impl<A: Address> Membership<A> {
    /// An operator's verdict, which needs neither leadership nor convergence.
    pub(super) fn down_address(&mut self, address: A, step: &mut Step<A>) -> Result<(), Refusal> {
        self.document.at_address(address).next().ok_or(Refusal::UnknownMember)?;
        let standing = self.document.at_address(address).filter(|record| record.status != Status::Down);
        let victims: Vec<_> = standing.map(|record| record.id).collect();
        if victims.is_empty() {
            return Err(Refusal::InProgress);
        }
        // The others no longer listen to a member that is down.
        if self.status() == Status::Down {
            return Err(Refusal::NotAMember);
        }
        self.down(victims, step);
        Ok(())
    }

    pub(super) fn down(&mut self, victims: Vec<MemberId<A>>, step: &mut Step<A>) {
        self.edit(step, |document| victims.iter().for_each(|&victim| document.advance(victim, Status::Down)));
        self.tell(victims, Purpose::Gossip, step);
    }

    pub(super) fn notice_own_down(&mut self, step: &mut Step<A>) {
        if self.status() == Status::Down && self.down_since.is_none() {
            self.down_since = Some(step.now);
            self.custody.revoke_all(step.out);
            self.say_last_words(step);
        }
    }

    /// A process that stopped at once could take the verdict with it, and leave the rest of its side running.
    pub(super) fn stop_if_down(&mut self, step: &mut Step<A>) {
        let Some(since) = self.down_since else { return };
        self.say_last_words(step);
        let members = &self.document.members;
        let audience = (0..members.len()).filter(|&index| !self.outlook.accused.contains(index));
        let (down, staying): (Vec<_>, Vec<_>) = audience.partition(|&index| members[index].status == Status::Down);
        let knows = |&index: &usize| self.seen.contains(index);
        let news_is_out = down.iter().all(knows) && (staying.is_empty() || staying.iter().any(knows));
        if news_is_out || step.now >= since + self.config.gossip.interval * LAST_ROUNDS {
            step.report(self.id(), Status::Removed);
            self.ending = Some(Ending::Stop(StopReason::Downed));
        }
    }

    /// Another member's document has removed this process.
    pub(super) fn on_own_removal(&mut self, removal: Snapshot<A>, step: &mut Step<A>) {
        let left = self.leave.is_some() && removal.document.tombstones.say_it_left(self.id());
        if left && self.status() != Status::Down {
            self.ending = Some(Ending::Left(removal));
            return;
        }
        step.out.mark(marks::TOLD_OF_REMOVAL);
        self.custody.revoke_all(step.out);
        if self.status() != Status::Down {
            step.report(self.id(), Status::Down);
        }
        step.report(self.id(), Status::Removed);
        self.ending = Some(Ending::Stop(StopReason::Removed));
    }

    pub(super) fn say_last_words(&mut self, step: &mut Step<A>) {
        let picks: Vec<_> = (0..LAST_WORDS).filter_map(|_| self.pick_peer()).collect();
        self.tell(picks.into_iter().map(|index| self.document.members[index].id), Purpose::Gossip, step);
    }
}
