//! Frames from their sending to their delivery.
//!
//! The path of an ordinary frame is inlined from end to end: copying it from call to call costs more than the queue.

use quorate_core::{Capabilities, FrameKind, Input, LeaseAnswer, LeaseRequest, Protocol, Ratio, Rng};

use super::attribution::KnownStarts;
use super::capacity::Capacity;
use super::connections::{Connection, Links};
use super::faults::Faults;
use super::queue::Queue;
use super::streams::Stream;
use super::{Micros, World, micros};
use crate::excerpt::contents;
use crate::scenario::Network;
use crate::{Fact, Node, Process};

/// About what a request to a lease store and its answer each take, without HTTP and TLS around them.
const LEASE_FRAME_BYTES: usize = 48;
const LEASE_MESSAGE_TYPE: &str = "lease-store";
/// How often TCP sends a frame again before it gives the connection up. Linux does the same by default.
const RETRANSMISSIONS: u32 = 15;

#[derive(Clone)]
pub(super) enum Payload<M> {
    Message(M),
    /// Boxed, so that the common frame stays small.
    Rare(Box<Rare<M>>),
}

#[derive(Clone)]
pub(super) enum Rare<M> {
    MessageWithKnownStarts(M, KnownStarts),
    LeaseRequest(Process, LeaseRequest),
    LeaseAnswer(Process, LeaseAnswer),
    OnConnection(Connection, Payload<M>),
    /// The connection of this process has broken.
    Reset {
        sender: u32,
    },
    /// So many bytes have yet to come down the receiver's link.
    ForDownlink(usize, Payload<M>),
    ForProcessor(Payload<M>),
}

impl<M> From<Rare<M>> for Payload<M> {
    fn from(rare: Rare<M>) -> Self {
        Self::Rare(Box::new(rare))
    }
}

impl<M> Payload<M> {
    /// As it is sent, before the network wraps it.
    fn message(&self) -> Option<&M> {
        match self {
            Self::Message(message) => Some(message),
            Self::Rare(rare) => match rare.as_ref() {
                Rare::MessageWithKnownStarts(message, _) => Some(message),
                _ => None,
            },
        }
    }
}

/// A place in the queue. It holds a message or something rare, in two fields so that a message moves in one piece.
#[derive(Clone)]
struct Frame<M> {
    from: Node,
    to: Node,
    message: Option<M>,
    rare: Option<Box<Rare<M>>>,
}

impl<M> Default for Frame<M> {
    fn default() -> Self {
        Self { from: Node::LEASE, to: Node::LEASE, message: None, rare: None }
    }
}

/// What becomes of a frame.
struct Route {
    arrives: Option<Micros>,
    echo: Option<Micros>,
    connection: Option<Connection>,
    /// Only where links have a capacity.
    bytes: Option<usize>,
}

/// The network: its frames in flight, its noise and its faults.
#[derive(Clone)]
pub(super) struct Transit<M> {
    queue: Queue<Frame<M>>,
    faults: Faults,
    least_latency: Micros,
    latency_spread: Micros,
    loss: Ratio,
    duplicate: Ratio,
    is_tcp: bool,
    pub(super) links: Links,
    capacity: Option<Capacity>,
    /// Whether nothing but faults and latency can come in a frame's way.
    is_plain: bool,
}

impl<M> Transit<M> {
    pub(super) fn new(network: &Network, capabilities: &Capabilities, machines: usize, seed: u64) -> Self {
        let (is_tcp, capacity) = (network.is_tcp(capabilities), Capacity::of(network, machines));
        let (least, most) = (micros(*network.latency.start()), micros(*network.latency.end()));
        Self {
            queue: Queue::default(),
            faults: Faults::new(Stream::Drops.of(seed)),
            least_latency: least,
            latency_spread: most.saturating_sub(least) + 1,
            loss: Ratio::ZERO,
            duplicate: Ratio::ZERO,
            is_plain: !is_tcp && capacity.is_none(),
            is_tcp,
            links: Links::new(),
            capacity,
        }
    }

    pub(super) fn begin_noise(&mut self, network: &Network) {
        (self.loss, self.duplicate) = (network.loss, network.duplicate);
        self.is_plain &= self.loss == Ratio::ZERO && self.duplicate == Ratio::ZERO;
    }

    pub(super) fn faults(&self) -> &Faults {
        &self.faults
    }

    pub(super) fn faults_mut(&mut self) -> &mut Faults {
        &mut self.faults
    }

    #[inline]
    pub(super) fn next_at(&self) -> Micros {
        self.queue.next_at()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.queue.len()
    }

