//! A way round a broken link to the leader, through one other member.
//!
//! The leader pings a late member through each of the others in turn, and sends its rounds the way that a pong came
//! back. A joiner whom the leader does not answer asks through its seed. Every reply takes the way of its question.
//! If the leader does not answer that way either, the seed offers to lead in its place.
//! No rule of safety depends on this: to them a detour is just a slow network.

use serde::{Deserialize, Serialize};

use super::agenda::Draft;
use super::context::Context;
use super::leader::Leader;
use super::marks;
use super::message::{Body, Message};
use super::node::Phase;
use super::replica::{Replica, Role};
use super::view::AgreedView;
use crate::{Address, FrameKind, Input, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Hop<A> {
    Direct,
    /// The receiver is to pass the frame on to this address.
    To(A),
    /// The sender passes the frame on from this address.
    From(A),
}

impl<A: Address> Phase<A> {
    /// Passes on a frame that is meant for another process. Any other input is returned, with its true sender.
    #[inline]
    pub(super) fn unwrap_relayed(
        &mut self,
        cx: &mut Context<'_, A>,
        input: Input<A, Message<A>>,
    ) -> Option<Input<A, Message<A>>> {
        let Input::Message { from, mut message } = input else { return Some(input) };
        match message.hop {
            Hop::Direct => Some(Input::Message { from, message }),
            Hop::From(origin) => {
                cx.detour = Some((origin, from));
                Some(Input::Message { from: origin, message })
            }
            Hop::To(target) => {
                if let Self::Admitted(replica) = self
                    && [from, target].contains(&replica.view.leader.address)
                {
                    replica.watch_admissions(cx, from, &message.body);
                    message.hop = Hop::From(from);
                    cx.out.send(target, message);
                }
                None
            }
        }
    }
}

impl<A: Address> Replica<A> {
    /// `body` is being passed on, to or from the leader.
    fn watch_admissions(&mut self, cx: &mut Context<'_, A>, from: A, body: &Body<A>) {
        let Role::Follower(follower) = &mut self.role else { return };
        if body.kind() != FrameKind::Join {
            return;
        }
        if from == self.view.leader.address {
            follower.join_unanswered_since = None;
        } else if cx.now.since(*follower.join_unanswered_since.get_or_insert(cx.now)) >= cx.timing().down_after {
            follower.join_unanswered_since = None;
            cx.send_via(&self.view, self.view.leader, follower.via, Body::Volunteer);
        }
    }
}

impl<A: Address> Leader<A> {
    pub(super) fn draft_volunteer(&mut self, cx: &mut Context<'_, A>, draft: &mut Draft<'_, A>) {
        if let Some(volunteer) = self.agenda.volunteer.take() {
            self.hand_over(cx, draft, |member| member == volunteer);
        }
    }

    /// Pings the peer at `index` through the next of the others, if the leader hears that one directly.
    pub(super) fn ping_indirectly(&mut self, cx: &mut Context<'_, A>, view: &AgreedView<A>, index: usize) {
        let next = (self.peers[index].last_relay + 1) % self.peers.len();
        self.peers[index].last_relay = next;
        let relay = &self.peers[next];
        if !relay.silence.is_late(cx) && relay.via.is_none() {
            cx.send_via(view, self.peers[index].id, Some(relay.id.address), Body::Ping(cx.now));
        }
    }

    /// A relayed pong from a late peer begins a detour, and a direct one that comes in good time ends it.
    pub(super) fn follow_pong(&mut self, cx: &mut Context<'_, A>, index: usize, pinged: Instant) {
        let peer = &mut self.peers[index];
        match cx.way_to(peer.id.address) {
            None if cx.now.since(pinged) <= cx.timing().heartbeat => peer.via = None,
            Some(via) if peer.silence.is_late(cx) => {
                cx.out.mark(marks::DETOUR);
                peer.via = Some(via);
            }
            _ => {}
        }
    }
}
