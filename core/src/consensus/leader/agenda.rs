//! What the leader has been asked to change in the next view.

use std::collections::{BTreeMap, BTreeSet};

use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Amendment, Application, Body, Challenge, Exit, Release, Version};
use crate::consensus::marks;
use crate::consensus::replica::Replica;
use crate::{Address, Incarnation, Instant, Item, MemberId};

/// With more applicants than this, answering all their repeated requests would crowd out the leader's rounds.
const CROWD: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Agenda<A> {
    pub(super) applicants: BTreeMap<A, Applicant<A>>,
    pub(super) leaving: BTreeSet<MemberId<A>>,
    pub(super) downed: BTreeSet<MemberId<A>>,
    /// Items whose owners have given them up.
    pub(super) released: BTreeMap<Item, Release>,
    pub(super) amendments: BTreeSet<(MemberId<A>, Amendment)>,
    /// It serves the members badly, and another should lead.
    pub(super) gives_way: bool,
    /// A member that offers to lead, because joiners cannot reach this leader. It counts for one draft only.
    pub(super) volunteer: Option<MemberId<A>>,
    /// A new view is needed even if nothing changes.
    pub(super) demanded: bool,
    /// Something has happened that the last draft did not see.
    pub(super) touched: bool,
    /// The last draft left something undone.
    pub(super) unfinished: bool,
    /// When the next item's wait for an earlier owner is over, so that it can be placed.
    pub(super) wait_ends: Option<Instant>,
    /// The earliest time for the next proposal.
    pub(super) not_before: Instant,
}

impl<A: Address> Agenda<A> {
    pub(super) fn new() -> Self {
        Self {
            applicants: BTreeMap::new(),
            leaving: BTreeSet::new(),
            downed: BTreeSet::new(),
            released: BTreeMap::new(),
            amendments: BTreeSet::new(),
            gives_way: false,
            volunteer: None,
            demanded: false,
            touched: true,
            unfinished: false,
            wait_ends: None,
            not_before: Instant::ZERO,
        }
    }

    /// Drops what `view` has settled.
    pub(super) fn enter_view(&mut self, view: &AgreedView<A>) {
        self.applicants.retain(|_, applicant| applicant.still_applies(view));
        self.leaving.retain(|&member| view.members.contains(member));
        self.downed.retain(|&member| view.members.contains(member));
        let is_open = |release: &Release| view.work.grant(release.item).is_some_and(|it| it.epoch == release.epoch);
        self.released.retain(|_, release| view.work.numbered_at < view.epoch() && is_open(release));
        self.amendments.clear();
        (self.demanded, self.touched) = (false, true);
    }

    /// More answers have come, which may be what a change was waiting for.
    #[inline]
    pub(super) fn reconsider(&mut self) {
        self.touched |= self.unfinished;
    }

    /// Whether `joiner` has its place in a long queue, and has been answered lately enough to know that.
    pub(super) fn can_wait(&self, cx: &Context<A>, joiner: MemberId<A>) -> bool {
        let is_recent = |it: &Applicant<A>| cx.now.since(it.application.challenge.issued) < cx.timing().down_after;
        self.applicants.len() > CROWD
            && self.applicants.get(&joiner.address).is_some_and(|it| it.id == joiner && is_recent(it))
    }

    pub(super) fn demand_new_view(&mut self) {
        (self.demanded, self.touched) = (true, true);
    }

    /// `version` is the sender's view.
    pub(super) fn on_request(&mut self, view: &AgreedView<A>, sender: MemberId<A>, version: Version, request: Body<A>) {
        match request {
            Body::Leave => self.touched |= self.leaving.insert(sender),
            Body::Down(member) => self.touched |= view.members.contains(member) && self.downed.insert(member),
            Body::Volunteer => self.touched |= self.volunteer.replace(sender).is_none(),
            Body::Amend(amendment) => self.touched |= self.amendments.insert((sender, amendment)),
            // In a view before the items were last numbered, a position meant another item.
            Body::Released(releases) if version >= (Version { epoch: view.work.numbered_at, ..view.version }) => {
                for release in releases {
                    // A late report must not free a later grant to the same owner.
                    let grant = view.work.grant(release.item).filter(|grant| grant.epoch == release.epoch);
                    if grant.is_some_and(|grant| grant.owner == Some(sender.address)) {
                        self.touched |= self.released.insert(release.item, release).is_none();
                    }
                }
            }
            _ => {}
        }
    }

    /// `in_office_since` is when this leader took office. It issued no challenge before that.
    pub(super) fn on_application(
        &mut self,
        cx: &mut Context<A>,
        view: &AgreedView<A>,
        in_office_since: Instant,
        id: MemberId<A>,
        application: Application,
    ) {
        let issued = application.challenge.issued;
        let is_fresh = issued >= in_office_since && cx.now.since(issued) <= cx.timing().down_after;
        let applicant = Applicant { id, application, via: cx.way_to(id.address) };
        if view.members.contains(id) {
            // The answer came twice.
        } else if applicant.is_barred(view) {
            cx.send(view, id, Body::Farewell(Exit::Evicted));
        } else if let Some(conflict) = view.work.conflict_with(&applicant.application.work) {
            cx.turn_away(view, id, conflict);
        } else if is_fresh && applicant.still_applies(view) {
            self.applicants.insert(id.address, applicant);
            self.touched = true;
        } else {
            cx.out.mark(marks::STALE_CHALLENGE);
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Applicant<A> {
    pub(super) id: MemberId<A>,
    pub(super) application: Application,
    /// The member that passed its answer on, if one did.
    pub(super) via: Option<A>,
}

impl<A: Address> Applicant<A> {
    /// It was removed, or may have been and is forgotten.
    fn is_barred(&self, view: &AgreedView<A>) -> bool {
        view.tombstone(self.id).is_some() || self.application.first_contact < view.pruned_joiner
    }

    fn still_applies(&self, view: &AgreedView<A>) -> bool {
        incumbent(view, self.id) == self.application.challenge.incumbent
            // Since an older challenge, it may have come and gone.
            && self.application.challenge.epoch >= view.pruned
            && !self.is_barred(view)
            && view.work.conflict_with(&self.application.work).is_none()
    }
}

fn incumbent<A: Address>(view: &AgreedView<A>, joiner: MemberId<A>) -> Option<Incarnation> {
    view.members.at(joiner.address).map(|entry| entry.id.incarnation)
}

pub(super) fn challenge<A: Address>(cx: &mut Context<A>, replica: &Replica<A>, joiner: MemberId<A>) {
    let challenge =
        Challenge { incumbent: incumbent(&replica.view, joiner), issued: cx.now, epoch: replica.view.epoch() };
    cx.send(&replica.view, joiner, Body::Challenge(challenge, replica.cluster_state(cx)));
}
