//! How a process comes by the next view, and takes the role that it gives.

use std::sync::Arc;

use super::{Admitted, Role};
use crate::consensus::context::Context;
use crate::consensus::departed::Departed;
use crate::consensus::follower::Follower;
use crate::consensus::frames::{AgreedView, Body, Delta, ViewUpdate};
use crate::consensus::leader::Leader;
use crate::consensus::marks;
use crate::consensus::replica::{Next, ViewOrigin};
use crate::{Address, Effect, Refusal};

impl<A: Address> Admitted<A> {
    #[inline]
    pub(super) fn carry_out(&mut self, cx: &mut Context<A>, next: Next<A>) {
        match next {
            Next::Stay => {}
            Next::Decide(delta) => self.decide(cx, delta),
            Next::StepAside | Next::YieldToRival => {
                let mut follower = Follower::new(cx);
                if let Role::Leader(leader) = &self.role {
                    follower.remember(leader.silent_members(cx), cx.now);
                }
                let candidate = follower.give_up_on_leader(cx, &mut self.replica);
                if matches!(next, Next::YieldToRival) {
                    candidate.yield_to_rival(cx);
                }
                self.role = Role::Follower(follower);
            }
        }
    }

    /// This process has just seen a quorum accept `delta`.
    fn decide(&mut self, cx: &mut Context<A>, delta: Arc<Delta<A>>) {
        let view = delta.apply_shared(&self.replica.view);
        // A leader's next round tells the members. All others hear it here.
        let removed = delta.removed.iter().map(|&(id, _)| id);
        let leads_on = view.leader == cx.me() && view.members.contains(cx.me());
        let uninformed = view.members.iter().map(|entry| entry.id).filter(|_| !leads_on);
        for member in removed.chain(uninformed).filter(|&member| member != cx.me()).collect::<Vec<_>>() {
            cx.send(&view, member, Body::Update(ViewUpdate::Delta(Arc::clone(&delta))));
        }
        self.install(cx, view, ViewOrigin::Decided(Arc::clone(&delta)));
        if let Role::Follower(follower) = &mut self.role {
            let next = follower.resume_campaign(cx, &mut self.replica, delta);
            self.carry_out(cx, next);
        }
    }

    pub(super) fn learn(&mut self, cx: &mut Context<A>, update: ViewUpdate<A>) {
        let ours = &self.replica.view;
        match update {
            _ if matches!(self.role, Role::Departed(_)) => {}
            ViewUpdate::Delta(delta) if delta.follows(ours) => {
                self.install(cx, delta.apply_shared(ours), ViewOrigin::Told(delta));
            }
            ViewUpdate::Snapshot(view) if view.cluster == ours.cluster && view.version > ours.version => {
                cx.out.mark(marks::SNAPSHOT_CATCH_UP);
                self.install(cx, view, ViewOrigin::Snapshot);
            }
            _ => {}
        }
    }

    pub(super) fn install(&mut self, cx: &mut Context<A>, view: Arc<AgreedView<A>>, origin: ViewOrigin<A>) {
        let old = self.replica.install(cx, view, origin);
        let view = &self.replica.view;
        self.enquiry.enter_view(view, cx.now);
        if !view.members.contains(cx.me()) {
            self.refuse_recovery(cx, Refusal::LiveCluster);
        } else if old.version.era != view.version.era {
            // Another survivor's recovery may have overtaken this one, and then that survivor leads.
            self.recovery.take().into_iter().for_each(|_| cx.out.push(Effect::Recovered));
        } else if let Some(recovery) = &mut self.recovery {
            recovery.start_over(cx);
        }
        self.take_role(cx, Some(&old));
    }

    /// Leads, follows or departs, as the view that was just installed says.
    pub(super) fn take_role(&mut self, cx: &mut Context<A>, old: Option<&AgreedView<A>>) {
        let replica = &mut self.replica;
        let view = &replica.view;
        let same_leader = old.is_some_and(|old| old.leader == view.leader && old.version.era == view.version.era);
        if !view.members.contains(cx.me()) {
            self.role = Role::Departed(Departed::new(cx, replica));
            return;
        }
        if !view.members.quorum.is_possible() {
            cx.send(view, view.leader, Body::Goodbye);
            return self.give_up_cluster(cx);
        }
        match &mut self.role {
            Role::Leader(leader) if same_leader => leader.enter_view(cx, replica),
            role if view.leader == cx.me() => {
                let (mut witnessed, mut horizon) = (Vec::new(), None);
                if let (Role::Follower(follower), Some(old)) = (&role, old) {
                    witnessed = follower.suspicions(cx, old.leader);
                    // If it has skipped a view, that view's leader may have confirmed later stamps.
                    horizon = follower.horizon(old.version).filter(|_| replica.last_delta.is_some());
                }
                *role = Role::Leader(Box::new(Leader::new(
                    cx,
                    replica,
                    horizon.unwrap_or(cx.now),
                    &witnessed,
                    old.map(|old| old.leader),
                )));
                replica.reporter.leader(cx, Some(view.leader));
                replica.requests.send_soon(cx);
            }
            Role::Follower(follower) if same_leader => follower.forget_campaign(),
            role => {
                *role = Role::Follower(Follower::new(cx));
                if old.is_some() {
                    replica.requests.inform_leader(cx);
                }
                replica.reporter.leader(cx, Some(view.leader));
            }
        }
        if let Role::Leader(leader) = &mut self.role {
            let next = leader.send_round(cx, replica);
            self.carry_out(cx, next);
        }
    }
}
