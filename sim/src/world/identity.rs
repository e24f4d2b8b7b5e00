//! Where a member survives its restart, its processes share one incarnation.

use quorate_core::{Event, Incarnation, Protocol};

use super::World;
use super::streams::Stream;
use crate::{Node, Process};

impl<P: Protocol<Address = Node>> World<P> {
    /// The next process on `node` is a new member. A protocol that knows no incarnations could not tell.
    pub(super) fn retire_member(&mut self, node: Node) {
        if self.setup.capabilities.incarnations {
            self.hosts[node.index()].member = None;
        }
    }

    /// `event` about the one member that its address ever has, for a durable protocol that knows no incarnations.
    pub(super) fn by_address(&mut self, event: Event<Node>) -> Event<Node> {
        let mut at = |Process { address: node, .. }| {
            // What its first process draws, which may not have started yet.
            let first = || Incarnation(Stream::Process { node, nth: 0 }.of(self.setup.seed).word());
            let host = self.hosts.get_mut(node.index());
            Process::new(node, host.map_or(Incarnation(0), |host| *host.member.get_or_insert_with(first)))
        };
        match event {
            Event::Member { member, status } => Event::Member { member: at(member), status },
            Event::Reachability { member, reachable } => Event::Reachability { member: at(member), reachable },
            Event::Leader(leader) => Event::Leader(leader.map(at)),
            Event::Promoted { member, decision } => Event::Promoted { member: at(member), decision },
            other => other,
        }
    }
}
