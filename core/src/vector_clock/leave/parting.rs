//! A leaver that has heard of its removal stays until its silence can no longer be taken for a failure.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::vector_clock::document::{Document, Record};
use crate::vector_clock::membership::Membership;
use crate::vector_clock::message::{Body, Frame, Message, Purpose, Snapshot};
use crate::vector_clock::process::{Identity, Phase, Step};
use crate::{Address, Command, Effect, Event, Input, Instant, MemberId, Refusal, Status, StopReason, Timing};

#[derive(Clone, Debug)]
pub(crate) struct Parting<A> {
    identity: Identity<A>,
    record: Record<A>,
    timing: Timing,
    removal: Snapshot<A>,
    /// Everybody who might watch this process, and whether they are known to have the news.
    informed: BTreeMap<MemberId<A>, bool>,
    announce_at: Instant,
    /// Whoever still watches would have sent a heartbeat by then.
    quiet_at: Instant,
    give_up_at: Instant,
}

impl<A: Address> Parting<A> {
    pub(crate) fn begin(member: &Membership<A>, removal: Snapshot<A>, step: &mut Step<A>) -> Phase<A> {
        step.report(member.id(), Status::Removed);
        if member.leader().is_some() {
            step.out.event(Event::Leader(None));
        }
        let mut parting = Self {
            identity: member.identity,
            record: member.own_record().clone(),
            timing: member.config.timing,
            removal,
            informed: BTreeMap::from([(member.id(), true)]),
            announce_at: step.now,
            quiet_at: step.now + member.config.timing.unreachable_after,
            give_up_at: member.leave.as_ref().map_or(step.now, |leave| leave.departure.give_up_at),
        };
        parting.learn_of_members(&member.document);
        parting.learn_of_members(&Arc::clone(&parting.removal.document));
        parting.step(Input::Tick, step).unwrap_or_else(|| Phase::Parting(Box::new(parting)))
    }

    pub(crate) fn wake_at(&self) -> Instant {
        self.announce_at.min(self.quiet_at).min(self.give_up_at)
    }

    pub(crate) fn step(&mut self, input: Input<A, Message<A>>, step: &mut Step<A>) -> Option<Phase<A>> {
        match input {
            Input::Tick if step.now >= self.announce_at => self.announce(step),
            Input::Message { from, message: Message(Frame::Addressed(header, body)) } => {
                let sender = self.identity.sender(from, header)?;
                self.hear(sender, body, step);
            }
            Input::Command(Command::Leave) => step.out.push(Effect::Refused(Refusal::InProgress)),
            Input::Command(Command::Down(_)) => step.out.push(Effect::Refused(Refusal::NotAMember)),
            Input::Command(Command::Recover { .. }) => step.out.push(Effect::Refused(Refusal::Unsupported)),
            _ => {}
        }
        // If nobody stays, an earlier leaver may have only this process left to learn of its removal from.
        let somebody_stays = self.removal.document.members.iter().any(|record| record.status == Status::Up);
        let all_know = somebody_stays && self.informed.values().all(|&informed| informed);
        (all_know || step.now >= self.quiet_at.min(self.give_up_at)).then(|| step.stop(StopReason::Left))
    }

    fn announce(&mut self, step: &mut Step<A>) {
        self.announce_at = step.now + self.timing.heartbeat;
        for (&peer, _) in self.informed.iter().filter(|(_, informed)| !**informed) {
            self.send_removal(peer, Purpose::Leave, step);
        }
    }

    fn hear(&mut self, sender: MemberId<A>, body: Body<A>, step: &mut Step<A>) {
        match body {
            Body::Document(purpose, theirs) if theirs.document.has_removed(&self.record) => {
                self.informed.insert(sender, true);
                if !Arc::ptr_eq(&theirs.document.members, &self.removal.document.members) {
                    self.learn_of_members(&theirs.document);
                }
                if purpose == Purpose::Leave {
                    self.send_removal(sender, Purpose::LeaveAck, step);
                }
            }
            Body::Heartbeat | Body::Status(_) | Body::Document(_, _) => {
                self.informed.entry(sender).or_insert(false);
                self.quiet_at = step.now + self.timing.unreachable_after;
                if body == Body::Heartbeat {
                    self.identity.send(sender, Body::HeartbeatReply, step);
                }
                // Answering a document could go on for ever with a peer that has downed this process.
                if !matches!(body, Body::Document(..)) {
                    self.send_removal(sender, Purpose::Gossip, step);
                }
            }
            _ => {}
        }
    }

    fn learn_of_members(&mut self, document: &Document<A>) {
        for record in document.members.iter() {
            self.informed.entry(record.id).or_insert(false);
        }
    }

    fn send_removal(&self, to: MemberId<A>, purpose: Purpose, step: &mut Step<A>) {
        self.identity.send(to, Body::Document(purpose, self.removal.clone()), step);
    }
}
