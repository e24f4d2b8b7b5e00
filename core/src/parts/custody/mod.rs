//! Turns "this item should run here" into work effects: at once, or for as long as the item's lease is held.

mod lease;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use self::lease::{Lease, Terms};
use super::holdings::{Hold, Holdings};
use crate::{
    Effect, Effects, Fence, GossipSettings, Instant, Item, LeaseAnswer, LeaseName, LeaseOperation, LeaseOutcome,
    LeaseRequest, Ownership,
};

/// A lease ran out while its item was running.
pub(crate) const LEASE_LAPSED: &str = "lease-lapsed";
/// The store said that another process holds an item's lease.
pub(crate) const LEASE_TAKEN: &str = "lease-taken";

/// The work of one process in a gossip design. Call [`advance`](Self::advance) first in every step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Custody {
    holdings: Holdings,
    /// Every item that is wanted or still held.
    claims: BTreeMap<Item, Claim>,
    /// `None` under `ownership=view`.
    terms: Option<Terms>,
    last_request: u64,
    /// No lease needs attention before this.
    wake_at: Instant,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Claim {
    wanted: bool,
    fence: Option<Fence>,
    lease: Lease,
}

impl Custody {
    pub(crate) fn new<A>(settings: &GossipSettings<A>) -> Self {
        let terms = (settings.ownership == Ownership::Lease).then(|| Terms::new(settings.lease, settings.max_drift));
        Self { holdings: Holdings::default(), claims: BTreeMap::new(), terms, last_request: 0, wake_at: Instant::MAX }
    }

    /// What the application is running or releasing.
    pub(crate) fn holdings(&self) -> &Holdings {
        &self.holdings
    }

    /// When to call [`advance`](Self::advance) at the latest. [`Instant::MAX`] if never.
    #[inline]
    pub(crate) fn wake_at(&self) -> Instant {
        self.wake_at
    }

    /// When the first lease on running work ends.
    pub(crate) fn lease_expiry(&self) -> Option<Instant> {
        self.holdings.items().filter_map(|item| self.claims.get(&item)?.lease.held_until()).min()
    }

    /// Revokes what has outlived its lease, and sends the requests that are due.
    #[inline]
    pub(crate) fn advance<A, M>(&mut self, now: Instant, out: &mut Effects<A, M>) {
        if now >= self.wake_at {
            self.tend_leases(now, out);
        }
    }

    /// Runs `item` as soon as it may, and again after a lapse. Under leases, the store's fence replaces `fence`.
    pub(crate) fn claim<A, M>(&mut self, item: Item, fence: Option<Fence>, now: Instant, out: &mut Effects<A, M>) {
        let claim = self.claims.entry(item).or_default();
        claim.wanted = true;
        match &self.terms {
            None => {
                claim.fence = fence;
                self.holdings.acquire(item, fence, out);
            }
            Some(terms) => {
                claim.lease.ask_if_due(item, now, terms, &mut self.last_request, out);
                self.wake_at = self.wake_at.min(claim.lease.wake_at());
            }
        }
    }

    /// Drops the claims that `unwanted` picks. A running item is released, and keeps its lease until that is done.
    pub(crate) fn release_if<A, M>(&mut self, mut unwanted: impl FnMut(Item) -> bool, out: &mut Effects<A, M>) {
        self.claims.iter_mut().for_each(|(&item, claim)| claim.wanted &= !unwanted(item));
        self.holdings.release_if(|item| self.claims.get(&item).is_none_or(|claim| !claim.wanted), out);
        self.drop_idle_claims(out);
    }

    /// Drops the claims that `lost` picks, and revokes their items even in mid-release.
    pub(crate) fn revoke_if<A, M>(&mut self, mut lost: impl FnMut(Item) -> bool, out: &mut Effects<A, M>) {
        self.claims.iter_mut().for_each(|(&item, claim)| claim.wanted &= !lost(item));
        self.holdings.revoke_if(lost, out);
        self.drop_idle_claims(out);
    }

