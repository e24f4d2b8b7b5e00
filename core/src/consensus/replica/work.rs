//! Keeps what the application runs in step with the view's grants and the lease.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::failures::Failures;
use super::lease::{Failovers, Lease, is_ample};
use crate::consensus::context::{Context, Local, earliest};
use crate::consensus::frames::{AgreedView, Grant, Release};
use crate::consensus::marks;
use crate::parts::holdings::{Hold, Holdings};
use crate::{Address, Fence, Instant, Item, ItemState, Ratio, Status, WorkPlan};

/// Its items are positions in this process's own plan, as the application knows them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Work {
    pub(crate) lease: Lease,
    pub(crate) failovers: Failovers,
    /// How often the lease has run out under running work. It wraps.
    pub(crate) lapses: u8,
    began_at: Instant,
    holdings: Holdings,
    failures: Failures,
    /// By when each release that is under way must be done.
    release_by: BTreeMap<Item, Instant>,
    /// Its own plan followed by what only others declare, unless the view's table is its own plan.
    pub(crate) whole_plan: Option<WorkPlan>,
    /// Each item's position in the view's table, unless they are the same.
    positions: Option<Arc<[Option<Item>]>>,
    /// When an item may next start, or a release is overdue.
    wake_at: Option<Instant>,
    /// An item waits for nothing but a better lease.
    awaits_lease: bool,
}

impl Work {
    pub(crate) fn new<A: Address>(cx: &Context<A>, view: &AgreedView<A>) -> Self {
        let mut work = Self {
            lease: Lease::new(cx.now),
            failovers: Failovers::default(),
            lapses: 0,
            began_at: cx.now,
            holdings: Holdings::default(),
            failures: Failures::default(),
            release_by: BTreeMap::new(),
            whole_plan: None,
            positions: None,
            wake_at: None,
            awaits_lease: true,
        };
        work.saw(cx, view, true);
        work
    }

    #[inline]
    pub(crate) fn next_tick(&self) -> Option<Instant> {
        earliest(self.wake_at, (!self.holdings.is_empty()).then_some(self.lease.expiry()))
    }

    pub(crate) fn saw<A: Address>(&mut self, cx: &Context<A>, view: &AgreedView<A>, is_renumbered: bool) {
        self.failovers.saw(view.epoch(), cx.now, cx.config());
        if is_renumbered {
            let (own, all) = (&cx.local.work, &view.work.items);
            self.whole_plan = (own != all).then(|| WorkPlan::of_groups(own.groups().iter().chain(all.groups())));
            self.positions = self.whole_plan.as_ref().map(|plan| plan.positions_in(all).into());
        }
    }

