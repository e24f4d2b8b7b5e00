//! When a process that has found no cluster may found one.

use std::collections::BTreeMap;

use crate::consensus::context::Context;
use crate::consensus::frames::AgreedView;
use crate::{Address, Founding, Instant, Start};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Founder<A> {
    pub(super) founding: Founding,
    generation: u64,
    /// The seeds that belong to no cluster, and when they were asked.
    unaffiliated: BTreeMap<A, Instant>,
    /// When a member of any cluster last referred it to a leader.
    referred_at: Option<Instant>,
}

impl<A: Address> Founder<A> {
    pub(super) fn new(start: &Start<A>) -> Self {
        Self {
            founding: start.founding,
            generation: start.generation,
            unaffiliated: BTreeMap::new(),
            referred_at: None,
        }
    }

    pub(super) fn founds_alone(&self) -> bool {
        self.founding == Founding::Alone
    }

    /// Whether it is the one that founds a cluster if there is none. `seeds` are the others, in order.
    pub(super) fn is_contender(&self, me: A, seeds: &[A]) -> bool {
        self.founding == Founding::Agreed && seeds.first().is_none_or(|&lowest| me < lowest)
    }

    pub(super) fn on_unaffiliated(&mut self, seed: A, asked: Instant) {
        self.unaffiliated.insert(seed, asked);
    }

    pub(super) fn on_referral(&mut self, seed: A, now: Instant) {
        self.unaffiliated.remove(&seed);
        self.referred_at = Some(now);
    }

    /// The first view of a new cluster, if it may found one now. `is_bound` means that it has applied to another.
    pub(super) fn found(&self, cx: &Context<A>, seeds: &[A], is_bound: bool) -> Option<AgreedView<A>> {
        let is_recent = |asked: &Instant| cx.now.since(*asked) <= cx.timing().unreachable_after;
        let all_agree = || seeds.iter().all(|seed| self.unaffiliated.get(seed).is_some_and(is_recent));
        // Seeds that were members a moment ago may have been evicted, and be on their way back to a live cluster.
        let knows_no_cluster = !is_bound && self.referred_at.is_none_or(|at| has_gone_quiet(cx, at));
        (self.founds_alone() || (self.is_contender(cx.me().address, seeds) && knows_no_cluster && all_agree()))
            .then(|| AgreedView::founded(cx.me(), cx.local.profile.clone(), cx.local.work.len(), self.generation))
    }
}

/// By then a cluster that was last `heard` has evicted the joiner, if it ever admitted it and still has a quorum.
pub(super) fn has_gone_quiet<A: Address>(cx: &Context<A>, heard: Instant) -> bool {
    cx.now.since(heard) >= cx.timing().down_after * 2
}
