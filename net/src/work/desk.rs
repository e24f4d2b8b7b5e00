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
pub(crate) struct Desk {
    plan: WorkPlan,
    books: Mutex<Books>,
    lease_expiry: AtomicU64,
    offered: Notify,
    returned: Notify,
}

#[derive(Default)]
struct Books {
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

impl Desk {
    pub(crate) fn new(plan: WorkPlan) -> Arc<Self> {
        let (offered, returned) = Default::default();
        Arc::new(Self { plan, books: Mutex::default(), lease_expiry: AtomicU64::new(0), offered, returned })
    }

    pub(crate) fn plan(&self) -> &WorkPlan {
        &self.plan
    }

    pub(crate) fn held(&self) -> Vec<Item> {
        self.books().grants.keys().copied().collect()
    }

    /// Carries out the work among one step's `changes`, and fills in their fences.
    pub(crate) fn apply(&self, changes: &mut Vec<Change>, lease_expiry: Option<Instant>) {
        let mut books = self.books();
        changes.retain_mut(|change| match change {
            Change::Work { item, action, fence } => books.apply(*item, *action, fence),
            _ => true,
        });
        // After the revocations, and before the lock lets anyone take a new guard.
        self.lease_expiry.store(lease_expiry.unwrap_or(Instant::MAX).as_micros(), Ordering::SeqCst);
        self.wake(&books);
    }

    /// Waits until the application has finished a release.
    pub(crate) async fn returned(&self) {
        tokio::task::coop::consume_budget().await;
        while self.books().returns.is_empty() {
            self.returned.notified().await;
        }
    }

    /// A finished release, which the driver must apply as `Released` in its next step.
    pub(crate) fn take_return(&self) -> Option<Item> {
        self.books().returns.pop_first()
    }

    /// Waits for a grant that has no guard, or for the desk to close.
    pub(crate) async fn next_work(self: &Arc<Self>) -> Option<Work> {
        loop {
            let offered = self.offered.notified();
            let due = {
                let mut books = self.books();
                match books.offers.first().copied() {
                    _ if books.closed => return None,
                    Some((at, item)) if at <= clock::monotonic() => {
                        books.offers.pop_first();
                        let (teller, end) = watch::channel(None);
                        books.guards.insert(item, teller);
                        return Some(Work::new(self.clone(), item, books.grants[&item].fence, end));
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
        self.books().closed = true;
        self.offered.notify_waiters();
    }

    pub(super) fn lease_expiry(&self) -> Instant {
        Instant::from_micros(self.lease_expiry.load(Ordering::SeqCst))
    }

    pub(super) fn guard_dropped(&self, item: Item) {
        let mut books = self.books();
        let revoked = books.guards.remove(&item).is_some_and(|teller| *teller.borrow() == Some(WorkEnd::Revoked));
        match books.grants.get_mut(&item) {
            Some(Grant { releasing: true, .. }) => _ = books.returns.insert(item),
            Some(grant) => {
                grant.offer_at = if revoked { Instant::ZERO } else { clock::monotonic() + REOFFER_AFTER };
                let offer = (grant.offer_at, item);
                books.offers.insert(offer);
            }
            None => {}
        }
        self.wake(&books);
    }

    fn wake(&self, books: &Books) {
        if !books.offers.is_empty() {
            self.offered.notify_waiters();
        }
        if !books.returns.is_empty() {
            self.returned.notify_one();
        }
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        // Guards are dropped while panics unwind, and must still be written off.
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Books {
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
