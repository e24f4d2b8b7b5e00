//! Frames from their sending to their delivery.
//!
//! The path of an ordinary frame is inlined from end to end: copying it from call to call costs more than the queue.

use quorate_core::{FrameKind, Input, LeaseAnswer, LeaseRequest, Protocol, Ratio, Rng};

use super::attribution::KnownStarts;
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
}

impl<M> From<Rare<M>> for Payload<M> {
    fn from(rare: Rare<M>) -> Self {
        Self::Rare(Box::new(rare))
    }
}

impl<M> Payload<M> {
    fn message(&self) -> Option<&M> {
        match self {
            Self::Message(message) => Some(message),
            Self::Rare(rare) => match rare.as_ref() {
                Rare::MessageWithKnownStarts(message, _) => Some(message),
                Rare::LeaseRequest(..) | Rare::LeaseAnswer(..) => None,
            },
        }
    }
}

#[derive(Clone)]
struct Frame<M> {
    from: Node,
    to: Node,
    payload: Payload<M>,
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
}

impl<M> Transit<M> {
    pub(super) fn new(network: &Network, seed: u64) -> Self {
        let (least, most) = (micros(*network.latency.start()), micros(*network.latency.end()));
        Self {
            queue: Queue::default(),
            faults: Faults::new(Stream::Drops.of(seed)),
            least_latency: least,
            latency_spread: most.saturating_sub(least) + 1,
            loss: Ratio::ZERO,
            duplicate: Ratio::ZERO,
        }
    }

    pub(super) fn begin_noise(&mut self, network: &Network) {
        (self.loss, self.duplicate) = (network.loss, network.duplicate);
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

    #[inline]
    fn is_calm(&self) -> bool {
        self.faults.is_empty() && self.loss == Ratio::ZERO && self.duplicate == Ratio::ZERO
    }
}

impl<P: Protocol<Address = Node>> World<P> {
    /// Decides a frame's fate, which happens as it is sent.
    #[inline(always)]
    pub(super) fn send(&mut self, from: Node, to: Node, payload: Payload<P::Message>) {
        if self.transit.is_calm() && !self.recorder.wants_frames && from != Node::LEASE {
            let at = self.now + self.transit.latency(&mut self.hosts[from.index()].rng);
            self.transit.queue.push(self.now, at, Frame { from, to, payload });
        } else {
            self.send_through_trouble(from, to, payload);
        }
    }

    #[inline(never)]
    fn send_through_trouble(&mut self, from: Node, to: Node, payload: Payload<P::Message>) {
        let transit = &mut self.transit;
        let rng = if from == Node::LEASE { &mut self.lease_store.rng } else { &mut *self.hosts[from.index()].rng };
        let kind = payload.message().map_or(FrameKind::Work, P::kind);
        let message_type = payload.message().map_or(LEASE_MESSAGE_TYPE, P::message_type);
        // The latency is drawn even for a dropped frame, so that a fault shifts no other frame's.
        let latency = transit.latency(rng);
        let lost = transit.loss != Ratio::ZERO && rng.chance(transit.loss);
        let echo = (transit.duplicate != Ratio::ZERO && rng.chance(transit.duplicate)).then(|| transit.latency(rng));
        let departs = if lost {
            None
        } else {
            transit.faults.fate(self.now, from, to, (kind, message_type)).map(|delay| self.now.saturating_add(delay))
        };
        let arrives = departs.map(|at| at.saturating_add(latency));
        if self.recorder.wants_frames {
            let bytes = payload.message().map_or(LEASE_FRAME_BYTES, P::size);
            let arrives = arrives.map(|at| self.recorder.time(at));
            let most = self.setup.wanted.contents;
            let contents = payload.message().filter(|_| most > 0).map(|message| contents::<P>(message, most));
            let contents = contents.filter(|text| !text.is_empty()).map(Box::from);
            self.recorder.show(self.now, Fact::Frame { from, to, kind, message_type, bytes, arrives, contents });
        }
        if let Some((departs, latency)) = departs.zip(echo) {
            transit.queue.push(self.now, departs.saturating_add(latency), Frame { from, to, payload: payload.clone() });
        }
        if let Some(at) = arrives {
            transit.queue.push(self.now, at, Frame { from, to, payload });
        }
        if let Some(step) = transit.faults.take_spent() {
            self.recorder.record(self.now, Fact::Spent { step });
        }
    }

    /// The frame reaches whichever process has the address by now.
    #[inline(always)]
    pub(super) fn deliver_next_frame(&mut self) {
        let Some(Frame { from, to, payload }) = self.transit.queue.pop() else { return };
        self.stats.events += 1;
        let is_awake = match self.running(to) {
            Some(process) => process.paused_until.is_none(),
            None if to == Node::LEASE => false,
            None => return,
        };
        self.stats.frames += 1;
        self.recorder.delivered(self.now, from, to);
        match payload {
            Payload::Message(message) if is_awake => self.step_inlined(to, Input::Message { from, message }),
            Payload::Message(message) => self.offer(to, Input::Message { from, message }),
            Payload::Rare(rare) => self.deliver_rare(from, to, *rare),
        }
    }

    #[inline(never)]
    fn deliver_rare(&mut self, from: Node, to: Node, rare: Rare<P::Message>) {
        match rare {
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