    #[inline]
    fn latency(&self, rng: &mut Rng) -> Micros {
        self.least_latency + rng.below(self.latency_spread)
    }

    pub(super) fn slowest_latency(&self) -> Micros {
        self.least_latency + self.latency_spread - 1
    }

    pub(super) fn push(&mut self, now: Micros, at: Micros, from: Node, to: Node, payload: Payload<M>) {
        match payload {
            Payload::Message(message) => self.push_message(now, at, from, to, message),
            Payload::Rare(rare) => {
                *self.queue.push(now, at) = Frame { from, to, message: None, rare: Some(rare) };
            }
        }
    }

    #[inline(always)]
    fn push_message(&mut self, now: Micros, at: Micros, from: Node, to: Node, message: M) {
        let frame = self.queue.push(now, at);
        (frame.from, frame.to) = (from, to);
        frame.message.get_or_insert(message);
    }

    /// How long a frame takes unless it is lost, and how long its echo takes if it has one.
    fn draw_datagram(&self, rng: &mut Rng) -> (Option<Micros>, Option<Micros>) {
        // The latency is drawn even for a dropped frame, so that a fault shifts no other frame's.
        let latency = self.latency(rng);
        let is_lost = self.is_lost(rng);
        let echo = (self.duplicate != Ratio::ZERO && rng.chance(self.duplicate)).then(|| self.latency(rng));
        ((!is_lost).then_some(latency), echo)
    }

    /// How long a frame takes over TCP, where each loss costs a round trip.
    fn draw_segment(&self, rng: &mut Rng) -> Option<Micros> {
        let latency = self.latency(rng);
        (0..=RETRANSMISSIONS).find(|_| !self.is_lost(rng)).map(|losses| latency * Micros::from(1 + 2 * losses))
    }

    fn is_lost(&self, rng: &mut Rng) -> bool {
        self.loss != Ratio::ZERO && rng.chance(self.loss)
    }

    #[inline]
    fn is_calm(&self) -> bool {
        self.faults.is_empty() && self.is_plain
    }
}

impl<P: Protocol<Address = Node>> World<P> {
    #[inline(always)]
    pub(super) fn send_message(&mut self, from: Node, to: Node, message: P::Message) {
        let at = if self.transit.is_calm() && !self.recorder.wants_frames {
            self.now + self.transit.latency(&mut self.hosts[from.index()].rng)
        } else {
            match self.route(from, to, Some(&message)) {
                Route { arrives: Some(at), echo: None, connection: None, bytes: None } => at,
                route => return self.dispatch(route, from, to, Payload::Message(message)),
            }
        };
        self.transit.push_message(self.now, at, from, to, message);
    }

    #[inline(never)]
    pub(super) fn send(&mut self, from: Node, to: Node, payload: Payload<P::Message>) {
        let route = self.route(from, to, payload.message());
        self.dispatch(route, from, to, payload);
    }

    /// Decides a frame's fate, which happens as it is sent. One with no `message` is to or from the lease store.
    #[inline(never)]
    fn route(&mut self, from: Node, to: Node, message: Option<&P::Message>) -> Route {
        let transit = &mut self.transit;
        let rng = if from == Node::LEASE { &mut self.lease_store.rng } else { &mut *self.hosts[from.index()].rng };
        let kind = message.map_or(FrameKind::Work, P::kind);
        let message_type = message.map_or(LEASE_MESSAGE_TYPE, P::message_type);
        // The lease store is asked over connections of its own, which its requests already allow for.
        let is_tcp = transit.is_tcp && from.is_machine() && to.is_machine();
        let (latency, echo) = if is_tcp { (transit.draw_segment(rng), None) } else { transit.draw_datagram(rng) };
        let is_measured = self.recorder.wants_frames || transit.capacity.is_some();
        let bytes = if is_measured { message.map_or(LEASE_FRAME_BYTES, P::size) } else { 0 };
        let sent = transit.capacity.as_mut().map_or(self.now, |capacity| capacity.send(self.now, from, bytes));
        let delay = latency.and_then(|_| transit.faults.fate(self.now, from, to, (kind, message_type)));
        let departs = delay.map(|delay| sent.saturating_add(delay));
        let after = |latency: Option<Micros>| departs.zip(latency).map(|(at, latency)| at.saturating_add(latency));
        let (arrives, connection) =
            if is_tcp { self.put_on_connection(from, to, after(latency)).unzip() } else { (after(latency), None) };
        if self.recorder.wants_frames {
            let arrives = arrives.map(|at| self.recorder.time(at));
            let most = self.setup.wanted.contents;
            let contents = message.filter(|_| most > 0).map(|message| contents::<P>(message, most));
            let contents = contents.filter(|text| !text.is_empty()).map(Box::from);
            self.recorder.show(self.now, Fact::Frame { from, to, kind, message_type, bytes, arrives, contents });
        }
        if let Some(step) = self.transit.faults.take_spent() {
            self.recorder.record(self.now, Fact::Spent { step });
        }
        Route { arrives, echo: after(echo), connection, bytes: self.transit.capacity.is_some().then_some(bytes) }
    }

