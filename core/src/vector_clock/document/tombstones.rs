//! Remembering removals for a bounded time, with no wall clock.
//!
//! Time passes in eras, and only a converged leader starts one. A tombstone is pruned two eras after it was laid.
//! By then absence says as much: whoever was admitted two eras ago and is still a member is listed by everyone.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sorted::{Pair, ascends, pair_up};
use crate::{Address, MemberId};

const ERAS_KEPT: u32 = 2;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tombstones<A> {
    era: u32,
    /// Sorted by id.
    stones: Arc<Vec<Tombstone<A>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tombstone<A> {
    id: MemberId<A>,
    era: u32,
    /// It was evicted, and did not leave.
    downed: bool,
}

impl<A> Default for Tombstones<A> {
    fn default() -> Self {
        Self { era: 0, stones: Arc::default() }
    }
}

impl<A: Address> Tombstones<A> {
    pub(crate) fn era(&self) -> u32 {
        self.era
    }

    pub(crate) fn len(&self) -> usize {
        self.stones.len()
    }

    pub(crate) fn laid_this_era(&self) -> usize {
        self.stones.iter().filter(|stone| stone.era == self.era).count()
    }

    pub(crate) fn find(&self, id: MemberId<A>) -> Option<&Tombstone<A>> {
        self.stones.binary_search_by_key(&id, |stone| stone.id).ok().map(|index| &self.stones[index])
    }

    /// Whether `id`, which was a member in `era` and is not listed now, has been removed.
    pub(crate) fn cover(&self, id: MemberId<A>, era: u32) -> bool {
        self.is_forgotten(era) || self.find(id).is_some()
    }

    pub(crate) fn say_it_left(&self, id: MemberId<A>) -> bool {
        self.find(id).is_some_and(|stone| !stone.downed)
    }

    pub(super) fn add(&mut self, id: MemberId<A>, downed: bool) {
        if let Err(index) = self.stones.binary_search_by_key(&id, |stone| stone.id) {
            Arc::make_mut(&mut self.stones).insert(index, Tombstone { id, era: self.era, downed });
        }
    }

    pub(crate) fn start_era(&mut self) {
        self.era = self.era.saturating_add(1);
        self.prune();
    }

    pub(super) fn merge(&self, other: &Self) -> Self {
        if self == other {
            return self.clone();
        }
        let later = |pair: Pair<&Tombstone<A>>| *pair.max_by_key(|stone| (stone.era, stone.downed));
        let stones = pair_up(&self.stones, &other.stones, |stone| stone.id).map(later).collect();
        let mut merged = Self { era: self.era.max(other.era), stones: Arc::new(stones) };
        merged.prune();
        merged
    }

    pub(super) fn is_well_formed(&self) -> bool {
        ascends(&self.stones, |stone| stone.id)
    }

    fn is_forgotten(&self, era: u32) -> bool {
        self.era.saturating_sub(era) >= ERAS_KEPT
    }

    fn prune(&mut self) {
        self.stones = Arc::new(self.stones.iter().filter(|stone| !self.is_forgotten(stone.era)).copied().collect());
    }
}
