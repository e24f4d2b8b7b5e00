use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::{Address, MemberId, Profile, Status};

/// One member, as the document lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Record<A> {
    pub(crate) id: MemberId<A>,
    /// Never `Removed`, which is absence plus a tombstone.
    pub(crate) status: Status,
    /// Given at promotion. Neither unique nor fixed: a merge can lower it, and a removal frees it.
    pub(crate) up_number: Option<u32>,
    /// The tombstones' era when it was admitted.
    pub(crate) era: u32,
    pub(crate) profile: Profile,
}

impl<A: Address> Record<A> {
    pub(crate) fn joining(id: MemberId<A>, era: u32, profile: Profile) -> Self {
        Self { id, status: Status::Joining, up_number: None, era, profile }
    }

    /// Sorts the oldest member first.
    pub(crate) fn seniority(&self) -> (u64, MemberId<A>) {
        (self.up_number.map_or(u64::MAX, u64::from), self.id)
    }

    /// Of two records of one member, a merge keeps the greater.
    pub(super) fn precedence(&self) -> impl Ord + use<A> {
        (self.status, Reverse(self.seniority()), self.era)
    }

    pub(crate) fn awaits_promotion(&self) -> bool {
        self.status < Status::Up
    }

    /// Up or leaving: convergence waits for it, it can lead, and downing strategies count it.
    pub(crate) fn is_full(&self) -> bool {
        matches!(self.status, Status::Up | Status::Leaving)
    }

    /// Exiting or down: it is about to stop, so nobody waits for it or heeds its accusations.
    pub(crate) fn is_outgoing(&self) -> bool {
        self.status >= Status::Exiting
    }
}
