use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Micros, NEVER};

const SLOT_BITS: u32 = 24;

/// Items by time, and first in, first out at one time. It allocates only when it grows.
pub(super) struct Queue<T> {
    /// Time, then order of arrival, then slot, in one integer so that comparing needs no branch.
    keys: BinaryHeap<Reverse<u128>>,
    slots: Vec<Option<T>>,
    free: Vec<u32>,
    pushed: u64,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { keys: BinaryHeap::new(), slots: Vec::new(), free: Vec::new(), pushed: 0 }
    }
}

impl<T> Queue<T> {
    #[inline]
    pub(super) fn push(&mut self, at: Micros, item: T) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize] = Some(item);
        self.pushed += 1;
        self.keys.push(Reverse(u128::from(at) << 64 | u128::from(self.pushed << SLOT_BITS | u64::from(slot))));
    }

    #[inline]
    pub(super) fn next_at(&self) -> Micros {
        self.keys.peek().map_or(NEVER, |Reverse(key)| (key >> 64) as Micros)
    }

    #[inline]
    pub(super) fn pop(&mut self) -> Option<T> {
        let Reverse(key) = self.keys.pop()?;
        let slot = key as u32 & ((1 << SLOT_BITS) - 1);
        self.free.push(slot);
        self.slots[slot as usize].take()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn it_pops_like_a_stable_sort(delays in prop::collection::vec((0u32..26, 0u64..4, 0usize..3), 0..400)) {
            let (mut queue, mut model, mut now) = (Queue::default(), Vec::new(), 0);
            for (serial, (scale, amount, pops)) in delays.into_iter().enumerate() {
                queue.push(now + (amount << scale), serial);
                model.push((now + (amount << scale), serial));
                model.sort_unstable();
                for (at, serial) in model.drain(..pops.min(model.len())) {
                    prop_assert_eq!((queue.next_at(), queue.pop()), (at, Some(serial)));
                    now = at;
                }
                prop_assert_eq!(queue.len(), model.len());
            }
        }
    }
}