    #[inline(never)]
    fn dispatch(&mut self, route: Route, from: Node, to: Node, mut payload: Payload<P::Message>) {
        if let Some(connection) = route.connection {
            payload = Rare::OnConnection(connection, payload).into();
        }
        if let Some(bytes) = route.bytes {
            payload = Rare::ForDownlink(bytes, payload).into();
        }
        if let Some(at) = route.echo {
            self.transit.push(self.now, at, from, to, payload.clone());
        }
        if let Some(at) = route.arrives {
            self.transit.push(self.now, at, from, to, payload);
        }
    }

    #[inline(always)]
    pub(super) fn deliver_next_frame(&mut self) {
        let Some(frame) = self.transit.queue.pop() else { return };
        let (from, to) = (frame.from, frame.to);
        let host = self.hosts.get_mut(to.index());
        if frame.rare.is_none()
            && let Some(host) = host
            && host.process.as_ref().is_some_and(|process| process.paused_until.is_none())
        {
            let mut effects = self.outbox.lend();
            let input = || frame.message.take().map_or(Input::Tick, |message| Input::Message { from, message });
            let stepped = host.step(self.now, &mut effects, input);
            self.count_arrival(from, to);
            self.stats.events += 1;
            return self.finish_step(to, stepped, effects);
        }
        let payload = frame.message.take().map(Payload::Message).or(frame.rare.take().map(Payload::Rare));
        payload.into_iter().for_each(|payload| self.deliver(from, to, payload));
    }

    /// Counts a frame as it reaches whichever process has the address by now, if any has.
    fn arrive(&mut self, from: Node, to: Node) -> bool {
        self.stats.events += 1;
        let is_received = to == Node::LEASE || self.running(to).is_some();
        if is_received {
            self.count_arrival(from, to);
        }
        is_received
    }

    #[inline(always)]
    fn count_arrival(&mut self, from: Node, to: Node) {
        self.stats.frames += 1;
        self.recorder.delivered(self.now, from, to);
    }

    #[inline(never)]
    fn deliver(&mut self, from: Node, to: Node, payload: Payload<P::Message>) {
        let now = self.now;
        let rare = match payload {
            Payload::Message(message) => {
                if self.arrive(from, to) {
                    self.offer(to, Input::Message { from, message });
                }
                return;
            }
            Payload::Rare(rare) => *rare,
        };
        match rare {
            Rare::ForDownlink(bytes, payload) => {
                let at = self.transit.capacity.as_mut().map_or(now, |capacity| capacity.receive(now, to, bytes));
                self.transit.push(now, at, from, to, Rare::ForProcessor(payload).into());
            }
            Rare::ForProcessor(payload) => {
                let at = self.transit.capacity.as_mut().map_or(now, |capacity| capacity.process(now, to));
                self.transit.push(now, at, from, to, payload);
            }
            Rare::OnConnection(connection, payload) => match self.take_off_connection(from, to, connection) {
                true => self.deliver(from, to, payload),
                false => self.stats.events += 1,
            },
            Rare::Reset { sender } => {
                self.stats.events += 1;
                self.deliver_reset(to, from, sender);
            }
            _ if !self.arrive(from, to) => {}
            Rare::MessageWithKnownStarts(message, known_starts) => {
                if let Some(attribution) = &mut self.attribution {
                    attribution.hear(to, &known_starts);
                }
                self.offer(to, Input::Message { from, message });
            }
            Rare::LeaseRequest(process, request) => {
                let deployment = self.recorder.cluster.deployment_of(process);
                if let Some(answer) = self.lease_store.serve(self.now, deployment, process, request) {
                    self.send(Node::LEASE, from, Rare::LeaseAnswer(process, answer).into());
                }
            }
            // An answer comes back on the asker's connection, so a successor never gets it.
            Rare::LeaseAnswer(process, answer) if self.is_running(process) => self.offer(to, Input::Lease(answer)),
            Rare::LeaseAnswer(..) => {}
        }
    }
}
