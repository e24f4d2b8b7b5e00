//! Which frames a member heeds, and from whom.

use super::marks;
use super::membership::Membership;
use super::message::{Body, Frame, Message, Purpose, Snapshot};
use super::process::Step;
use crate::{Address, MemberId, Status};

impl<A: Address> Membership<A> {
    #[inline]
    pub(super) fn receive(&mut self, from: A, Message(frame): Message<A>, step: &mut Step<A>) {
        match frame {
            Frame::Probe { from: incarnation, .. } => self.on_probe(MemberId::new(from, incarnation), step),
            Frame::Unaffiliated { .. } => {}
            Frame::Addressed(header, body) => {
                let Some(sender) = self.identity.sender(from, header) else { return };
                match (self.document.status(sender), body) {
                    (None, body) => self.hear_outsider(sender, body, step),
                    (Some(_), Body::Document(_, theirs)) if theirs.document.has_removed(self.own_record()) => {
                        self.on_own_removal(theirs, step);
                    }
                    (Some(Status::Down), body) if self.status() != Status::Down => self.hear_downed(sender, body, step),
                    (Some(_), body) => self.hear_member(sender, body, step),
                }
            }
        }
    }

    #[inline]
    fn hear_member(&mut self, sender: MemberId<A>, body: Body<A>, step: &mut Step<A>) {
        match body {
            Body::Heartbeat => self.identity.send(sender, Body::HeartbeatReply, step),
            Body::HeartbeatReply => self.heartbeats.heard(sender, step.now, &self.config.timing),
            Body::Offer(ticket) => self.apply_again(sender, ticket, step),
            Body::Join(application) => self.on_join(sender, &application, step),
            Body::OtherWork => {}
            // Over a link that works one way, the sender's accusations would spread and make everybody look unreachable.
            // Only the news that this process is down gets through.
            Body::Document(_, theirs) if self.accuses(sender) => {
                if self.is_downed_by(sender, &theirs) && self.status() != Status::Down {
                    self.down(vec![self.id()], step);
                }
            }
            Body::Status(_) if self.accuses(sender) => {}
            Body::Status(summary) => self.on_status(sender, &summary, step),
            Body::Document(purpose, theirs) if self.can_take(&theirs) => {
                self.on_document(sender, purpose, theirs, step)
            }
            Body::Document(..) => {}
        }
    }

    /// A member that is down has no more say: what it decided while it was cut off must not take the survivors along.
    fn hear_downed(&mut self, sender: MemberId<A>, body: Body<A>, step: &mut Step<A>) {
        match body {
            Body::HeartbeatReply => self.heartbeats.heard(sender, step.now, &self.config.timing),
            Body::Document(_, theirs) if self.can_take(&theirs) => {
                // Two that have downed each other cannot know who is right, so both stop.
                if self.is_downed_by(sender, &theirs) || theirs.document.clock == self.document.clock {
                    self.on_document(sender, Purpose::Gossip, theirs, step);
                } else if theirs.document.status(sender) == Some(Status::Down) {
                    step.out.mark(marks::DOWN_SENDER_IGNORED);
                } else {
                    self.send_document(sender, Purpose::Gossip, step);
                }
            }
            _ => self.send_document(sender, Purpose::Gossip, step),
        }
    }

    /// Either a newcomer that this member has yet to hear of, or a removed process, which is told so.
    fn hear_outsider(&mut self, sender: MemberId<A>, body: Body<A>, step: &mut Step<A>) {
        let tombstones = &self.document.tombstones;
        let era = match &body {
            Body::Status(summary) => summary.era,
            Body::Document(_, theirs) => theirs.document.tombstones.era(),
            _ => tombstones.era(),
        };
        match (tombstones.cover(sender, era), body) {
            (false, Body::Heartbeat) => self.identity.send(sender, Body::HeartbeatReply, step),
            (false, Body::Join(application)) => self.on_join(sender, &application, step),
            (false, _) | (true, Body::HeartbeatReply) => {}
            (true, Body::Document(Purpose::Leave, _)) => self.send_document(sender, Purpose::LeaveAck, step),
            // Two that have removed each other would trade the news for ever.
            (true, Body::Document(_, theirs)) if theirs.document.index_of(sender).is_none() => {}
            (true, Body::Document(_, theirs)) if theirs.document.index_of(self.id()).is_none() => {}
            (true, _) => self.send_document(sender, Purpose::Gossip, step),
        }
    }

    /// Whether `sender` holds this process down, and is not going down with it.
    fn is_downed_by(&self, sender: MemberId<A>, theirs: &Snapshot<A>) -> bool {
        let is_down = |id| theirs.document.status(id) == Some(Status::Down);
        is_down(self.id()) && !is_down(sender)
    }

    pub(super) fn can_take(&self, theirs: &Snapshot<A>) -> bool {
        theirs.document.index_of(self.id()).is_some() && theirs.document.tokens.len() == self.plan.len()
    }
}
