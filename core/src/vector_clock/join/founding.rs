//! When a process may found a cluster, and how it does.

use std::collections::BTreeMap;

use crate::vector_clock::membership::Membership;
use crate::vector_clock::process::Step;
use crate::vector_clock::work::place;
use crate::{Address, Founding, Instant, Start, Timing};

/// What a process with [`Founding::Agreed`] has heard from its seeds.
#[derive(Clone, Debug)]
pub(super) struct Agreement<A> {
    /// When the latest probe was sent to which each seed answered that it belongs to no cluster.
    unaffiliated: BTreeMap<A, Instant>,
}

impl<A: Address> Agreement<A> {
    pub(super) fn new() -> Self {
        Self { unaffiliated: BTreeMap::new() }
    }

    pub(super) fn record(&mut self, seed: A, sent: Instant) {
        self.unaffiliated.entry(seed).and_modify(|latest| *latest = sent.max(*latest)).or_insert(sent);
    }

    pub(super) fn is_reached(&self, start: &Start<A>, now: Instant, timing: &Timing) -> bool {
        let recent = |time: &Instant| now.since(*time) < timing.unreachable_after;
        would_found(start)
            && start
                .seeds
                .iter()
                .all(|seed| *seed == start.id.address || self.unaffiliated.get(seed).is_some_and(recent))
    }
}

pub(super) fn would_found<A: Address>(start: &Start<A>) -> bool {
    // A node that has been in a cluster would found a second one beside it.
    start.founding == Founding::Agreed
        && start.contacts.is_empty()
        && start.seeds.iter().all(|&seed| start.id.address <= seed)
}

impl<A: Address> Membership<A> {
    /// The founder is up at once. If it waited for a round, a lower address could join first and become the oldest.
    pub(super) fn found(&mut self, step: &mut Step<A>) {
        let (me, plan) = (self.id(), self.plan.clone());
        self.edit(step, |document| {
            document.promote(&[me]);
            place(&plan, document);
        });
    }
}
