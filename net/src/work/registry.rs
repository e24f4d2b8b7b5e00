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

/// Why an item that the node holds does not run, which the protocol has to be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Return {
    /// The application was asked to release it, and has.
    Released,
    /// The application dropped its guard unasked.
    Dropped,
    Declined,
    /// It cannot start, because the application keeps the revoked guard of an earlier grant.
    Blocked,
}

#[derive(Default)]
struct Entries {
    grants: BTreeMap<Item, Grant>,
    /// The guards that the application has, revoked ones included.
    guards: BTreeMap<Item, watch::Sender<Option<WorkEnd>>>,
    /// Grants without a guard, by when they may be handed out.
    offers: BTreeSet<(Instant, Item)>,
    /// Grants that wait for a revoked guard to go, and since when.
    blocked: BTreeMap<Item, Instant>,
    /// Each is about the item's present grant, and goes with that.
    returns: BTreeMap<Item, Return>,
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

    /// Waits until the application has given an item back.
    pub(crate) async fn returned(&self) {
        tokio::task::coop::consume_budget().await;
        while self.entries().returns.is_empty() {
            self.returned.notified().await;
        }
    }

    /// The driver must tell the protocol in its very next step, before the item can have another grant.
    pub(crate) fn take_return(&self) -> Option<(Item, Return)> {
        self.entries().returns.pop_first()
    }

    /// Gives back the grants that have waited for a revoked guard for as long as `patience`.
    pub(crate) fn return_blocked(&self, patience: Duration) {
        let (mut entries, now) = (self.entries(), clock::monotonic());
        let Entries { blocked, returns, .. } = &mut *entries;
        let overdue = blocked.extract_if(.., |_, since| now.since(*since) >= patience);
        returns.extend(overdue.map(|(item, _)| (item, Return::Blocked)));
        self.wake(&entries);
    }

    /// For an item that was given back unasked to a protocol that has no answer to that.
    pub(crate) fn offer_again(&self, item: Item) {
        let mut entries = self.entries();
        entries.offer(item, clock::monotonic() + REOFFER_AFTER);
        self.wake(&entries);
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

    /// `unasked` is `None` if the guard had seen that it was lost, which is no fault of the application's.
    pub(super) fn guard_dropped(&self, item: Item, unasked: Option<Return>) {
        let mut entries = self.entries();
        let revoked = entries.guards.remove(&item).is_some_and(|teller| *teller.borrow() == Some(WorkEnd::Revoked));
        entries.blocked.remove(&item);
        entries.returns.remove(&item);
        match (entries.grants.get(&item), unasked) {
            (None, _) => {}
            (Some(Grant { releasing: true, .. }), _) => _ = entries.returns.insert(item, Return::Released),
            // The grant is a later one than the guard's.
            _ if revoked => entries.offer(item, Instant::ZERO),
            (_, Some(unasked)) => _ = entries.returns.insert(item, unasked),
            // The driver is about to revoke it, unless a renewal has crossed with the end of the lease.
            (_, None) => entries.offer(item, clock::monotonic() + REOFFER_AFTER),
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
    /// Does nothing unless the item should run and has no guard.
    fn offer(&mut self, item: Item, at: Instant) {
        if let Some(grant) = self.grants.get_mut(&item).filter(|grant| !grant.releasing)
            && !self.guards.contains_key(&item)
        {
            self.offers.remove(&(std::mem::replace(&mut grant.offer_at, at), item));
            self.offers.insert((at, item));
        }
    }

    /// False if the item is not held, as when a step revokes what the application has just released.
    fn apply(&mut self, item: Item, action: WorkAction, fence: &mut Option<Fence>) -> bool {
        let guard = self.guards.get(&item);
        if action == WorkAction::Acquire {
            self.grants.insert(item, Grant { fence: *fence, releasing: false, offer_at: Instant::ZERO });
            // A grant after a lapse may have the same fence, so no store could tell two guards apart.
            match guard {
                Some(_) => _ = self.blocked.insert(item, clock::monotonic()),
                None => self.offer(item, Instant::ZERO),
            }
            return true;
        }
        let Some(grant) = self.grants.get_mut(&item) else { return false };
        *fence = grant.fence;
        self.offers.remove(&(grant.offer_at, item));
        self.blocked.remove(&item);
        self.returns.remove(&item);
        if action == WorkAction::Release {
            grant.releasing = true;
            match guard {
                Some(guard) => guard.send_modify(|end| *end = end.or(Some(WorkEnd::Release))),
                None => _ = self.returns.insert(item, Return::Released),
            }
        } else {
            self.grants.remove(&item);
            if let Some(guard) = guard {
                guard.send_replace(Some(WorkEnd::Revoked));
            }
        }
        true
    }
}
