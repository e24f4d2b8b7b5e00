//! What a member asks of its leader. Each request is repeated until a view shows its effect.

use std::sync::Arc;

use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Body, Delta, ViewUpdate};
use crate::{Address, Instant, MemberId, Refusal, Status};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Requests<A> {
    send_at: Option<Instant>,
    /// Members that an operator has declared down here.
    downs: Vec<MemberId<A>>,
    /// The view names a new leader, who may not know yet: its link to whoever decided that may be broken.
    informs_leader: bool,
    /// The least generation that an operator has asked for here.
    pub(crate) generation: u64,
}

impl<A: Address> Requests<A> {
    pub(crate) fn new() -> Self {
        Self { send_at: None, downs: Vec::new(), informs_leader: false, generation: 0 }
    }

    pub(crate) fn next_tick(&self) -> Option<Instant> {
        self.send_at
    }

    /// Whether anything may still need asking for.
    #[inline]
    pub(crate) fn are_open(&self) -> bool {
        self.send_at.is_some()
    }

    /// At the next tick, so that all that happens in one instant shares a frame.
    pub(crate) fn send_soon(&mut self, cx: &Context<A>) {
        self.send_at = Some(cx.now);
    }

    pub(crate) fn send_later(&mut self, cx: &Context<A>) {
        self.send_at.get_or_insert(cx.now + cx.config().retry());
    }

    pub(crate) fn inform_leader(&mut self, cx: &Context<A>) {
        self.informs_leader = true;
        self.send_later(cx);
    }

    pub(crate) fn down(&mut self, cx: &Context<A>, view: &AgreedView<A>, address: A) -> Result<(), Refusal> {
        let member = view.members.at(address).ok_or(Refusal::UnknownMember)?.id;
        if self.downs.contains(&member) {
            return Err(Refusal::InProgress);
        }
        self.downs.push(member);
        self.send_soon(cx);
        Ok(())
    }

    pub(crate) fn raise_generation(&mut self, cx: &Context<A>, view: &AgreedView<A>, to: u64) -> Result<(), Refusal> {
        if to <= view.generation {
            return Err(Refusal::GenerationNotHigher(view.generation));
        }
        if i64::try_from(to).is_err() {
            return Err(Refusal::GenerationTooHigh);
        }
        self.generation = self.generation.max(to);
        self.send_soon(cx);
        Ok(())
    }

    /// Asks again soon, since the requests that were just sent may be lost.
    pub(crate) fn sent(&mut self, cx: &Context<A>) {
        self.send_at = Some(cx.now + cx.config().retry());
    }

    /// What to ask of the leader, if it is time. `leader_is_unheard` means that no round of the view's leader has come yet.
    pub(super) fn take_due(
        &mut self,
        cx: &Context<A>,
        view: &AgreedView<A>,
        last_delta: &Option<Arc<Delta<A>>>,
        leader_is_unheard: bool,
    ) -> Option<Vec<Body<A>>> {
        self.send_at.take_if(|at| cx.now >= *at)?;
        self.downs.retain(|&member| view.members.contains(member));
        self.informs_leader &= leader_is_unheard;

        let mut pending: Vec<_> = self.downs.iter().map(|&member| Body::Down(member)).collect();
        if self.informs_leader {
            pending.push(last_delta.clone().map_or(Body::Hint, |delta| Body::Update(ViewUpdate::Delta(delta))));
        }
        if let Some(departure) = cx.local.departure {
            if view.members.get(cx.me()).is_some_and(|me| me.status < Status::Leaving) {
                pending.push(Body::Leave);
            }
            // The handshake has failed. To stop while still a voter could cost the others their quorum.
            if cx.now >= departure.revoke_at + cx.timing().down_after / 2 {
                pending.push(Body::Down(cx.me()));
            }
        }
        Some(pending)
    }
}