    pub(crate) fn revoke_all<A, M>(&mut self, out: &mut Effects<A, M>) {
        self.revoke_if(|_| true, out);
    }

    /// Takes the application's answer to a release. False if none was awaited. An item claimed meanwhile starts again.
    pub(crate) fn released<A, M>(&mut self, item: Item, out: &mut Effects<A, M>) -> bool {
        if !self.holdings.released(item) {
            return false;
        }
        match self.claims.get(&item) {
            Some(claim) if claim.wanted => self.holdings.acquire(item, claim.fence, out),
            _ => self.give_back(item, out),
        }
        true
    }

    /// Takes the store's answer about an item. Answers about other leases are ignored.
    pub(crate) fn answer<A, M>(&mut self, answer: LeaseAnswer, now: Instant, out: &mut Effects<A, M>) {
        let (LeaseName::Item(item), Some(terms)) = (answer.name, &self.terms) else { return };
        let Some(claim) = self.claims.get_mut(&item) else { return };
        let Some(sent_at) = claim.lease.answered(answer.id) else { return };
        let fence = match answer.outcome {
            LeaseOutcome::Granted { transitions } => {
                claim.lease.granted(sent_at, now, terms).then_some(Fence { generation: 0, epoch: transitions })
            }
            _ => {
                out.mark(LEASE_TAKEN);
                claim.lease.lost();
                None
            }
        };
        // A new fence means that someone else had the lease in between.
        let interrupted = std::mem::replace(&mut claim.fence, fence) != fence;
        let wanted = claim.wanted;
        self.wake_at = self.wake_at.min(claim.lease.wake_at());
        if interrupted && self.holdings.get(item).is_some() {
            self.holdings.revoke_if(|held| held == item, out);
        }
        if wanted && fence.is_some() {
            self.holdings.acquire(item, fence, out);
        } else if !wanted && self.holdings.get(item) != Some(Hold::Releasing) {
            self.give_back(item, out);
        }
    }

    /// Sends any other request to the store and returns its id, so that a process's ids all grow.
    pub(crate) fn ask_store<A, M>(
        &mut self,
        name: LeaseName,
        operation: LeaseOperation,
        out: &mut Effects<A, M>,
    ) -> u64 {
        request(&mut self.last_request, name, operation, out)
    }

    fn tend_leases<A, M>(&mut self, now: Instant, out: &mut Effects<A, M>) {
        let Some(terms) = self.terms else { return };
        let lapsed = |item| self.claims.get(&item).is_none_or(|claim| !claim.lease.is_held(now));
        if self.holdings.items().any(lapsed) {
            out.mark(LEASE_LAPSED);
            self.holdings.revoke_if(lapsed, out);
            self.drop_idle_claims(out);
        }
        self.wake_at = Instant::MAX;
        for (&item, claim) in &mut self.claims {
            if !claim.lease.is_held(now) {
                claim.lease.lost();
            }
            claim.lease.ask_if_due(item, now, &terms, &mut self.last_request, out);
            self.wake_at = self.wake_at.min(claim.lease.wake_at());
        }
    }

    fn drop_idle_claims<A, M>(&mut self, out: &mut Effects<A, M>) {
        let idle =
            |(&item, claim): (&Item, &Claim)| (!claim.wanted && self.holdings.get(item).is_none()).then_some(item);
        for item in self.claims.iter().filter_map(idle).collect::<Vec<_>>() {
            self.give_back(item, out);
        }
    }

    /// Sent even without a grant, since one may be on its way.
    fn give_back<A, M>(&mut self, item: Item, out: &mut Effects<A, M>) {
        if self.claims.remove(&item).is_some() && self.terms.is_some() {
            self.ask_store(LeaseName::Item(item), LeaseOperation::Release, out);
        }
    }
}

fn request<A, M>(last_id: &mut u64, name: LeaseName, operation: LeaseOperation, out: &mut Effects<A, M>) -> u64 {
    *last_id += 1;
    out.push(Effect::Lease(LeaseRequest { id: *last_id, name, operation }));
    *last_id
}
