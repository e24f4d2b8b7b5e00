//! A grid of values over time, kept as its changes, and thinned if there are too many.

use std::collections::BTreeMap;

/// Microseconds from time zero.
pub(super) type Micros = i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct CellChange {
    pub(super) at: Micros,
    pub(super) row: u32,
    pub(super) column: u32,
    pub(super) value: u32,
}

/// Every cell starts as zero.
#[derive(Default)]
pub(super) struct Grid {
    list: Vec<CellChange>,
    current: BTreeMap<(u32, u32), u32>,
}

/// Outside `exact`, a cell shows only the last value that it had in each `slot`.
pub(super) struct Thinning {
    pub(super) exact: (Micros, Micros),
    pub(super) slot: Micros,
}

impl Grid {
    pub(super) fn get(&self, row: u32, column: u32) -> u32 {
        self.current.get(&(row, column)).copied().unwrap_or(0)
    }

    pub(super) fn set(&mut self, at: Micros, row: u32, column: u32, value: u32) {
        if self.current.insert((row, column), value).unwrap_or(0) != value {
            self.list.push(CellChange { at, row, column, value });
        }
    }

    pub(super) fn clear_row(&mut self, at: Micros, row: u32) {
        let columns: Vec<u32> =
            self.current.range((row, 0)..=(row, u32::MAX)).map(|(&(_, column), _)| column).collect();
        columns.into_iter().for_each(|column| self.set(at, row, column, 0));
    }

    /// Keeps the changes nearest to `focus` as they are, and makes the rest coarser until there are about `most`.
    pub(super) fn thin(&mut self, focus: Micros, most: usize) -> Option<Thinning> {
        if self.list.len() <= most {
            return None;
        }
        let all = std::mem::take(&mut self.list);
        let kept = nearest(&all, all.partition_point(|change| change.at < focus), most / 3);
        let length = all[all.len() - 1].at - all[0].at;
        let mut slot = 250_000;
        loop {
            let mut thinned = Self::default();
            thinned.add_coarsely(&all[..kept.start], slot);
            all[kept.clone()].iter().for_each(|it| thinned.set(it.at, it.row, it.column, it.value));
            thinned.add_coarsely(&all[kept.end..], slot);
            if thinned.list.len() <= most || slot > length {
                *self = thinned;
                return Some(Thinning { exact: (all[kept.start].at, all[kept.end - 1].at), slot });
            }
            slot *= 2;
        }
    }

    fn add_coarsely(&mut self, changes: &[CellChange], slot: Micros) {
        for in_slot in changes.chunk_by(|one, next| one.at.div_euclid(slot) == next.at.div_euclid(slot)) {
            let last: BTreeMap<_, _> = in_slot.iter().map(|change| ((change.row, change.column), change)).collect();
            let mut last: Vec<_> = last.into_values().collect();
            last.sort_by_key(|change| change.at);
            last.into_iter().for_each(|it| self.set(it.at, it.row, it.column, it.value));
        }
    }

    /// Four numbers for each change. The first is the time since the change before.
    pub(super) fn flat(&self) -> Vec<i64> {
        let mut before = 0;
        let numbers = |it: &CellChange| {
            [it.at - std::mem::replace(&mut before, it.at), it.row.into(), it.column.into(), it.value.into()]
        };
        self.list.iter().flat_map(numbers).collect()
    }
}

/// The indexes of at most `count` items around `centre`.
pub(super) fn nearest<T>(items: &[T], centre: usize, count: usize) -> std::ops::Range<usize> {
    let end = (centre.saturating_sub(count / 2) + count).min(items.len());
    end.saturating_sub(count)..end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_is_exact_near_the_focus_and_at_the_end() {
        let mut changes = Grid::default();
        (0..10_000).for_each(|tick| changes.set(i64::from(tick) * 10_000, tick % 3, 0, tick + 1));
        let (all, end) = (changes.list.clone(), changes.current.clone());

        let Thinning { exact: (from, to), .. } = changes.thin(40_000_000, 600).unwrap();
        let inside =
            |list: &[CellChange]| list.iter().filter(|it| (from..=to).contains(&it.at)).copied().collect::<Vec<_>>();
        assert!(changes.list.len() <= 600 && changes.list.is_sorted_by_key(|change| change.at));
        assert!(from < 40_000_000 && 40_000_000 < to);
        assert_eq!(inside(&changes.list), inside(&all));
        assert_eq!(changes.current, end);
    }
}
