//! `seen-set`: [`lww`](crate::lww) with an echo gate.
//!
//! Promotion, the removal of a leaver and the taking of work wait until the records they rest on have come back in
//! gossip from a quorum. Everything else, the frames included, is as in `lww`.

mod config;
mod echoes;

pub use config::{Config, Quorum};

use self::echoes::Echoes;
use crate::lww::node::Node;
use crate::lww::{Lww, Message};
use crate::settings::Configure;
use crate::{
    Address, Capabilities, ConfigError, Effects, FrameKind, Input, Inspect, Instant, Now, Protocol, Start, View,
};

/// One process of the `seen-set` design.
#[derive(Clone, Debug)]
pub struct SeenSet<A>(Node<A, Echoes<A>>);

impl<A: Address> Protocol for SeenSet<A> {
    type Address = A;
    type Config = Config<A>;
    type Message = Message<A>;

    const MARKS: &'static [&'static str] = Lww::<A>::MARKS;
    const MESSAGE_TYPES: &'static [&'static str] = Lww::<A>::MESSAGE_TYPES;

    fn new(config: Config<A>, start: Start<A>, now: Now) -> Result<Self, ConfigError> {
        config.validate()?;
        Ok(Self(Node::new(config.lww, Echoes::new(config.quorum), start, now)))
    }

    #[inline]
    fn step(&mut self, now: Now, input: Input<A, Message<A>>, out: &mut Effects<A, Message<A>>) {
        self.0.step(now, input, out);
    }

    #[inline]
    fn next_tick(&self) -> Option<Instant> {
        Some(self.0.next_tick())
    }

    fn capabilities(config: &Config<A>) -> Capabilities {
        config.lww.capabilities()
    }

    #[inline]
    fn kind(message: &Message<A>) -> FrameKind {
        message.kind()
    }

    #[inline]
    fn message_type(message: &Message<A>) -> &'static str {
        Lww::message_type(message)
    }

    fn describe(message: &Message<A>, out: &mut dyn std::fmt::Write) -> std::fmt::Result {
        write!(out, "{:?}", message.contents())
    }

    fn size(message: &Message<A>) -> usize {
        message.size()
    }
}

impl<A: Address> Inspect for SeenSet<A> {
    fn view(&self) -> View<A> {
        self.0.view()
    }

    fn lease_expiry(&self) -> Option<Instant> {
        self.0.lease_expiry()
    }
}
