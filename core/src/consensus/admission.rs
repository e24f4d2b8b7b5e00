//! The cluster's side of joining.
//!
//! A frame from a dead process may arrive at any time. So a joiner is admitted only on answering a challenge that
//! names whoever holds its address, which proves that it was alive after that member was admitted.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::agenda::Draft;
use super::context::Context;
use super::leader::Leader;
use super::message::Body;
use super::replica::{Replica, Role};
use super::view::{AgreedView, Entry, Exit};
use super::{Config, marks};
use crate::settings::format_duration;
use crate::{Address, Incarnation, Instant, MemberId, Profile, Ratio, Status, WorkPlan};

/// What all members must have in common for ownership to be safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Terms {
    lease_micros: u64,
    max_drift: Ratio,
    work: u64,
}

impl Terms {
    pub(super) fn new(config: &Config, work: &WorkPlan) -> Self {
        Self { lease_micros: config.lease.as_micros() as u64, max_drift: config.max_drift, work: work.fingerprint() }
    }

    /// Why a process with these terms does not fit `cluster`.
    pub(super) fn difference(&self, cluster: &Self) -> String {
        let lease = |terms: &Self| format_duration(Duration::from_micros(terms.lease_micros));
        if self.lease_micros != cluster.lease_micros {
            format!("its `lease` is {}, and the cluster's is {}", lease(self), lease(cluster))
        } else if self.max_drift != cluster.max_drift {
            format!("its `max-drift` is {}, and the cluster's is {}", self.max_drift, cluster.max_drift)
        } else {
            "its singletons and shards differ from the cluster's".to_owned()
        }
    }
}

/// The joiner echoes it, so the leader stores nothing for a process that cannot hear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Challenge {
    incumbent: Option<Incarnation>,
    /// On the leader's clock.
    issued: Instant,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Application {
    pub(super) challenge: Challenge,
    /// The epoch of the first challenge that the joiner had from this cluster. No earlier view lists it.
    pub(super) first_contact: u64,
    pub(super) profile: Profile,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Applicant<A> {
    id: MemberId<A>,
    application: Application,
    /// The member that passed its answer on, if one did.
    pub(super) via: Option<A>,
}

impl<A: Address> Applicant<A> {
    /// It was removed, or may have been and is forgotten.
    fn is_barred(&self, view: &AgreedView<A>) -> bool {
        view.tombstone(self.id).is_some() || self.application.first_contact < view.pruned
    }

    pub(super) fn still_applies(&self, view: &AgreedView<A>) -> bool {
        incumbent(view, self.id) == self.application.challenge.incumbent && !self.is_barred(view)
    }
}

fn incumbent<A: Address>(view: &AgreedView<A>, joiner: MemberId<A>) -> Option<Incarnation> {
    view.members.at(joiner.address).map(|entry| entry.id.incarnation)
}

impl<A: Address> Replica<A> {
    pub(super) fn on_join(&mut self, cx: &mut Context<'_, A>, joiner: MemberId<A>, terms: &Terms) {
        let view = &self.view;
        let reply = if view.members.contains(joiner) {
            return self.send_snapshot(cx, joiner);
        } else if self.is_still_needed(joiner) {
            return;
        } else if let Some(tombstone) = view.tombstone(joiner) {
            Body::Farewell(tombstone.exit)
        } else if *terms != cx.local.terms {
            Body::Reject(Box::new(cx.local.terms))
        } else if matches!(self.role, Role::Leader(_)) {
            Body::Challenge(Challenge { incumbent: incumbent(view, joiner), issued: cx.now })
        } else {
            Body::Refer(view.leader.address)
        };
        // A newcomer at the leader's address means that the leader has died. To wait out its silence would let a quick
        // rolling restart use up the quorum. If the frame is an old one, the leader's next round ends the search.
        let replaces_leader = matches!(reply, Body::Refer(leader) if leader == joiner.address);
        cx.send(view, joiner, reply);
        if replaces_leader {
            self.begin_search(cx);
        }
    }

    pub(super) fn on_application(&mut self, cx: &mut Context<'_, A>, id: MemberId<A>, application: Application) {
        if self.is_still_needed(id) {
            return;
        }
        let Role::Leader(leader) = &mut self.role else { return };
        let issued = application.challenge.issued;
        let is_fresh = issued >= leader.since && cx.now.since(issued) <= cx.timing().down_after;
        let applicant = Applicant { id, application, via: cx.way_to(id.address) };
        if self.view.members.contains(id) {
            // The answer came twice.
        } else if applicant.is_barred(&self.view) {
            cx.send(&self.view, id, Body::Farewell(Exit::Evicted));
        } else if is_fresh && applicant.still_applies(&self.view) {
            leader.agenda.applicants.insert(id.address, applicant);
            leader.agenda.touch();
        } else {
            cx.out.mark(marks::STALE_CHALLENGE);
        }
    }
}

impl<A: Address> Leader<A> {
    pub(super) fn draft_admissions(&self, cx: &mut Context<'_, A>, draft: &mut Draft<'_, A>) {
        for Applicant { id, application, .. } in self.agenda.applicants.values() {
            if let Some(incumbent) = draft.view.members.at(id.address) {
                if !draft.remove(incumbent.id, Exit::Evicted) {
                    continue;
                }
                cx.out.mark(marks::SUCCESSOR_EVICTS);
            }
            let (since, profile) = (draft.delta.version.epoch, application.profile.clone());
            draft.put(Entry { id: *id, status: Status::Joining, since, profile });
        }
    }

    /// A joiner becomes a voter only once it has acknowledged a view that lists it.
    pub(super) fn draft_promotions(&self, cx: &Context<'_, A>, draft: &mut Draft<'_, A>) {
        for peer in self.peers.iter().filter(|peer| !peer.is_voter && !peer.silence.is_silent) {
            let is_wanted = !self.agenda.leaving.contains(&peer.id)
                && !self.agenda.downed.contains(&peer.id)
                && !self.agenda.applicants.contains_key(&peer.id.address);
            if let Some(entry) = draft.view.members.get(peer.id)
                && peer.epoch >= entry.since
                && is_wanted
            {
                draft.promote(entry, self.answers(cx, draft.view, peer.id));
            }
        }
    }
}
