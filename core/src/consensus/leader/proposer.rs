//! The rules for what goes into the next view.

use std::collections::BTreeSet;

use super::agenda::{Agenda, Applicant};
use super::draft::Draft;
use super::peers::Peers;
use super::placement;
use super::rounds::Rounds;
use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Delta, Entry, Exit};
use crate::consensus::marks;
use crate::{Address, Item, MemberId, Status};

/// What the leader knows as it drafts a proposal.
pub(super) struct Proposer<'a, A> {
    pub(super) view: &'a AgreedView<A>,
    pub(super) agenda: &'a Agenda<A>,
    pub(super) peers: &'a Peers<A>,
    pub(super) rounds: &'a Rounds,
    pub(super) owes_farewells: bool,
}

impl<A: Address> Proposer<'_, A> {
    /// Failovers up to the epoch `waited_out` are over.
    pub(super) fn draft(&self, cx: &mut Context<A>, waited_out: u64) -> Delta<A> {
        let mut draft = Draft::new(self.view, |member| self.answers(cx, member));
        // Evictions and promotions come first, because they may make room for the removal of a voter who answers.
        self.draft_evictions(cx, &mut draft);
        self.draft_promotions(cx, &mut draft);
        self.draft_admissions(cx, &mut draft);
        self.draft_downs(cx, &mut draft);
        self.draft_leaves(cx, &mut draft);
        if let Some(volunteer) = self.agenda.volunteer {
            self.hand_over(cx, &mut draft, |member| member == volunteer);
        }
        let mut delta = draft.finish(cx);
        delta.grants = placement::regrant(&cx.local.work, self.view, &delta, &self.agenda.released, waited_out);
        delta
    }

    fn answers(&self, cx: &Context<A>, member: MemberId<A>) -> bool {
        self.peers.answers(cx, self.view, self.rounds, member)
    }

    fn draft_evictions(&self, cx: &mut Context<A>, draft: &mut Draft<A>) {
        for peer in self.peers.all.iter().filter(|peer| peer.silence.is_overdue(cx.now, self.rounds.quorum_time())) {
            if draft.remove(peer.id, Exit::Evicted) {
                cx.out.mark(marks::EVICTION);
            }
        }
    }

    /// A joiner becomes a voter only once it has acknowledged a view that lists it.
    fn draft_promotions(&self, cx: &Context<A>, draft: &mut Draft<A>) {
        for peer in self.peers.all.iter().filter(|peer| !peer.is_voter && !peer.silence.is_silent) {
            let is_wanted = !self.agenda.leaving.contains(&peer.id)
                && !self.agenda.downed.contains(&peer.id)
                && !self.agenda.applicants.contains_key(&peer.id.address);
            if let Some(entry) = self.view.members.get(peer.id)
                && peer.epoch >= entry.since
                && is_wanted
            {
                draft.promote(entry, self.answers(cx, peer.id));
            }
        }
    }

    fn draft_admissions(&self, cx: &mut Context<A>, draft: &mut Draft<A>) {
        for Applicant { id, application, .. } in self.agenda.applicants.values() {
            if let Some(incumbent) = self.view.members.at(id.address) {
                if !draft.remove(incumbent.id, Exit::Evicted) {
                    continue;
                }
                cx.out.mark(marks::SUCCESSOR_EVICTS);
            }
            let (since, profile) = (draft.delta.version.epoch, application.profile.clone());
            draft.put(Entry { id: *id, status: Status::Joining, since, profile });
        }
    }

    /// A leader that is declared down names its successor in the same view.
    fn draft_downs(&self, cx: &mut Context<A>, draft: &mut Draft<A>) {
        for &member in &self.agenda.downed {
            if member != cx.me() && draft.remove(member, Exit::Downed) {
                cx.out.mark(marks::OPERATOR_DOWN);
            }
        }
        if !self.agenda.downed.contains(&cx.me()) {
            return;
        }
        if draft.is_alone() {
            draft.close_cluster(cx, Exit::Downed);
        } else if let Some(successor) = self.successor(cx, draft, |entry| entry.is_voter())
            && draft.remove(cx.me(), Exit::Downed)
        {
            draft.delta.leader = successor;
        }
    }

    /// A leaver goes from up to leaving to exiting, and is removed once it holds nothing.
    fn draft_leaves(&self, cx: &mut Context<A>, draft: &mut Draft<A>) {
        let view = self.view;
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
        if !self.owes_farewells && is_done(me) && draft.is_alone() {
            draft.close_cluster(cx, Exit::Left);
        }
    }

    /// Names a `wanted` member that is staying as the next leader, if there is one.
    fn hand_over(&self, cx: &mut Context<A>, draft: &mut Draft<A>, wanted: impl Fn(MemberId<A>) -> bool) {
        // A leader stays until those that it removed know of it, or they would take its silence for a failure.
        if self.owes_farewells || !draft.delta.removed.is_empty() {
            return;
        }
        let stays = |entry: &Entry<A>| entry.status == Status::Up && !self.agenda.leaving.contains(&entry.id);
        if let Some(successor) = self.successor(cx, draft, |entry| stays(entry) && wanted(entry.id)) {
            cx.out.mark(marks::LEADER_HANDS_OVER);
            draft.delta.leader = successor;
        }
    }

    /// The oldest other member that answers, is `suitable`, and is left as it is by the draft.
    fn successor(
        &self,
        cx: &Context<A>,
        draft: &Draft<A>,
        suitable: impl Fn(&Entry<A>) -> bool,
    ) -> Option<MemberId<A>> {
        let is_free = |id| id != cx.me() && !draft.is_handled(id) && !self.agenda.downed.contains(&id);
        let candidates = self.view.members.iter().filter(|entry| is_free(entry.id) && self.answers(cx, entry.id));
        candidates.filter(|entry| suitable(entry)).min_by_key(|entry| entry.seniority()).map(|entry| entry.id)
    }
}
