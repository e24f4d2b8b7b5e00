//! The moments that matter in a run, and a way to keep only what is nearest to them.

use std::collections::BinaryHeap;

use super::grid::Micros;

/// The first violation gets a window this many times as wide as the other moments'.
const FOCUS_WEIGHT: Micros = 8;

#[derive(Clone)]
pub(super) struct Moments {
    pub(super) focus: Micros,
    /// In order.
    pub(super) others: Vec<Micros>,
}

impl Moments {
    pub(super) fn distance(&self, at: Micros) -> Micros {
        let next = self.others.partition_point(|&moment| moment < at);
        let neighbours = self.others[next.saturating_sub(1)..].iter().take(2).map(|moment| (moment - at).abs());
        neighbours.fold((self.focus - at).abs() / FOCUS_WEIGHT, Micros::min)
    }

    /// The spans in which the distance is below `radius`.
    fn windows(&self, radius: Micros) -> Vec<(Micros, Micros)> {
        let reaches = self.others.iter().map(|&moment| (moment, radius)).chain([(self.focus, radius * FOCUS_WEIGHT)]);
        let mut spans: Vec<_> = reaches.map(|(moment, reach)| (moment - reach, moment + reach)).collect();
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let overlaps = next.0 <= kept.1;
            kept.1 = if overlaps { kept.1.max(next.1) } else { kept.1 };
            overlaps
        });
        spans
    }
}

/// As many items as fit in `room`, in memory that does not grow.
pub(super) struct Nearest<T> {
    /// By distance, so the first to go is on top. Each has its number and its size.
    kept: BinaryHeap<(Micros, u64, usize, T)>,
    /// Every item nearer than this is kept, and no other.
    radius: Micros,
    room: usize,
    filled: usize,
    pub(super) offered: u64,
}

impl<T: Ord> Nearest<T> {
    pub(super) fn new(room: usize) -> Self {
        Self { kept: BinaryHeap::new(), radius: Micros::MAX, room, filled: 0, offered: 0 }
    }

    /// `make` gives the item and its size, and is only called if it may be kept.
    pub(super) fn offer(&mut self, distance: Micros, make: impl FnOnce() -> (T, usize)) {
        self.offered += 1;
        if distance < self.radius {
            let (item, size) = make();
            self.filled += size;
            self.kept.push((distance, self.offered, size, item));
        }
        while self.filled > self.room
            && let Some((furthest, _, size, _)) = self.kept.pop()
        {
            (self.radius, self.filled) = (furthest, self.filled - size);
        }
    }

    /// Where none is missing, if any is.
    pub(super) fn windows(&self, moments: &Moments) -> Option<Vec<(Micros, Micros)>> {
        (self.radius < Micros::MAX).then(|| moments.windows(self.radius))
    }

    /// In the order that they came.
    pub(super) fn into_items(self) -> Vec<T> {
        let mut near: Vec<_> = self.kept.into_iter().filter(|(distance, ..)| *distance < self.radius).collect();
        near.sort_unstable_by_key(|&(_, number, ..)| number);
        near.into_iter().map(|(.., item)| item).collect()
    }
}

/// The bytes that `text` takes in a page at most, where `<` is escaped.
pub(super) fn size_in_page(text: &str) -> usize {
    text.bytes()
        .map(|byte| match byte {
            b'<' | ..b' ' => 6,
            b'"' | b'\\' => 2,
            _ => 1,
        })
        .sum::<usize>()
        + 3
}
