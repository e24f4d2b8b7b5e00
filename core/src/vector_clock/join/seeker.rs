//! A process that is not a member yet.

use std::sync::Arc;

use super::Ticket;
use super::founding::{Agreement, would_found};
use crate::parts::departure::Departure;
use crate::vector_clock::membership::Membership;
use crate::vector_clock::message::{Application, Body, Frame, Header, Message, Purpose, Snapshot};
use crate::vector_clock::process::{Identity, Phase, Step};
use crate::vector_clock::{Config, marks};
use crate::{
    Address, Command, Effect, Founding, Incarnation, Input, Instant, Member, MemberId, Refusal, Start, Status,
    StopReason, View,
};

#[derive(Clone, Debug)]
pub(crate) struct Seeker<A> {
    config: Config<A>,
    start: Start<A>,
    reported: bool,
    probe_at: Instant,
    /// It applies once in each round of probes, to the first seed that offers.
    applied: bool,
    /// The cluster that it has applied to, and when that was last heard. That one may list it already.
    bound: Option<(Incarnation, Instant)>,
    agreement: Agreement<A>,
    departure: Option<Departure>,
}

impl<A: Address> Seeker<A> {
    pub(crate) fn new(config: Config<A>, start: Start<A>, now: Instant) -> Self {
        let agreement = Agreement::new();
        Self { config, start, reported: false, probe_at: now, applied: false, bound: None, agreement, departure: None }
    }

    pub(crate) fn wake_at(&self) -> Instant {
        self.departure.map_or(self.probe_at, |departure| departure.give_up_at.min(self.probe_at))
    }

    pub(crate) fn view(&self) -> View<A> {
        let (id, profile) = (self.start.id, self.start.profile.clone());
        View::new(vec![Member { id, status: Status::Joining, reachable: true, profile }], None, Vec::new(), None)
    }

    pub(crate) fn step(&mut self, input: Input<A, Message<A>>, step: &mut Step<A>) -> Option<Phase<A>> {
        if !std::mem::replace(&mut self.reported, true) {
            step.report(self.start.id, Status::Joining);
        }
        match input {
            Input::Tick => self.tick(step),
            Input::Message { from, message } if from != self.start.id.address => self.receive(from, message.0, step),
            Input::Command(command) => self.obey(command, step),
            _ => None,
        }
    }

    fn tick(&mut self, step: &mut Step<A>) -> Option<Phase<A>> {
        if self.departure.is_some_and(|departure| step.now >= departure.give_up_at) {
            step.out.mark(marks::LEAVE_DEADLINE);
            return Some(step.stop(StopReason::LeaveDeadline));
        }
        if let Some(founded) = self.found_if_allowed(step) {
            return Some(founded);
        }
        if step.now >= self.probe_at {
            (self.probe_at, self.applied) = (step.now + self.config.timing.heartbeat, false);
            let (from, would_found) = (self.start.id.incarnation, would_found(&self.start));
            for &seed in
                self.start.seeds.iter().chain(&self.start.contacts).filter(|&&seed| seed != self.start.id.address)
            {
                step.out.send(seed, Message(Frame::Probe { from, sent: step.now, would_found }));
            }
        }
        None
    }

    fn obey(&mut self, command: Command<A>, step: &mut Step<A>) -> Option<Phase<A>> {
        match command {
            Command::Leave if self.departure.is_some() => step.out.push(Effect::Refused(Refusal::InProgress)),
            Command::Leave if self.bound.is_none() => {
                step.report(self.start.id, Status::Removed);
                return Some(step.stop(StopReason::Left));
            }
            // It may have been admitted already, so it finishes the join in order to leave properly.
            Command::Leave => self.departure = Some(Departure::begin(step.now, &self.config.timing)),
            Command::Down(_) => step.out.push(Effect::Refused(Refusal::NotAMember)),
            Command::Seeds(seeds) => (self.start.seeds, self.probe_at) = (seeds, step.now),
            Command::Founding(founding) => self.start.founding = founding,
            Command::Released(_) => {}
            _ => step.out.push(Effect::Refused(Refusal::Unsupported)),
        }
        None
    }

