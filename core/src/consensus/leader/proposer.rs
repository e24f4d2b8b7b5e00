//! The rules for what goes into the next view.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::agenda::{Agenda, Applicant};
use super::draft::Draft;
use super::peers::{Peer, Peers};
use super::rounds::Rounds;
use super::staffing::Staffing;
use super::traffic::Allowance;
use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Amendment, Delta, Electorate, Entry, Exit, Seat};
use crate::consensus::marks;
use crate::consensus::replica::lease::Failovers;
use crate::{Address, Item, MemberId, Ratio, Status};

/// What the leader knows as it drafts a proposal.
pub(super) struct Proposer<'a, A> {
    pub(super) view: &'a AgreedView<A>,
    pub(super) agenda: &'a Agenda<A>,
    pub(super) peers: &'a Peers<A>,
    pub(super) rounds: &'a Rounds,
    pub(super) owes_farewells: bool,
    /// The cluster has only just been founded, so newcomers get their share of the work without a probation.
    pub(super) is_forming: bool,
}

impl<A: Address> Proposer<'_, A> {
    pub(super) fn draft(&self, cx: &mut Context<A>, failovers: &Failovers, allowance: &mut Allowance) -> Delta<A> {
        let bytes = allowance.renew(self.rounds.round_trip, cx.timing());
        let mut draft = Draft::new(self.view, bytes, |member| self.answers(cx, member));
        let staffing = Staffing { view: self.view, agenda: self.agenda, peers: self.peers };
        // Evictions and promotions come first, because they may make room for the removal of a voter who answers.
        self.draft_evictions(cx, &mut draft);
        self.draft_promotions(cx, &mut draft, self.awaits_first_work(cx, &staffing, failovers));
        self.draft_admissions(cx, &mut draft);
        self.draft_downs(cx, &mut draft);
        self.draft_leaves(cx, &mut draft);
        self.draft_successor(cx, &mut draft);
        staffing.draft_failures(cx, &mut draft);
        self.draft_amendments(cx, &mut draft);
        allowance.was_spent = !draft.traffic.has_room_for_a_joiner();
        let mut delta = draft.finish(cx, failovers.waited_out);
        delta.grants = staffing.grants(cx, &delta, failovers, self.is_closing());
        delta
    }

    /// No seed of an anchored cluster is staying, so all work is wound down, and the last seed decides a final view.
    fn is_closing(&self) -> bool {
        let stays = |entry: &Entry<A>| entry.status <= Status::Up && !self.agenda.downed.contains(&entry.id);
        self.view.members.quorum.is_anchored()
            && !self.view.members.iter().any(|entry| entry.seat == Seat::Seed && stays(entry))
    }

    /// Whether the work that seeds founded the cluster with must wait for a later view than this one.
    fn awaits_first_work(&self, cx: &Context<A>, staffing: &Staffing<A>, failovers: &Failovers) -> bool {
        let first = self.view.work.grants.iter().find(|grant| grant.epoch == 1 && grant.wait > Ratio::ZERO);
        first.is_some_and(|grant| !failovers.was_over_by(grant, staffing.all_heard_at(cx), cx.config()))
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
    fn draft_promotions(&self, cx: &Context<A>, draft: &mut Draft<A>, awaits_first_work: bool) {
        if self.peers.all.iter().all(|peer| peer.is_voter) {
            return;
        }
        let members = &self.view.members;
        let is_dependable = |member| {
            self.answers(cx, member) && self.peers.get(member).is_none_or(|peer| peer.link.is_dependable(cx.timing()))
        };
        // Until its work has started, a new cluster depends on its seeds alone. To found another would start the wait afresh.
        let is_seed = |member| members.get(member).is_some_and(|entry| entry.seat == Seat::Seed);
        let mut seeds = (awaits_first_work && members.quorum.is_anchored()).then(|| Electorate::new(members, is_seed));
        // If the dependable make a quorum now, they must still do so afterwards. If not, there is nothing to lose.
        let mut dependable = Some(Electorate::new(members, is_dependable)).filter(Electorate::can_go_on);
        // While a voter is missing, a newcomer must not become the one whose failure would cost the quorum.
        let all_answer = !self.peers.all.iter().any(|peer| peer.is_voter && peer.has_missed_a_round(cx));
        for peer in self.peers.all.iter().filter(|peer| !peer.is_voter && !peer.silence.is_silent) {
            let may_be_needed = all_answer && is_dependable(peer.id);
            let is_wanted = draft.traffic.has_room_for_a_joiner()
                && !draft.is_handled(peer.id)
                && !self.agenda.leaving.contains(&peer.id)
                && !self.agenda.downed.contains(&peer.id)
                && !self.agenda.applicants.contains_key(&peer.id.address);
            if let Some(entry) = self.view.members.get(peer.id)
                && peer.epoch >= entry.since
                && is_wanted
                && (is_seed(peer.id) || seeds.as_mut().is_none_or(|it| it.try_put(&draft.promoted(entry), false)))
                && dependable.as_mut().is_none_or(|it| it.try_put(&draft.promoted(entry), may_be_needed))
            {
                draft.promote(entry, self.answers(cx, peer.id));
            }
        }
    }

    fn draft_admissions(&self, cx: &mut Context<A>, draft: &mut Draft<A>) {
        for Applicant { id, application, .. } in self.agenda.applicants.values() {
            if !draft.traffic.has_room_for_a_joiner() {
                return;
            }
            let Some(plan) = draft.plan_id(&application.work) else { continue };
            let strikes = match self.view.members.at(id.address) {
                Some(incumbent) if draft.remove(incumbent.id, Exit::Evicted) => {
                    cx.out.mark(marks::SUCCESSOR_EVICTS);
                    incumbent.strikes_after_failure(self.view.work.grants.iter().any(|it| it.owner == Some(id.address)))
                }
                Some(_) => continue,
                None => self.view.tombstones.iter().rfind(|it| it.id.address == id.address).map_or(0, |it| it.strikes),
            };
            if application.former_generation >= draft.delta.generation && application.former_generation > 0 {
                draft.delta.generation = application.former_generation.saturating_add(1);
            }
            draft.put(Entry {
                id: *id,
                status: Status::Joining,
                since: draft.delta.version.epoch,
                profile: application.profile.clone(),
                seat: application.seat,
                plan,
                is_proven: application.work.is_empty() || (self.is_forming && strikes == 0),
                strikes,
            });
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
        if draft.is_last(cx.me()) {
            draft.close_cluster(cx, Exit::Downed);
        } else if let Some(successor) =
            self.successor(cx, draft, |it| it.is_voter() && !self.agenda.downed.contains(&it.id))
            && draft.remove(cx.me(), Exit::Downed)
        {
            draft.delta.leader = successor;
        }
    }

    /// A leaver goes from up to leaving to exiting, and is removed once it holds nothing.
    fn draft_leaves(&self, cx: &mut Context<A>, draft: &mut Draft<A>) {
        let view = self.view;
        let unreleased =
            (0..).zip(view.work.grants.iter()).filter(|&(item, _)| !self.agenda.released.contains_key(&Item(item)));
        let holders: BTreeSet<A> = unreleased.filter_map(|(_, grant)| grant.owner).collect();
        let is_done = |entry: &Entry<A>| entry.status == Status::Exiting && !holders.contains(&entry.id.address);

        for entry in view.members.iter() {
            let has_asked = self.agenda.leaving.contains(&entry.id);
            match entry.status {
                _ if draft.is_handled(entry.id) || !draft.traffic.has_room() => {}
                Status::Up if has_asked => draft.put(entry.with_status(Status::Leaving)),
                Status::Leaving => draft.put(entry.with_status(Status::Exiting)),
                _ if entry.id == cx.me() => {}
                Status::Joining if has_asked => _ = draft.remove(entry.id, Exit::Left),
                _ if is_done(entry) => _ = draft.remove(entry.id, Exit::Left),
                _ => {}
            }
        }
        let is_over = !self.owes_farewells && holders.is_empty() && view.members.get(cx.me()).is_some_and(is_done);
        if is_over && draft.is_last(cx.me()) {
            draft.close_cluster(cx, Exit::Left);
        }
    }

    /// Names the next leader, if this one is leaving, cannot be reached by joiners or serves the members badly.
    fn draft_successor(&self, cx: &mut Context<A>, draft: &mut Draft<A>) {
        // A leader stays until those that it removed know of it, or they would take its silence for a failure.
        if self.owes_farewells || !draft.delta.removed.is_empty() {
            return;
        }
        let Some(me) = self.view.members.get(cx.me()) else { return };
        let Agenda { leaving, downed, volunteer, gives_way, .. } = self.agenda;
        let stays = |it: &Entry<A>| it.status == Status::Up && !leaving.contains(&it.id) && !downed.contains(&it.id);
        let successor = if self.is_closing() {
            // Nobody would be left to tell the last seed of a final view that another member had decided.
            self.successor(cx, draft, |entry| me.seat != Seat::Seed && entry.seat == Seat::Seed && entry.is_voter())
        } else if me.status >= Status::Leaving || *gives_way {
            self.successor(cx, draft, stays)
        } else {
            volunteer.and_then(|volunteer| self.successor(cx, draft, |entry| entry.id == volunteer && stays(entry)))
        };
        if let Some(successor) = successor {
            cx.out.mark(if *gives_way { marks::LEADER_GIVES_WAY } else { marks::LEADER_HANDS_OVER });
            draft.delta.leader = successor;
        }
    }

    /// The best other member that answers, is `suitable`, and is left as it is by the draft. That is the oldest that
    /// nothing is known against, or if the leader gives way, the one that it has served best.
    fn successor(
        &self,
        cx: &Context<A>,
        draft: &Draft<A>,
        suitable: impl Fn(&Entry<A>) -> bool,
    ) -> Option<MemberId<A>> {
        let is_free = |entry: &&Entry<A>| !draft.is_handled(entry.id) && self.answers(cx, entry.id);
        let rank = |entry: &Entry<A>| {
            let Peer { service, was_deposed, link, .. } = self.peers.get(entry.id)?;
            let is_doubtful =
                *was_deposed || entry.is_doubtful() || !service.arrears.is_zero() || service.is_served_badly();
            let score = if self.agenda.gives_way { service.score } else { 0 };
            Some((link.is_too_slow(cx.timing()), Reverse(score), is_doubtful, entry.seniority(), entry.id))
        };
        self.view
            .members
            .iter()
            .filter(is_free)
            .filter(|entry| suitable(entry))
            .filter_map(rank)
            .min()
            .map(|(.., id)| id)
    }

    fn draft_amendments(&self, cx: &Context<A>, draft: &mut Draft<A>) {
        for &(member, amendment) in &self.agenda.amendments {
            let Some(entry) = self.view.members.get(member) else { continue };
            let is_in_order = self.peers.get(member).is_none_or(|peer| peer.service.is_in_order(cx.now, cx.timing()));
            match amendment {
                Amendment::Generation(generation) => draft.delta.generation = draft.delta.generation.max(generation),
                Amendment::Anchored(is_anchored) => draft.anchor(is_anchored),
                _ if draft.is_handled(member) || !draft.traffic.has_room() => {}
                Amendment::Seat(seat) => draft.try_put(Entry { seat, ..entry.clone() }, self.answers(cx, member)),
                _ if !is_in_order => {}
                Amendment::Proven => draft.put(Entry { is_proven: true, ..entry.clone() }),
                Amendment::Pardon => draft.put(Entry { strikes: 0, ..entry.clone() }),
            }
        }
    }
}
