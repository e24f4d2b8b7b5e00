//! How a decided view is installed, and how whoever is behind gets it from anyone ahead.

use std::sync::Arc;

use super::ballots::Acceptor;
use super::context::Context;
use super::delta::Delta;
use super::following::Follower;
use super::leader::Leader;
use super::marks;
use super::message::{Body, News};
use super::replica::{Replica, Role};
use super::report::Source;
use super::view::{AgreedView, Version};
use crate::{Address, MemberId};

impl<A: Address> Replica<A> {
    /// This process has just seen a quorum accept `delta`.
    pub(super) fn decide(&mut self, cx: &mut Context<'_, A>, delta: Arc<Delta<A>>) {
        let view = delta.apply_shared(&self.view);
        // A leader's next round tells the members. All others hear it here.
        let removed = delta.removed.iter().map(|&(id, _)| id);
        let unled = view.members.iter().map(|entry| entry.id).filter(|_| view.leader != cx.me());
        for member in removed.chain(unled).filter(|&member| member != cx.me()).collect::<Vec<_>>() {
            cx.send(&view, member, Body::News(News::Delta(Arc::clone(&delta))));
        }
        self.install(cx, view, Source::Decided(delta));
    }

    pub(super) fn learn(&mut self, cx: &mut Context<'_, A>, news: News<A>) {
        match news {
            _ if matches!(self.role, Role::Departed(_)) => {}
            News::Delta(delta) if delta.follows(&self.view) => {
                self.install(cx, delta.apply_shared(&self.view), Source::Told(delta));
            }
            News::Snapshot(view) if view.cluster == self.view.cluster && view.version > self.view.version => {
                cx.out.mark(marks::SNAPSHOT_CATCH_UP);
                self.install(cx, view, Source::Snapshot);
            }
            _ => {}
        }
    }

    pub(super) fn install(&mut self, cx: &mut Context<'_, A>, view: Arc<AgreedView<A>>, source: Source<A>) {
        let old = std::mem::replace(&mut self.view, view);
        let recovered = old.version.era != self.view.version.era;
        if recovered || !self.view.members.contains(cx.me()) {
            self.work.surrender(cx);
            (self.settled, self.recovery) = (0, None);
        }
        self.reporter.view_changed(cx, &old, &self.view, &source);
        self.acceptor = Acceptor::new();
        self.last_delta = source.into_delta().filter(|_| !recovered);
        self.work.saw(cx, &self.view);
        if !Arc::ptr_eq(&old.grants, &self.view.grants) && self.work.reconcile(cx, &self.view) {
            self.requests.send_soon(cx);
        }
        if let Some(recovery) = &mut self.recovery {
            recovery.start_over(cx);
        }
        self.take_role(cx, Some(&old));
    }

    /// Leads, follows or departs, as the view that was just installed says.
    pub(super) fn take_role(&mut self, cx: &mut Context<'_, A>, old: Option<&AgreedView<A>>) {
        let view = &self.view;
        let same_leader = old.is_some_and(|old| old.leader == view.leader && old.version.era == view.version.era);
        if !view.members.contains(cx.me()) {
            return self.depart(cx);
        }
        match &mut self.role {
            Role::Leader(leader) if same_leader => leader.enter_view(cx, view, self.last_delta.as_deref()),
            role if view.leader == cx.me() => {
                let mut leader = Box::new(Leader::new(cx, view, &self.reporter));
                if let (Role::Follower(follower), Some(old)) = (&role, old) {
                    leader.backdate_silence(cx, old.leader, follower.witnessed_silence(cx));
                }
                *role = Role::Leader(leader);
                self.reporter.leader(cx, Some(view.leader));
                self.requests.send_soon(cx);
            }
            Role::Follower(follower) if same_leader => follower.forget_campaign(),
            role => {
                *role = Role::Follower(Follower::new(cx));
                if old.is_some() {
                    self.requests.herald(cx);
                }
                self.reporter.leader(cx, Some(view.leader));
            }
        }
        self.send_round(cx);
    }

    /// The sender knows a later view, so whatever it says waits until this process has that too.
    pub(super) fn on_later_frame(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, at: Version, body: &Body<A>) {
        if matches!(self.role, Role::Departed(_)) {
            return;
        }
        if let Some(recovery) = &mut self.recovery {
            recovery.heard_of(at);
        }
        match body {
            Body::Census => self.on_census(cx, sender),
            Body::Round(_) => self.hear_later_leader(cx),
            _ => {}
        }
        if cx.now >= self.pull_at {
            self.pull_at = cx.now + cx.config().retry();
            cx.send(&self.view, sender, Body::Pull);
        }
    }

    pub(super) fn on_pull(&self, cx: &mut Context<'_, A>, sender: MemberId<A>) {
        match &self.role {
            Role::Leader(leader) => {
                leader.repeat_round(cx, &self.view, sender, Some(News::Snapshot(Arc::clone(&self.view))))
            }
            _ => self.send_snapshot(cx, sender),
        }
    }

    pub(super) fn send_snapshot(&self, cx: &mut Context<'_, A>, to: MemberId<A>) {
        cx.send(&self.view, to, Body::News(News::Snapshot(Arc::clone(&self.view))));
    }
}
