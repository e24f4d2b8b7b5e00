//! A voter's side of a takeover. It helps a candidate only while it misses the leader too, so one deaf member or one
//! late frame cannot depose a healthy leader.

use super::ballots::{Ballot, Vote};
use super::context::Context;
use super::message::Body;
use super::replica::{Replica, Role};
use crate::{Address, MemberId};

impl<A: Address> Replica<A> {
    fn misses_leader(&self, cx: &Context<'_, A>) -> bool {
        matches!(&self.role, Role::Follower(follower) if follower.misses_leader(cx))
    }

    /// A leader that asks for votes has stepped aside.
    fn note_candidate(&mut self, cx: &mut Context<'_, A>, candidate: MemberId<A>) {
        if candidate == self.view.leader {
            self.begin_search(cx);
            if let Some(search) = self.search() {
                search.leader_seen = Some(cx.now);
            }
        }
    }

    pub(super) fn on_canvass(&mut self, cx: &mut Context<'_, A>, candidate: MemberId<A>) {
        self.note_candidate(cx, candidate);
        if self.misses_leader(cx) {
            cx.send(&self.view, candidate, Body::Support);
        }
    }

    pub(super) fn on_prepare(&mut self, cx: &mut Context<'_, A>, candidate: MemberId<A>, ballot: Ballot) {
        self.note_candidate(cx, candidate);
        if !self.misses_leader(cx) {
            return;
        }
        let granted = self.acceptor.promise(ballot);
        let accepted = self.acceptor.accepted().cloned().map(Box::new);
        self.answer_candidate(cx, candidate, granted.then_some(Body::Promise { ballot, accepted }));
    }

    pub(super) fn on_propose(&mut self, cx: &mut Context<'_, A>, candidate: MemberId<A>, vote: Vote<A>) {
        if vote.delta.follows(&self.view) && !matches!(self.role, Role::Departed(_)) {
            let ballot = vote.ballot;
            let granted = self.acceptor.accept(vote);
            self.answer_candidate(cx, candidate, granted.then_some(Body::Accepted(ballot)));
        }
    }

    fn answer_candidate(&mut self, cx: &mut Context<'_, A>, candidate: MemberId<A>, consent: Option<Body<A>>) {
        let Some(consent) = consent else {
            return cx.send(&self.view, candidate, Body::Outbid(self.acceptor.promised()));
        };
        cx.send(&self.view, candidate, consent);
        // A leader counts its own vote in every round, which it may no longer do.
        if matches!(self.role, Role::Leader(_)) {
            self.step_aside(cx);
        }
        self.begin_search(cx);
        if let Some(search) = self.search() {
            search.yield_to_rival(cx);
        }
    }
}
