//! What a member asks of its leader. Each request is repeated until a view shows its effect.

use super::context::Context;
use super::message::{Body, News};
use super::replica::{Replica, Role};
use super::view::AgreedView;
use crate::{Address, Instant, MemberId, Refusal, Status};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Requests<A> {
    send_at: Option<Instant>,
    /// Members that an operator has declared down here.
    downs: Vec<MemberId<A>>,
    /// The view names a new leader, who may not know yet: its link to whoever decided that may be broken.
    heralds: bool,
}

impl<A: Address> Requests<A> {
    pub(super) fn new() -> Self {
        Self { send_at: None, downs: Vec::new(), heralds: false }
    }

    pub(super) fn next_tick(&self) -> Option<Instant> {
        self.send_at
    }

    /// At the next tick, so that all that happens in one instant shares a frame.
    pub(super) fn send_soon(&mut self, cx: &Context<'_, A>) {
        self.send_at = Some(cx.now);
    }

    pub(super) fn send_later(&mut self, cx: &Context<'_, A>) {
        self.send_at.get_or_insert(cx.now + cx.config().retry());
    }

    pub(super) fn herald(&mut self, cx: &Context<'_, A>) {
        self.heralds = true;
        self.send_later(cx);
    }

    pub(super) fn down(&mut self, cx: &Context<'_, A>, view: &AgreedView<A>, address: A) -> Result<(), Refusal> {
        let member = view.members.at(address).ok_or(Refusal::UnknownMember)?.id;
        if self.downs.contains(&member) {
            return Err(Refusal::InProgress);
        }
        self.downs.push(member);
        self.send_soon(cx);
        Ok(())
    }
}

impl<A: Address> Replica<A> {
    pub(super) fn tick_requests(&mut self, cx: &mut Context<'_, A>) {
        if self.requests.send_at.take_if(|at| cx.now >= *at).is_none() {
            return;
        }
        let pending = self.pending_requests(cx);
        match &self.role {
            Role::Leader(_) => pending.into_iter().for_each(|request| self.on_request(cx.me(), request)),
            // Without a leader they wait for the first round of the next one.
            Role::Follower(follower) if follower.search.is_none() && !pending.is_empty() => {
                pending
                    .into_iter()
                    .for_each(|request| cx.send_via(&self.view, self.view.leader, follower.via, request));
                self.requests.send_at = Some(cx.now + cx.config().retry());
            }
            _ => {}
        }
    }

    fn pending_requests(&mut self, cx: &Context<'_, A>) -> Vec<Body<A>> {
        let (view, requests) = (&self.view, &mut self.requests);
        requests.downs.retain(|&member| view.members.contains(member));
        requests.heralds &= matches!(&self.role, Role::Follower(follower) if !follower.has_heard_leader());

        let mut pending: Vec<_> = requests.downs.iter().map(|&member| Body::Down(member)).collect();
        if requests.heralds {
            pending.push(self.last_delta.clone().map_or(Body::Hint, |delta| Body::News(News::Delta(delta))));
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
        let released = self.work.given_up(cx, view);
        if !released.is_empty() {
            pending.push(Body::Released(released));
        }
        pending
    }

    pub(super) fn on_request(&mut self, sender: MemberId<A>, request: Body<A>) {
        let Role::Leader(leader) = &mut self.role else { return };
        let (view, agenda) = (&self.view, &mut leader.agenda);
        let mut is_new = false;
        match request {
            Body::Leave => is_new = agenda.leaving.insert(sender),
            Body::Down(member) => is_new = view.members.contains(member) && agenda.downed.insert(member),
            Body::Volunteer => is_new = agenda.volunteer.replace(sender).is_none(),
            Body::Released(items) => {
                for (item, epoch) in items {
                    // A late report must not free a later grant to the same owner.
                    let grant = view.grants.get(item.index()).filter(|grant| grant.epoch == epoch);
                    if grant.is_some_and(|grant| grant.releasing && grant.owner == Some(sender.address)) {
                        is_new |= agenda.released.insert(item, epoch).is_none();
                    }
                }
            }
            _ => {}
        }
        if is_new {
            agenda.touch();
        }
    }
}
