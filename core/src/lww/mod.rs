//! `lww`: gossip of per-member records in which the higher version wins, as in actor-ts 0.15.0.
//!
//! This is a model of that system with its faults, made to be measured against the other designs. The lowest up
//! address in a node's own view leads, so every side of a split has a leader and runs all the work.

mod config;
pub(crate) mod gate;
mod marks;
mod message;
mod message_types;
pub(crate) mod node;
pub(crate) mod record;
mod rules;
pub(crate) mod table;
#[cfg(test)]
mod tests;
mod timers;

pub use config::{Config, Leave, LeaveAcks};
pub use message::Message;

use self::gate::Open;
use self::node::Node;
use crate::settings::Configure;
use crate::{
    Address, Capabilities, ConfigError, Effects, FrameKind, Input, Inspect, Instant, Now, Protocol, Start, View,
};

/// One process of the `lww` design.
#[derive(Clone, Debug)]
pub struct Lww<A>(Node<A, Open>);

impl<A: Address> Protocol for Lww<A> {
    type Address = A;
    type Config = Config<A>;
    type Message = Message<A>;

    const MARKS: &'static [&'static str] = marks::ALL;
    const MESSAGE_TYPES: &'static [&'static str] = message_types::ALL;

    fn new(config: Config<A>, start: Start<A>, now: Now) -> Result<Self, ConfigError> {
        config.validate()?;
        Ok(Self(Node::new(config, Open, start, now)))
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
        config.capabilities()
    }

    #[inline]
    fn kind(message: &Message<A>) -> FrameKind {
        message.kind()
    }

    #[inline]
    fn message_type(message: &Message<A>) -> &'static str {
        message_types::of(message)
    }

    fn describe(message: &Message<A>, out: &mut dyn std::fmt::Write) -> std::fmt::Result {
        write!(out, "{:?}", message.contents())
    }

    fn size(message: &Message<A>) -> usize {
        message.size()
    }
}

impl<A: Address> Inspect for Lww<A> {
    fn view(&self) -> View<A> {
        self.0.view()
    }

    fn lease_expiry(&self) -> Option<Instant> {
        self.0.lease_expiry()
    }
}
