//! A network like TCP. Each machine opens a connection of its own to each peer that it sends to.

use std::collections::BTreeMap;

use quorate_core::{Input, Protocol, Transport};

use super::transit::{Payload, Rare};
use super::{Micros, World};
use crate::Node;

/// So that a protocol which tries again at once lets time pass, even on a network with no latency.
const SOONEST_NOTICE: Micros = 1_000;

/// By sender and receiver.
pub(super) type Links = BTreeMap<(Node, Node), Link>;

#[derive(Clone, Default)]
pub(super) struct Link {
    /// How many connections have been opened.
    opened: u32,
    state: State,
    /// No frame arrives before this, nor does one of a later connection.
    last_arrival: Micros,
    /// How many connections had ended when the last frame to be delivered was sent.
    known_ends: u32,
}

/// A process is known by how many its machine had started with it, since those of a durable member share an id.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Closed,
    Open {
        sender: u32,
        receiver: u32,
    },
    /// The sender does not know yet, and all that it sends is lost.
    Broken {
        sender: u32,
    },
}

/// The connection that a frame travels on.
#[derive(Clone, Copy)]
pub(super) struct Connection {
    number: u32,
    receiver: u32,
}

impl<P: Protocol<Address = Node>> World<P> {
    /// Takes a frame that would arrive at `arrives`, or be dropped. Gives when it does, and on which connection.
    pub(super) fn put_on_connection(
        &mut self,
        from: Node,
        to: Node,
        arrives: Option<Micros>,
    ) -> Option<(Micros, Connection)> {
        let (sender, running) = (self.hosts[from.index()].starts, self.process_number(to));
        let link = self.transit.links.entry((from, to)).or_default();
        match link.state {
            State::Broken { sender: known } if known == sender => return None,
            State::Open { sender: known, .. } if known == sender => {}
            _ => (link.opened, link.state) = (link.opened + 1, State::Open { sender, receiver: running.unwrap_or(0) }),
        }
        let Some((arrives, receiver)) =
            arrives.zip(running).filter(|&(_, receiver)| link.state == State::Open { sender, receiver })
        else {
            self.break_connection(from, to);
            return None;
        };
        link.last_arrival = link.last_arrival.max(arrives);
        Some((link.last_arrival, Connection { number: link.opened, receiver }))
    }

    /// Whether a frame that has reached the machine `to` gets to a process, which first hears of any break before it.
    pub(super) fn take_off_connection(&mut self, from: Node, to: Node, connection: Connection) -> bool {
        let Connection { number, receiver } = connection;
        let is_listening = self.process_number(to) == Some(receiver);
        let link = self.transit.links.entry((from, to)).or_default();
        if !is_listening {
            if link.opened == number {
                self.break_connection(from, to);
            }
            return false;
        }
        if std::mem::replace(&mut link.known_ends, number - 1) != number - 1 {
            self.offer(to, Input::Disconnected(from));
        }
        self.process_number(to) == Some(receiver)
    }

    fn break_connection(&mut self, from: Node, to: Node) {
        let link = self.transit.links.entry((from, to)).or_default();
        let State::Open { sender, .. } = link.state else { return };
        link.state = State::Broken { sender };
        let wait = self.transit.slowest_latency().max(SOONEST_NOTICE);
        self.transit.push(self.now, self.now + wait, to, from, Payload::from(Rare::Reset { sender }));
    }

    /// The news of a break reaches the machine `node`.
    pub(super) fn deliver_reset(&mut self, node: Node, peer: Node, sender: u32) {
        if self.process_number(node) == Some(sender) {
            self.offer(node, Input::Disconnected(peer));
        }
    }

    /// The process on `node` is about to be told of a break, so what it sends from now on opens a new connection.
    /// False if its protocol does not ask to be told.
    pub(super) fn notice_break(&mut self, node: Node, peer: Node) -> bool {
        if let Some(link) = self.transit.links.get_mut(&(node, peer))
            && matches!(link.state, State::Broken { .. })
        {
            link.state = State::Closed;
        }
        self.setup.capabilities.transport == Transport::Tcp
    }

    fn process_number(&self, node: Node) -> Option<u32> {
        self.hosts.get(node.index()).filter(|host| host.process.is_some()).map(|host| host.starts)
    }
}