    fn receive(&mut self, from: A, frame: Frame<A>, step: &mut Step<A>) -> Option<Phase<A>> {
        match frame {
            Frame::Probe { from: to, sent, would_found: prober_would_found } if self.is_free(step.now) => {
                // Seed lists may differ. This process gives way to a lower one that is about to found.
                if prober_would_found && from < self.start.id.address && would_found(&self.start) {
                    self.start.seeds.push(from);
                }
                step.out.send(from, Message(Frame::Unaffiliated { to, sent }));
                None
            }
            Frame::Unaffiliated { to, sent } if to == self.start.id.incarnation && self.start.seeds.contains(&from) => {
                self.agreement.record(from, sent);
                self.found_if_allowed(step)
            }
            Frame::Addressed(header, body) => self.hear_cluster(from, header, body, step),
            _ => None,
        }
    }

    fn hear_cluster(&mut self, from: A, header: Header, body: Body<A>, step: &mut Step<A>) -> Option<Phase<A>> {
        let identity = Identity { id: self.start.id, cluster: header.cluster };
        let sender = identity.sender(from, header)?;
        let is_bound_to_it = self.bound.is_some_and(|(cluster, _)| cluster == header.cluster);
        if !(is_bound_to_it || matches!(body, Body::Offer(_)) && self.is_free(step.now)) {
            return None;
        }
        self.bound = Some((header.cluster, step.now));
        match body {
            Body::Offer(ticket) if !self.applied => self.apply(identity, sender, ticket, step),
            // The news of its admission can outrun the welcome.
            Body::Heartbeat => identity.send(sender, Body::HeartbeatReply, step),
            Body::Document(_, snapshot) => return self.enter(header.cluster, sender, snapshot, step),
            Body::OtherWork => {
                let reason = "its singletons and shard groups differ from the cluster's";
                return Some(step.stop(StopReason::Refused(reason.to_owned())));
            }
            _ => {}
        }
        None
    }

    fn apply(&mut self, identity: Identity<A>, contact: MemberId<A>, ticket: Ticket, step: &mut Step<A>) {
        self.applied = true;
        let (profile, work_fingerprint) = (self.start.profile.clone(), self.start.work.fingerprint());
        identity.send(contact, Body::Join(Arc::new(Application { ticket, profile, work_fingerprint })), step);
    }

    /// Whether it may turn to another cluster: one that has been silent this long has downed it, or is gone.
    fn is_free(&self, now: Instant) -> bool {
        let patience = self.config.timing.down_after + self.config.gossip.stable_after;
        self.departure.is_none() && self.bound.is_none_or(|(_, heard)| now >= heard + patience)
    }

    fn found_if_allowed(&self, step: &mut Step<A>) -> Option<Phase<A>> {
        if self.is_free(step.now) && self.agreement.is_reached(&self.start, step.now, &self.config.timing) {
            step.out.mark(marks::FOUNDED_BY_AGREEMENT);
        } else if self.start.founding != Founding::Alone {
            return None;
        }
        let mut member = Membership::new(self.config.clone(), &self.start, self.start.id.incarnation, step.now);
        member.found(step);
        Some(member.finish_step(step).unwrap_or_else(|| Phase::Member(Box::new(member))))
    }

    fn enter(
        &self,
        cluster: Incarnation,
        contact: MemberId<A>,
        snapshot: Snapshot<A>,
        step: &mut Step<A>,
    ) -> Option<Phase<A>> {
        let mut member = Membership::new(self.config.clone(), &self.start, cluster, step.now);
        if snapshot.document.tombstones.find(self.start.id).is_some() {
            member.on_own_removal(snapshot, step);
            return member.finish_step(step);
        }
        if !member.can_take(&snapshot) {
            return None;
        }
        member.contact = Some(contact);
        member.install(snapshot, step);
        member.down_predecessors(step);
        member.send_document(contact, Purpose::Gossip, step);
        if let Some(departure) = self.departure {
            member.start_leaving(departure, step);
        }
        Some(member.finish_step(step).unwrap_or_else(|| Phase::Member(Box::new(member))))
    }
}
