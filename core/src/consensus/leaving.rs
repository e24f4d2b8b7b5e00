//! The leave handshake: up, leaving, exiting, and removed once nothing is held.

use std::collections::BTreeSet;

use super::agenda::Draft;
use super::context::Context;
use super::leader::Leader;
use super::marks;
use super::node::Phase;
use super::replica::Role;
use super::view::{Entry, Exit};
use crate::{Address, Item, MemberId, Status, StopReason};

impl<A: Address> Leader<A> {
    pub(super) fn draft_leaves(&self, cx: &mut Context<'_, A>, draft: &mut Draft<'_, A>) {
        let view = draft.view;
        let unreleased =
            (0..).zip(view.grants.iter()).filter(|&(item, _)| !self.agenda.released.contains_key(&Item(item)));
        let holders: BTreeSet<A> = unreleased.filter_map(|(_, grant)| grant.owner).collect();
        let is_done = |entry: &Entry<A>| entry.status == Status::Exiting && !holders.contains(&entry.id.address);

        for entry in view.members.iter() {
            let has_asked = self.agenda.leaving.contains(&entry.id);
            match entry.status {
                _ if draft.is_handled(entry.id) => {}
                Status::Up if has_asked => draft.put(entry.with_status(Status::Leaving)),
                Status::Leaving => draft.put(entry.with_status(Status::Exiting)),
                _ if entry.id == cx.me() => {}
                Status::Joining if has_asked => _ = draft.remove(entry.id, Exit::Left),
                _ if is_done(entry) => _ = draft.remove(entry.id, Exit::Left),
                _ => {}
            }
        }

        let Some(me) = view.members.get(cx.me()).filter(|me| me.status >= Status::Leaving) else { return };
        self.hand_over(cx, draft, |_| true);
        if self.parting.is_empty() && is_done(me) && draft.is_alone() {
            draft.close_cluster(cx, Exit::Left);
        }
    }

    /// Names a `wanted` member that is staying as the next leader, if there is one.
    pub(super) fn hand_over(
        &self,
        cx: &mut Context<'_, A>,
        draft: &mut Draft<'_, A>,
        wanted: impl Fn(MemberId<A>) -> bool,
    ) {
        // A leader stays until those that it removed know of it, or they would take its silence for a failure.
        if !self.parting.is_empty() || !draft.delta.removed.is_empty() {
            return;
        }
        let stays = |entry: &Entry<A>| entry.status == Status::Up && !self.agenda.leaving.contains(&entry.id);
        if let Some(successor) = self.successor(cx, draft, |entry| stays(entry) && wanted(entry.id)) {
            cx.out.mark(marks::LEADER_HANDS_OVER);
            draft.delta.leader = successor;
        }
    }

    /// The oldest other member that answers, is `suitable`, and is left as it is by the draft.
    pub(super) fn successor(
        &self,
        cx: &Context<'_, A>,
        draft: &Draft<'_, A>,
        suitable: impl Fn(&Entry<A>) -> bool,
    ) -> Option<MemberId<A>> {
        let is_free = |id| id != cx.me() && !draft.is_handled(id) && !self.agenda.downed.contains(&id);
        let candidates =
            draft.view.members.iter().filter(|entry| is_free(entry.id) && self.answers(cx, draft.view, entry.id));
        candidates.filter(|entry| suitable(entry)).min_by_key(|entry| entry.seniority()).map(|entry| entry.id)
    }
}

impl<A: Address> Phase<A> {
    /// Bounds a leave, whatever the application and the others do.
    #[inline]
    pub(super) fn enforce_leave_deadline(&mut self, cx: &mut Context<'_, A>) {
        let Some(departure) = cx.local.departure.filter(|departure| cx.now >= departure.revoke_at) else { return };
        let mut reason = StopReason::LeaveDeadline;
        if let Self::Admitted(replica) = self {
            if replica.work.revoke_all(cx) {
                cx.out.mark(marks::LEAVE_REVOKES_WORK);
                replica.requests.send_soon(cx);
            }
            replica.requests.send_later(cx);
            if let Role::Departed(departed) = &replica.role {
                reason = departed.exit.stop_reason(cx);
            }
        }
        if cx.now >= departure.give_up_at && cx.stop.is_none() {
            cx.out.mark(marks::LEAVE_DEADLINE);
            cx.stop = Some(reason);
        }
    }
}
