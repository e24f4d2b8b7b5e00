//! Which members the leader trusts with work, and what becomes of one that fails at it.

use std::collections::BTreeSet;

use super::agenda::Agenda;
use super::balance::Trust;
use super::draft::Draft;
use super::peers::{Peer, Peers};
use super::placement::{Host, Placement};
use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Amendment, Delta, Entry, Exit, Grant};
use crate::consensus::marks;
use crate::consensus::replica::lease::Failovers;
use crate::{Address, Instant, Item, MemberId, Status};

pub(super) struct Staffing<'a, A> {
    pub(super) view: &'a AgreedView<A>,
    pub(super) agenda: &'a Agenda<A>,
    pub(super) peers: &'a Peers<A>,
}

impl<A: Address> Staffing<'_, A> {
    /// Puts members that cannot keep their lease, or have declined an item, on probation.
    pub(super) fn draft_failures(&self, cx: &mut Context<A>, draft: &mut Draft<A>) {
        let (view, timing) = (self.view, cx.timing());
        let failing: Vec<_> = self.peers.all.iter().filter(|peer| peer.service.is_failing(timing)).collect();
        let declined = self.agenda.released.values().filter(|release| release.declined);
        // If others have declined the item too, the fault may well be the item's.
        let first_declined = declined.filter_map(|it| view.work.grant(it.item)).filter(|it| it.declined_by.is_empty());
        let decliners: BTreeSet<A> = first_declined.filter_map(|grant| grant.owner).collect();
        if view.work.grants.is_empty() || (failing.is_empty() && decliners.is_empty()) {
            return;
        }
        let owners = view.owners();
        for peer in failing.iter().filter(|peer| peer.must_release && peer.service.is_hopeless(timing)) {
            if draft.remove(peer.id, Exit::Evicted) {
                cx.out.mark(marks::EVICTION);
            }
        }
        for address in failing.iter().map(|peer| peer.id.address).chain(decliners) {
            let Some(entry) = view.members.at(address).filter(|entry| !draft.is_handled(entry.id)) else { continue };
            let has_work = owners.contains(&address);
            if entry.is_proven || (has_work && entry.strikes == 0) {
                cx.out.mark(marks::MEMBER_LOSES_WORK);
                draft.put(Entry { is_proven: false, strikes: entry.strikes_after_failure(has_work), ..entry.clone() });
            }
        }
    }

    /// The grants that change with `delta`, which has its changes of members already.
    pub(super) fn grants(
        &self,
        cx: &Context<A>,
        delta: &Delta<A>,
        failovers: &Failovers,
        is_closing: bool,
    ) -> Vec<(Item, Grant<A>)> {
        if self.view.work.grants.is_empty() {
            return Vec::new();
        }
        let members = &delta.members(self.view);
        let up = members.iter().filter(|entry| entry.status == Status::Up && !is_closing);
        let hears_most = self.hears_a_quorum(cx);
        let mut hosts: Vec<_> = up.map(|entry| self.host(cx, entry, hears_most)).collect();
        hosts.sort_by_key(|host| host.entry.seniority());
        // The leader's own stamps are as late as its last round.
        let horizon = |id: MemberId<A>| self.peers.get(id).map_or(cx.now, |peer| peer.stamps.horizon());
        let pardons = self.agenda.amendments.iter().filter(|(_, amendment)| *amendment == Amendment::Pardon);
        let placement = Placement {
            view: self.view,
            members,
            hosts,
            released: &self.agenda.released,
            removed: delta.removed.iter().map(|&(id, _)| (id.address, horizon(id))).collect(),
            pardoned: pardons.map(|&(member, _)| member).collect(),
            regrants_all: delta.generation != self.view.generation,
            failovers,
            config: cx.config(),
            now: cx.now,
            all_heard_at: self.all_heard_at(cx),
        };
        placement.changes()
    }

    /// Since when the leader has heard from every member that has not missed a round, if it has and they are a quorum.
    pub(super) fn all_heard_at(&self, cx: &Context<A>) -> Option<Instant> {
        // In a crowd of joiners, there is always one that has yet to answer.
        let prompt = self.peers.all.iter().filter(|it| (it.is_voter || it.answered > 0) && !it.has_missed_a_round(cx));
        // Waits are measured against this, so no allowance for a pause may take it past the present.
        prompt.map(Peer::last_heard).chain([Some(cx.now)]).min()?.filter(|_| self.hears_a_quorum(cx))
    }

    /// If not, a missed round says nothing against a member, and all the work would land on the few that are left.
    fn hears_a_quorum(&self, cx: &Context<A>) -> bool {
        self.peers.form_a_quorum(self.view, |peer| !peer.has_missed_a_round(cx))
    }

    fn host<'e>(&self, cx: &Context<A>, entry: &'e Entry<A>, hears_most: bool) -> Host<'e, A> {
        let peer = self.peers.get(entry.id);
        let is_failing = peer.is_some_and(|peer| peer.service.is_failing(cx.timing()));
        let may_be_dead = peer.is_some_and(|it| it.silence.is_silent || (hears_most && it.has_missed_a_round(cx)));
        let trust = if is_failing || may_be_dead {
            Trust::Unfit
        } else if entry.is_doubtful() {
            Trust::Doubtful
        } else if entry.is_proven {
            Trust::Proven
        } else if peer.is_none_or(|peer| peer.service.has_leased && !peer.service.goes_short(cx.now, cx.timing())) {
            Trust::Untried
        } else {
            Trust::Doubtful
        };
        Host { entry, trust, is_failing }
    }
}
