//! What the leader has been asked to change, and how it batches that into one proposal.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::admission::Applicant;
use super::ballots::{Ballot, Vote};
use super::context::Context;
use super::delta::Delta;
use super::leader::Leader;
use super::quorum::Electorate;
use super::replica::{Replica, Role};
use super::view::{AgreedView, Entry, Exit};
use super::{Config, marks, placement};
use crate::{Address, Instant, Item, MemberId, Status};

/// Each view costs frames to every member, so a larger cluster gathers its changes for longer.
const PACE_PER_MEMBER: Duration = Duration::from_micros(100);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Agenda<A> {
    pub(super) applicants: BTreeMap<A, Applicant<A>>,
    pub(super) leaving: BTreeSet<MemberId<A>>,
    pub(super) downed: BTreeSet<MemberId<A>>,
    /// Items whose owners have given them up, with the epoch of the grant.
    pub(super) released: BTreeMap<Item, u64>,
    /// Who has offered to lead since the last draft.
    pub(super) volunteer: Option<MemberId<A>>,
    /// A new view is needed even if nothing changes.
    demanded: bool,
    /// Something has happened since the last draft.
    touched: bool,
    /// The last draft left something undone.
    unfinished: bool,
    not_before: Instant,
}

impl<A: Address> Agenda<A> {
    pub(super) fn new() -> Self {
        Self {
            applicants: BTreeMap::new(),
            leaving: BTreeSet::new(),
            downed: BTreeSet::new(),
            released: BTreeMap::new(),
            volunteer: None,
            demanded: false,
            touched: true,
            unfinished: false,
            not_before: Instant::ZERO,
        }
    }

    /// Drops what `view` has settled.
    pub(super) fn enter_view(&mut self, view: &AgreedView<A>) {
        self.applicants.retain(|_, applicant| applicant.still_applies(view));
        self.leaving.retain(|&member| view.members.contains(member));
        self.downed.retain(|&member| view.members.contains(member));
        self.released.retain(|item, epoch| view.grants.get(item.index()).is_some_and(|grant| grant.epoch == *epoch));
        (self.demanded, self.touched) = (false, true);
    }

    pub(super) fn touch(&mut self) {
        self.touched = true;
    }

    /// More answers have come, which may be what a change was waiting for.
    #[inline]
    pub(super) fn reconsider(&mut self) {
        self.touched |= self.unfinished;
    }

    pub(super) fn demand_new_view(&mut self) {
        (self.demanded, self.touched) = (true, true);
    }
}

/// A proposal in the making.
pub(super) struct Draft<'a, A> {
    pub(super) view: &'a AgreedView<A>,
    pub(super) delta: Delta<A>,
    electorate: Electorate<A>,
    /// Members that the delta removes or changes. Each takes one step at a time.
    handled: BTreeSet<MemberId<A>>,
    held_back: bool,
}

impl<A: Address> Draft<'_, A> {
    pub(super) fn is_handled(&self, member: MemberId<A>) -> bool {
        self.handled.contains(&member)
    }

    /// Whether the leader is the only member, and will stay so.
    pub(super) fn is_alone(&self) -> bool {
        self.view.members.len() == 1 && self.handled.is_empty()
    }

    /// False if the member is dealt with already, or must wait because the rest could not go on without it.
    pub(super) fn remove(&mut self, member: MemberId<A>, exit: Exit) -> bool {
        let Some(entry) = self.view.members.get(member).filter(|_| !self.is_handled(member)) else { return false };
        let allowed = self.electorate.try_remove(entry);
        if allowed {
            self.handled.insert(member);
            self.delta.removed.push((member, exit));
        }
        self.held_back |= !allowed;
        allowed
    }

    pub(super) fn promote(&mut self, entry: &Entry<A>, answers: bool) {
        let promoted = Entry { since: self.delta.version.epoch, ..entry.with_status(Status::Up) };
        if self.electorate.try_add(&promoted, answers) {
            self.put(promoted);
        } else {
            self.held_back = true;
        }
    }

    /// Adds or changes a member in a way that leaves the voters as they are.
    pub(super) fn put(&mut self, entry: Entry<A>) {
        self.handled.insert(entry.id);
        self.delta.changed.push(entry);
    }

    /// Removes the last member.
    pub(super) fn close_cluster(&mut self, cx: &mut Context<'_, A>, exit: Exit) {
        cx.out.mark(marks::FINAL_VIEW);
        self.handled.insert(cx.me());
        self.delta.removed.push((cx.me(), exit));
    }

    fn prune_tombstones(&mut self, kept: u32) {
        if let Some(newest_dropped) = self.view.tombstones.iter().rev().nth(kept as usize) {
            self.delta.pruned = newest_dropped.epoch;
        }
    }
}

impl<A: Address> Leader<A> {
    /// When the leader next drafts a proposal, or sends a round ahead of time.
    #[inline]
    pub(super) fn agenda_due(&self, config: &Config) -> Option<Instant> {
        if self.proposal.is_some() || !(self.agenda.touched || self.rounds.in_a_hurry()) {
            return None;
        }
        Some(self.rounds.answered_at(&config.timing)?.max(self.agenda.not_before))
    }

    /// Failovers up to the epoch `waited_out` are over.
    fn draft(&mut self, cx: &mut Context<'_, A>, view: &AgreedView<A>, waited_out: u64) -> Option<Delta<A>> {
        let electorate = Electorate::new(&view.members, |member| self.answers(cx, view, member));
        let mut draft =
            Draft { view, delta: Delta::after(view), electorate, handled: BTreeSet::new(), held_back: false };
        // Evictions and promotions come first, because they may make room for the removal of a voter who answers.
        self.draft_evictions(cx, &mut draft);
        self.draft_promotions(cx, &mut draft);
        self.draft_admissions(cx, &mut draft);
        self.draft_downs(cx, &mut draft);
        self.draft_leaves(cx, &mut draft);
        self.draft_volunteer(cx, &mut draft);
        draft.prune_tombstones(cx.config().tombstones);
        if draft.held_back {
            cx.out.mark(marks::CHANGE_WAITS_FOR_QUORUM);
        }
        let mut delta = draft.delta;
        delta.grants = placement::regrant(&cx.local.work, view, &delta, &self.agenda.released, waited_out);

        let agenda = &mut self.agenda;
        agenda.unfinished = view.members.iter().any(|entry| entry.status != Status::Up)
            || !(agenda.applicants.is_empty() && agenda.downed.is_empty());
        (agenda.demanded || delta.changes(view)).then_some(delta)
    }
}

impl<A: Address> Replica<A> {
    #[inline]
    pub(super) fn work_off_agenda(&mut self, cx: &mut Context<'_, A>) {
        let Role::Leader(leader) = &mut self.role else { return };
        if leader.agenda_due(cx.config()).is_none_or(|due| cx.now < due) {
            return;
        }
        if std::mem::take(&mut leader.agenda.touched)
            && let Some(delta) = leader.draft(cx, &self.view, self.work.waited_out(cx.now)).map(Arc::new)
            && self.acceptor.accept(Vote { ballot: Ballot::FIRST, delta: Arc::clone(&delta) })
        {
            leader.proposal = Some((delta, leader.rounds.upcoming()));
        }
        if leader.proposal.is_some() || leader.rounds.in_a_hurry() {
            let pace = PACE_PER_MEMBER.saturating_mul(self.view.members.len() as u32);
            leader.agenda.not_before = cx.now + pace.min(cx.timing().heartbeat);
            self.send_round(cx);
        }
    }
}