    /// The item's position in the view's table, and its grant.
    pub(crate) fn grant<'v, A: Address>(&self, view: &'v AgreedView<A>, item: Item) -> Option<(Item, &'v Grant<A>)> {
        let position = self.positions.as_ref().map_or(Some(item), |positions| *positions.get(item.index())?)?;
        Some((position, view.work.grant(position)?))
    }

    /// The items that `view` grants to this process, each with its position there.
    fn own_grants<'v, A: Address>(&self, local: &Local<A>, view: &'v AgreedView<A>) -> Vec<(Item, Item, &'v Grant<A>)> {
        // The address may be a successor's by now.
        if !view.members.contains(local.id) {
            return Vec::new();
        }
        let grants = local.work.items().filter_map(|item| self.grant(view, item).map(|(at, grant)| (item, at, grant)));
        grants.filter(|(.., grant)| grant.owner == Some(local.id.address)).collect()
    }

    /// Returns whether it has anything to give up.
    pub(crate) fn tick<A: Address>(&mut self, cx: &mut Context<A>, view: &AgreedView<A>) -> bool {
        self.wake_at.is_some_and(|at| cx.now >= at) && self.reconcile(cx, view)
    }

    /// The leader of `view` has confirmed `stamp`.
    #[inline]
    pub(crate) fn confirm<A: Address>(&mut self, cx: &mut Context<A>, view: &AgreedView<A>, stamp: Instant) {
        self.lease.extend(stamp, cx.now, cx.config());
        if self.awaits_lease && is_ample(self.lease.expiry(), cx.now, cx.config()) && self.reconcile(cx, view) {
            // The next tick reports what it has to give up.
            self.wake_at = Some(cx.now);
        }
    }

    /// Releases and acquires as `view` says. Returns whether it has anything to give up.
    pub(crate) fn reconcile<A: Address>(&mut self, cx: &mut Context<A>, view: &AgreedView<A>) -> bool {
        self.release_unwanted(cx, view);
        self.wake_at = self.release_by.values().copied().min();
        // On a lease that is about to run out, work would start and stop at every round.
        let has_lease = is_ample(self.lease.expiry(), cx.now, cx.config());
        self.awaits_lease = false;
        let mut gives_up = false;
        let takes_work_at = takes_work_at(cx, view);
        for (item, _, grant) in self.own_grants(cx.local, view) {
            let inherit_at = cx.now + self.failovers.wait_left(grant, cx.now, cx.config());
            let start_at = inherit_at.max(self.failures.retry_at(item));
            if grant.releasing || self.failures.has_declined(item, grant.epoch) {
                gives_up = true;
            } else if cx.now < start_at {
                self.wake_at = earliest(self.wake_at, Some(start_at));
            } else if takes_work_at.is_none() || self.holdings.get(item).is_some() {
                // There is nothing to start.
            } else if takes_work_at > Some(cx.now) {
                self.wake_at = earliest(self.wake_at, takes_work_at);
            } else if !has_lease {
                self.awaits_lease = true;
            } else {
                self.holdings.acquire(item, Some(Fence { generation: view.generation, epoch: grant.epoch }), cx.out);
            }
        }
        gives_up
    }

    /// Asks for what `view` wants back, and revokes what the application has been too slow to release.
    fn release_unwanted<A: Address>(&mut self, cx: &mut Context<A>, view: &AgreedView<A>) {
        let deadline = cx.now + cx.timing().release_deadline();
        let is_unwanted = |&item: &Item| self.grant(view, item).is_none_or(|(_, grant)| grant.releasing);
        let unwanted: Vec<Item> = self.holdings.items().filter(is_unwanted).collect();
        let due = |item: Item| (item, self.release_by.get(&item).copied().unwrap_or(deadline));
        self.release_by = unwanted.into_iter().map(due).collect();
        self.holdings.release_if(|item| self.release_by.contains_key(&item), cx.out);
        for (item, _) in self.release_by.extract_if(.., |_, due| cx.now >= *due) {
            cx.out.mark(marks::RELEASE_OVERDUE);
            self.holdings.revoke(item, cx.out);
        }
    }

    /// Takes the application's answer to a release. False if none was awaited.
    pub(crate) fn released(&mut self, item: Item) -> bool {
        self.release_by.remove(&item);
        self.holdings.released(item)
    }

    /// The application has stopped `item` unasked. Returns whether the item goes to another member for that.
    pub(crate) fn stopped<A: Address>(
        &mut self,
        cx: &mut Context<A>,
        view: &AgreedView<A>,
        item: Item,
        is_declined: bool,
    ) -> bool {
        let (Some(hold), Some((_, grant))) = (self.holdings.get(item), self.grant(view, item)) else { return false };
        self.holdings.revoke(item, cx.out);
        self.release_by.remove(&item);
        // The next tick starts it again or reports it, and does so for all that stop in one instant.
        self.wake_at = Some(cx.now);
        hold == Hold::Running && self.failures.add(cx, item, grant.epoch, is_declined)
    }

    /// The items that no longer run here, and that `view` wants back or this process has declined.
    pub(crate) fn given_up<A: Address>(&self, cx: &Context<A>, view: &AgreedView<A>) -> Vec<Release> {
        let release = |(item, position, grant): (Item, Item, &Grant<A>)| {
            let declined = self.failures.has_declined(item, grant.epoch);
            let is_free = (grant.releasing || declined) && self.holdings.get(item).is_none();
            is_free.then_some(Release { item: position, epoch: grant.epoch, declined })
        };
        self.own_grants(cx.local, view).into_iter().filter_map(release).collect()
    }

    pub(crate) fn state<A: Address>(
        &self,
        local: &Local<A>,
        view: &AgreedView<A>,
        item: Item,
        now: Instant,
    ) -> ItemState {
        let Some((_, grant)) = self.grant(view, item) else { return ItemState::Unplaced };
        let Some(owner) = &grant.owner else {
            return if grant.wait > Ratio::ZERO { ItemState::Waiting } else { ItemState::Unplaced };
        };
        let has_declined = |owner| view.members.at(owner).is_some_and(|entry| grant.declined_by.contains(&entry.id));
        if has_declined(*owner) || (*owner == local.id.address && self.failures.is_recent(item, now, &local.config)) {
            ItemState::Failing
        } else if grant.releasing {
            ItemState::Moving
        } else if self.failovers.wait_left(grant, now, &local.config).is_zero() {
            ItemState::Placed
        } else {
            ItemState::Waiting
        }
    }

    /// Whether the process is new, and all of the cluster's work still waits for the leases of an earlier cluster.
    pub(crate) fn is_yet_to_begin<A: Address>(&self, cx: &Context<A>, view: &AgreedView<A>) -> bool {
        let waits = |grant| !self.failovers.wait_left(grant, cx.now, cx.config()).is_zero();
        cx.now < self.began_at + cx.config().failover_wait() && view.work.grants.iter().all(waits)
    }

    /// Returns whether anything was revoked.
    #[inline]
    pub(crate) fn revoke_if_lapsed<A: Address>(&mut self, cx: &mut Context<A>) -> bool {
        let revoked = !self.lease.is_valid(cx.now) && self.revoke_all(cx);
        if revoked {
            cx.out.mark(marks::LEASE_LAPSE);
            self.lapses = self.lapses.wrapping_add(1);
        }
        revoked
    }

    /// Returns whether anything was held.
    pub(crate) fn revoke_all<A: Address>(&mut self, cx: &mut Context<A>) -> bool {
        let held = !self.holdings.is_empty();
        self.holdings.revoke_all(cx.out);
        self.release_by.clear();
        self.awaits_lease |= held;
        held
    }

    /// Stops everything, and forgets the lease and every wait.
    pub(crate) fn surrender<A: Address>(&mut self, cx: &mut Context<A>) {
        self.revoke_all(cx);
        (self.lease, self.failovers, self.failures) = (Lease::new(cx.now), Failovers::default(), Failures::default());
        self.wake_at = None;
    }
}

/// A leaver starts nothing, unless its leave goes unheard: the leader then counts on it, and gives its work to nobody else.
fn takes_work_at<A: Address>(cx: &Context<A>, view: &AgreedView<A>) -> Option<Instant> {
    let Some(departure) = cx.local.departure else { return Some(cx.now) };
    let is_unheard = view.members.at(cx.local.id.address).is_some_and(|entry| entry.status == Status::Up);
    (is_unheard && cx.now < departure.revoke_at).then(|| departure.began_at + cx.timing().unreachable_after)
}
