//! Keeps what the application runs in step with the view's grants and the lease.

use super::lease::{Failovers, Lease};
use crate::consensus::context::{Context, earliest};
use crate::consensus::frames::{AgreedView, Grant};
use crate::consensus::marks;
use crate::parts::holdings::Holdings;
use crate::{Address, Fence, Instant, Item};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Work {
    pub(crate) lease: Lease,
    holdings: Holdings,
    failovers: Failovers,
    /// When an orphan that was granted to this process may start.
    inherit_at: Option<Instant>,
}

fn own_grants<'v, A: Address>(
    cx: &Context<A>,
    view: &'v AgreedView<A>,
) -> impl Iterator<Item = (Item, &'v Grant<A>)> + use<'v, A> {
    // The address may be a successor's by now.
    let me = view.members.contains(cx.me()).then_some(cx.me().address);
    cx.local.work.items().zip(view.grants.iter()).filter(move |(_, grant)| me.is_some() && grant.owner == me)
}

impl Work {
    #[inline]
    pub(crate) fn next_tick(&self) -> Option<Instant> {
        earliest(self.inherit_at, (!self.holdings.is_empty()).then_some(self.lease.expiry()))
    }

    pub(crate) fn saw<A: Address>(&mut self, cx: &Context<A>, view: &AgreedView<A>) {
        self.failovers.saw(view.epoch(), cx.now, cx.config());
    }

    pub(crate) fn waited_out(&mut self, now: Instant) -> u64 {
        self.failovers.waited_out(now)
    }

    pub(crate) fn tick<A: Address>(&mut self, cx: &mut Context<A>, view: &AgreedView<A>) {
        if self.inherit_at.is_some_and(|at| cx.now >= at) {
            cx.out.mark(marks::FAILOVER_WAIT);
            self.reconcile(cx, view);
        }
    }

    /// The leader of `view` has confirmed `stamp`.
    #[inline]
    pub(crate) fn confirm<A: Address>(&mut self, cx: &mut Context<A>, view: &AgreedView<A>, stamp: Instant) {
        let had_lapsed = !self.lease.is_valid(cx.now);
        self.lease.extend(stamp, cx.now, cx.config());
        if had_lapsed && self.lease.is_valid(cx.now) {
            self.reconcile(cx, view);
        }
    }

    /// Releases and acquires as `view` says. Returns whether it has anything to give up.
    pub(crate) fn reconcile<A: Address>(&mut self, cx: &mut Context<A>, view: &AgreedView<A>) -> bool {
        let is_releasing = |item: Item| view.grants.get(item.index()).is_none_or(|grant| grant.releasing);
        self.holdings.release_if(is_releasing, cx.out);

        let may_start = self.lease.is_valid(cx.now) && !cx.is_leaving();
        let waited_out = self.failovers.waited_out(cx.now);
        let mut gives_up = false;
        self.inherit_at = None;
        for (item, grant) in own_grants(cx, view) {
            if grant.releasing {
                gives_up = true;
            } else if grant.orphaned > waited_out {
                self.inherit_at = earliest(self.inherit_at, self.failovers.ends_at(grant.orphaned));
            } else if may_start {
                self.holdings.acquire(item, Some(Fence { generation: view.generation, epoch: grant.epoch }), cx.out);
            }
        }
        gives_up
    }

    /// Takes the application's answer to a release. False if none was awaited.
    pub(crate) fn released(&mut self, item: Item) -> bool {
        self.holdings.released(item)
    }

    /// The items that `view` wants back and that no longer run here, each with the epoch of its grant.
    pub(crate) fn given_up<A: Address>(&self, cx: &Context<A>, view: &AgreedView<A>) -> Vec<(Item, u64)> {
        let free = own_grants(cx, view).filter(|&(item, grant)| grant.releasing && self.holdings.get(item).is_none());
        free.map(|(item, grant)| (item, grant.epoch)).collect()
    }

    /// Returns whether anything was revoked.
    #[inline]
    pub(crate) fn revoke_if_lapsed<A: Address>(&mut self, cx: &mut Context<A>) -> bool {
        let revoked = !self.lease.is_valid(cx.now) && self.revoke_all(cx);
        if revoked {
            cx.out.mark(marks::LEASE_LAPSE);
        }
        revoked
    }

    /// Returns whether anything was held.
    pub(crate) fn revoke_all<A: Address>(&mut self, cx: &mut Context<A>) -> bool {
        let held = !self.holdings.is_empty();
        self.holdings.revoke_all(cx.out);
        held
    }

    /// Stops everything, and forgets the lease and every wait.
    pub(crate) fn surrender<A: Address>(&mut self, cx: &mut Context<A>) {
        self.revoke_all(cx);
        *self = Self::default();
    }
}
