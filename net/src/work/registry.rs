use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quorate_core::{Fence, Instant, Item, WorkPlan};
use tokio::sync::{Notify, watch};

use super::{Work, WorkEnd};
use crate::{Change, WorkAction, clock};

/// Keeps an application that drops its guards at once from spinning.
const REOFFER_AFTER: Duration = Duration::from_secs(1);

/// Where the driver leaves grants and the application picks up guards. Neither ever waits for the other.
pub(crate) struct WorkRegistry {
    plan: WorkPlan,
    entries: Mutex<Entries>,
    lease_expiry: AtomicU64,
    offered: Notify,
    returned: Notify,
}

#[derive(Default)]
struct Entries {
    grants: BTreeMap<Item, Grant>,
    /// The guards that the application has, revoked ones included.
    guards: BTreeMap<Item, watch::Sender<Option<WorkEnd>>>,
    /// Grants without a guard, by when they may be handed out.
    offers: BTreeSet<(Instant, Item)>,
    /// Releases that are done, which the protocol has yet to hear of.
    returns: BTreeSet<Item>,
    closed: bool,
}

struct Grant {
    fence: Option<Fence>,
    releasing: bool,
    offer_at: Instant,
}

impl WorkRegistry {
    pub(crate) fn new(plan: WorkPlan) -> Arc<Self> {
        let (offered, returned) = Default::default();
        Arc::new(Self { plan, entries: Mutex::default(), lease_expiry: AtomicU64::new(0), offered, returned })
    }

    pub(crate) fn plan(&self) -> &WorkPlan {
        &self.plan
    }

    pub(crate) fn held(&self) -> Vec<Item> {
        self.entries().grants.keys().copied().collect()
    }

    /// Carries out the work among one step's `changes`, and fills in their fences.
    pub(crate) fn apply(&self, changes: &mut Vec<Change>, lease_expiry: Option<Instant>) {
        let mut entries = self.entries();
        changes.retain_mut(|change| match change {
            Change::Work { item, action, fence } => entries.apply(*item, *action, fence),
            _ => true,
        });
        // After the revocations, and before the lock lets anyone take a new guard.
        self.lease_expiry.store(lease_expiry.unwrap_or(Instant::MAX).as_micros(), Ordering::SeqCst);
        self.wake(&entries);
    }

    /// Waits until the application has finished a release.
    pub(crate) async fn returned(&self) {
        tokio::task::coop::consume_budget().await;
        while self.entries().returns.is_empty() {
            self.returned.notified().await;
        }
    }

    /// A finished release, which the driver must apply as `Released` in its next step.
    pub(crate) fn take_return(&self) -> Option<Item> {
        self.entries().returns.pop_first()
    }

    /// Waits for a grant that has no guard, or for the registry to close.
    pub(crate) async fn next_work(self: &Arc<Self>) -> Option<Work> {
        loop {
            let offered = self.offered.notified();
            let due = {
                let mut entries = self.entries();
                match entries.offers.first().copied() {
                    _ if entries.closed => return None,
                    Some((at, item)) if at <= clock::monotonic() => {
                        entries.offers.pop_first();
                        let (teller, end) = watch::channel(None);
                        entries.guards.insert(item, teller);
                        return Some(Work::new(self.clone(), item, entries.grants[&item].fence, end));
                    }
                    first => first.map(|(at, _)| at),
                }
            };
            match due {
                Some(at) => _ = tokio::time::timeout(at.since(clock::monotonic()), offered).await,
                None => offered.await,
            }
        }
    }

    pub(crate) fn close(&self) {
        self.entries().closed = true;
        self.offered.notify_waiters();
    }

    pub(super) fn lease_expiry(&self) -> Instant {
        Instant::from_micros(self.lease_expiry.load(Ordering::SeqCst))
    }

    pub(super) fn guard_dropped(&self, item: Item) {
        let mut entries = self.entries();
        let revoked = entries.guards.remove(&item).is_some_and(|teller| *teller.borrow() == Some(WorkEnd::Revoked));
        match entries.grants.get_mut(&item) {
            Some(Grant { releasing: true, .. }) => _ = entries.returns.insert(item),
            Some(grant) => {
                grant.offer_at = if revoked { Instant::ZERO } else { clock::monotonic() + REOFFER_AFTER };
                let offer = (grant.offer_at, item);
                entries.offers.insert(offer);
            }
            None => {}
        }
        self.wake(&entries);
    }

    fn wake(&self, entries: &Entries) {
        if !entries.offers.is_empty() {
            self.offered.notify_waiters();
        }
        if !entries.returns.is_empty() {
            self.returned.notify_one();
        }
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        // Guards are dropped while panics unwind, and must still be written off.
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Entries {
    /// False if the item is not held, as when a step revokes what the application has just released.
    fn apply(&mut self, item: Item, action: WorkAction, fence: &mut Option<Fence>) -> bool {
        let guard = self.guards.get(&item);
        if action == WorkAction::Acquire {
            self.grants.insert(item, Grant { fence: *fence, releasing: false, offer_at: Instant::ZERO });
            // A grant after a lapse may have the same fence, so no store could tell two guards apart.
            if guard.is_none() {
                self.offers.insert((Instant::ZERO, item));
            }
            return true;
        }
        let Some(grant) = self.grants.get_mut(&item) else { return false };
        *fence = grant.fence;
        self.offers.remove(&(grant.offer_at, item));
        if action == WorkAction::Release {
            grant.releasing = true;
            match guard {
                Some(guard) => guard.send_modify(|end| *end = end.or(Some(WorkEnd::Release))),
                None => _ = self.returns.insert(item),
            }
        } else {
            self.grants.remove(&item);
            self.returns.remove(&item);
            if let Some(guard) = guard {
                guard.send_replace(Some(WorkEnd::Revoked));
            }
        }
        true
    }
}
