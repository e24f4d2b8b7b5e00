use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Micros, NEVER};

/// The wheel has a bucket for each microsecond, and covers the default latency.
const BUCKETS: usize = 1 << 13;
const WORDS: usize = BUCKETS / 64;

/// Items by time, and first in, first out at one time. It allocates only when it grows.
///
/// Most frames arrive within milliseconds, and those go on a timing wheel, which needs no comparisons. The rest go in
/// a heap. Items are filled in and read where they lie, because copying them would cost more than the queue does.
#[derive(Clone)]
pub(super) struct Queue<T> {
    slots: Vec<Slot<T>>,
    free: Vec<u32>,
    /// Each bucket is a ring of slots. This is its last, which points to its first.
    last_in_bucket: Box<[u32; BUCKETS]>,
    /// A bit for each bucket in use, and a bit for each word of those that is not zero.
    used: [u64; WORDS],
    used_words: u128,
    near_at: Micros,
    /// Time, order of arrival and slot.
    far: BinaryHeap<Reverse<(Micros, u64, u32)>>,
    far_at: Micros,
    far_pushes: u64,
}

#[derive(Clone)]
struct Slot<T> {
    item: T,
    next: u32,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            free: Vec::new(),
            last_in_bucket: Box::new([0; BUCKETS]),
            used: [0; WORDS],
            used_words: 0,
            near_at: NEVER,
            far: BinaryHeap::new(),
            far_at: NEVER,
            far_pushes: 0,
        }
    }
}

impl<T: Default> Queue<T> {
    /// The place of a new item, as an earlier one left it. `now` never goes back, and neither `at` nor anything in the
    /// queue is before it.
    #[inline(always)]
    pub(super) fn push(&mut self, now: Micros, at: Micros) -> &mut T {
        let slot = self.free.pop().unwrap_or_else(|| self.grow());
        self.link(now, at, slot);
        &mut self.slots[slot as usize].item
    }

    #[inline(always)]
    fn link(&mut self, now: Micros, at: Micros, slot: u32) {
        self.slots[slot as usize].next = slot;
        if at - now >= BUCKETS as Micros {
            return self.push_far(at, slot);
        }
        let bucket = at as usize % BUCKETS;
        if self.used[bucket / 64] >> (bucket % 64) & 1 == 1 {
            let last = self.last_in_bucket[bucket];
            self.slots[slot as usize].next = std::mem::replace(&mut self.slots[last as usize].next, slot);
        }
        self.last_in_bucket[bucket] = slot;
        self.used[bucket / 64] |= 1 << (bucket % 64);
        self.used_words |= 1 << (bucket / 64);
        self.near_at = self.near_at.min(at);
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        self.slots.push(Slot { item: T::default(), next: 0 });
        self.slots.len() as u32 - 1
    }

    #[inline(never)]
    fn push_far(&mut self, at: Micros, slot: u32) {
        self.far_pushes += 1;
        self.far.push(Reverse((at, self.far_pushes, slot)));
        self.far_at = self.far_at.min(at);
    }

    #[inline]
    pub(super) fn next_at(&self) -> Micros {
        self.near_at.min(self.far_at)
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> Option<&mut T> {
        // Of two items for one time, the one in the heap was pushed when that time was further off, so earlier.
        let slot = if self.far_at <= self.near_at { self.pop_far()? } else { self.pop_near() };
        self.free.push(slot);
        Some(&mut self.slots[slot as usize].item)
    }

    #[inline(never)]
    fn pop_far(&mut self) -> Option<u32> {
        let Reverse((_, _, slot)) = self.far.pop()?;
        self.far_at = self.far.peek().map_or(NEVER, |Reverse((at, ..))| *at);
        Some(slot)
    }

    #[inline(always)]
    fn pop_near(&mut self) -> u32 {
        let bucket = self.near_at as usize % BUCKETS;
        let last = self.last_in_bucket[bucket];
        let first = self.slots[last as usize].next;
        if first == last {
            self.close(bucket);
        } else {
            self.slots[last as usize].next = self.slots[first as usize].next;
        }
        first
    }

    /// `bucket`, the earliest, is now empty. Moves on to the next one in use, round the wheel.
    #[inline(always)]
    fn close(&mut self, bucket: usize) {
        let (word, bit) = (bucket / 64, bucket % 64);
        self.used[word] &= !(1 << bit);
        self.used_words &= !(u128::from(self.used[word] == 0) << word);
        let rest_of_word = self.used[word] >> bit;
        let words_ahead = self.used_words.rotate_right(word as u32 + 1).trailing_zeros() as usize + 1;
        let in_later_word = words_ahead * 64 - bit + self.used[(word + words_ahead) % WORDS].trailing_zeros() as usize;
        let ahead = if rest_of_word == 0 { in_later_word } else { rest_of_word.trailing_zeros() as usize };
        self.near_at = if self.used_words == 0 { NEVER } else { self.near_at + ahead as Micros };
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.free.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn it_pops_like_a_stable_sort(delays in prop::collection::vec((0u32..15, 0u64..9, 0usize..3), 0..400)) {
            let (mut queue, mut model, mut now) = (Queue::default(), Vec::new(), 0);
            for (serial, (scale, amount, pops)) in delays.into_iter().enumerate() {
                let at = now + (amount << scale).saturating_sub(serial as u64 % 3);
                *queue.push(now, at) = serial;
                model.push((at, serial));
                model.sort_unstable();
                for (at, serial) in model.drain(..pops.min(model.len())) {
                    prop_assert_eq!((queue.next_at(), queue.pop().copied()), (at, Some(serial)));
                    now = at;
                }
                prop_assert_eq!(queue.len(), model.len());
            }
        }
    }
}
