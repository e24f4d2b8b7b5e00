//! The life of a process: it seeks a cluster, is a member, parts from it, and stops.

use super::join::Seeker;
use super::leave::Parting;
use super::membership::Membership;
use super::message::{Body, Frame, Header, Message, Snapshot};
use super::{Config, marks};
use crate::settings::Configure;
use crate::{
    Address, Capabilities, ConfigError, Effect, Effects, Event, FrameKind, Incarnation, Input, Inspect, Instant,
    MemberId, Now, Ownership, Protocol, Start, Status, StopReason, View, wire,
};

/// One process of the `vector-clock` design.
#[derive(Clone, Debug)]
pub struct VectorClock<A> {
    phase: Phase<A>,
    next_tick: Option<Instant>,
}

#[derive(Clone, Debug)]
pub(super) enum Phase<A> {
    Seeking(Box<Seeker<A>>),
    Member(Box<Membership<A>>),
    Parting(Box<Parting<A>>),
    Stopped,
}

/// The time of one step, and where its effects go.
pub(super) struct Step<'a, A> {
    pub(super) now: Instant,
    pub(super) out: &'a mut Effects<A, Message<A>>,
}

impl<A> Step<'_, A> {
    pub(super) fn report(&mut self, member: MemberId<A>, status: Status) {
        self.out.event(Event::Member { member, status });
    }

    pub(super) fn stop(&mut self, reason: StopReason) -> Phase<A> {
        self.out.push(Effect::Stop(reason));
        Phase::Stopped
    }
}

/// A process and the cluster that it speaks in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Identity<A> {
    pub(super) id: MemberId<A>,
    pub(super) cluster: Incarnation,
}

impl<A: Address> Identity<A> {
    #[inline]
    pub(super) fn send(&self, to: MemberId<A>, body: Body<A>, step: &mut Step<A>) {
        let header = Header { cluster: self.cluster, from: self.id.incarnation, to: to.incarnation };
        step.out.send(to.address, Message(Frame::Addressed(header, body)));
    }

    /// Who sent a frame, unless it is from another cluster or for another process.
    #[inline]
    pub(super) fn sender(&self, from: A, header: Header) -> Option<MemberId<A>> {
        let ours = header.cluster == self.cluster && header.to == self.id.incarnation && from != self.id.address;
        ours.then_some(MemberId::new(from, header.from))
    }
}

/// How a membership ends.
#[derive(Clone, Debug)]
pub(super) enum Ending<A> {
    /// The process asked to leave, and this version has removed it.
    Left(Snapshot<A>),
    Stop(StopReason),
}

impl<A: Address> Protocol for VectorClock<A> {
    type Address = A;
    type Config = Config<A>;
    type Message = Message<A>;

    const MARKS: &'static [&'static str] = marks::ALL;
    const MESSAGE_TYPES: &'static [&'static str] = super::message_types::ALL;

    fn new(config: Config<A>, start: Start<A>, now: Now) -> Result<Self, ConfigError> {
        config.validate()?;
        let seeker = Seeker::new(config, start, now.monotonic);
        Ok(Self { phase: Phase::Seeking(Box::new(seeker)), next_tick: Some(now.monotonic) })
    }

    fn step(&mut self, now: Now, input: Input<A, Message<A>>, out: &mut Effects<A, Message<A>>) {
        let step = &mut Step { now: now.monotonic, out };
        let next = match &mut self.phase {
            Phase::Seeking(seeker) => seeker.step(input, step),
            Phase::Member(membership) => membership.step(input, step),
            Phase::Parting(parting) => parting.step(input, step),
            Phase::Stopped => None,
        };
        if let Some(next) = next {
            self.phase = next;
        }
        self.next_tick = match &self.phase {
            Phase::Seeking(seeker) => Some(seeker.wake_at()),
            Phase::Member(membership) => Some(membership.wake_at()),
            Phase::Parting(parting) => Some(parting.wake_at()),
            Phase::Stopped => None,
        };
    }

    #[inline]
    fn next_tick(&self) -> Option<Instant> {
        self.next_tick
    }

    fn capabilities(config: &Config<A>) -> Capabilities {
        Capabilities {
            agreed_founding: true,
            leader: true,
            graceful_leave: true,
            work: true,
            work_failures: false,
            mixed_work: false,
            even_shards: true,
            fences: config.gossip.ownership == Ownership::Lease,
            incarnations: true,
            timing: config.timing,
            max_drift: config.gossip.drift_bound(),
            lease_slack: config.gossip.lease_slack(),
            lease_store: config.gossip.uses_lease_store(),
            recovery_wait: Some(config.gossip.recovery_wait().saturating_add(config.margin())),
            ..Capabilities::default()
        }
    }

    #[inline]
    fn kind(message: &Message<A>) -> FrameKind {
        message.kind()
    }

    #[inline]
    fn message_type(message: &Message<A>) -> &'static str {
        super::message_types::of(message)
    }

    fn describe(message: &Message<A>, out: &mut dyn std::fmt::Write) -> std::fmt::Result {
        write!(out, "{:?}", message.0)
    }

    fn size(message: &Message<A>) -> usize {
        wire::encoded_len(&message.0)
    }
}

impl<A: Address> Inspect for VectorClock<A> {
    fn view(&self) -> View<A> {
        match &self.phase {
            Phase::Seeking(seeker) => seeker.view(),
            Phase::Member(membership) => membership.view(),
            Phase::Parting(_) | Phase::Stopped => View::default(),
        }
    }

    fn lease_expiry(&self) -> Option<Instant> {
        match &self.phase {
            Phase::Member(membership) => membership.custody.lease_expiry(),
            _ => None,
        }
    }
}
