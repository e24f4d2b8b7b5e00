//! Everything that a node keeps per address.

use std::sync::Arc;

use super::message::Records;
use super::record::{Record, State};
use crate::parts::detector::Watch;
use crate::{Address, Instant, Timing, WallTime};

/// Entries in order of address. The node's own record is always among them.
#[derive(Clone, Debug)]
pub(crate) struct Table<A> {
    own: A,
    /// Apart from the entries, so that the search which every frame makes stays within a few cache lines.
    addresses: Vec<A>,
    entries: Vec<Entry<A>>,
    live: usize,
    tombstones: usize,
    unreachable: usize,
    /// Who was heard and when, until [`catch_up`](Self::catch_up). In a large cluster, finding the sender's entry for
    /// each heartbeat as it comes would miss the processor's cache every time.
    unfiled: Vec<(A, WallTime)>,
    /// The records as last gossiped, until one changes.
    snapshot: Option<Records<A>>,
}

/// The record and the last-heard time come and go separately, which is the root of several faults.
#[derive(Clone, Debug)]
pub(super) struct Entry<A> {
    pub(super) record: Option<Record<A>>,
    pub(super) watch: Option<Watch>,
    /// Up, or unreachable since this node held it as up. A ghost hosts no shards.
    pub(super) hosting: bool,
}

/// Silence is measured on the wall clock, so a jump forwards counts as silence.
#[inline]
pub(super) fn detector_time(wall: WallTime) -> Instant {
    Instant::from_micros(wall.as_micros().abs_diff(i64::MIN))
}

impl<A> Entry<A> {
    #[inline]
    pub(super) fn state(&self) -> Option<State> {
        self.record.as_ref().map(|record| record.state)
    }

    #[inline]
    pub(super) fn heard(&mut self, wall: WallTime, timing: &Timing) {
        match &mut self.watch {
            Some(watch) => watch.heard(detector_time(wall), timing),
            None => self.ensure_watched(wall, timing),
        }
    }

    /// An old last-heard time stays old.
    pub(super) fn ensure_watched(&mut self, wall: WallTime, timing: &Timing) {
        self.watch.get_or_insert_with(|| Watch::start(detector_time(wall), timing));
    }
}

impl<A: Address> Table<A> {
    pub(super) fn new(own: Record<A>) -> Self {
        let address = own.address;
        let entries = vec![Entry { record: Some(own), watch: None, hosting: false }];
        Self {
            own: address,
            addresses: vec![address],
            entries,
            live: 1,
            tombstones: 0,
            unreachable: 0,
            unfiled: Vec::new(),
            snapshot: None,
        }
    }

    #[inline]
    pub(crate) fn own_address(&self) -> A {
        self.own
    }

    pub(super) fn own(&self) -> &Record<A> {
        self.get(self.own).expect("no rule deletes a node's own record")
    }

    #[inline]
    pub(crate) fn get(&self, address: A) -> Option<&Record<A>> {
        self.entry(address)?.record.as_ref()
    }

    pub(crate) fn state(&self, address: A) -> Option<State> {
        self.entry(address)?.state()
    }

    #[inline]
    pub(super) fn entry(&self, address: A) -> Option<&Entry<A>> {
        self.addresses.binary_search(&address).ok().map(|index| &self.entries[index])
    }

    /// For the last-heard time. Records change through [`replace`](Self::replace).
    #[inline]
    pub(super) fn entry_mut(&mut self, address: A) -> &mut Entry<A> {
        let index = self.addresses.binary_search(&address).unwrap_or_else(|index| self.insert(index, address));
        &mut self.entries[index]
    }

    #[inline]
    pub(super) fn has_unreachable(&self) -> bool {
        self.unreachable > 0
    }

    /// No last-heard time shows this until [`catch_up`](Self::catch_up).
    #[inline]
    pub(super) fn note_heard(&mut self, address: A, wall: WallTime) {
        self.unfiled.push((address, wall));
    }

    pub(super) fn catch_up(&mut self, timing: &Timing) {
        for place in 0..self.unfiled.len() {
            let (address, wall) = self.unfiled[place];
            self.entry_mut(address).heard(wall, timing);
        }
        self.unfiled.clear();
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (A, &Entry<A>)> {
        self.addresses.iter().copied().zip(&self.entries)
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = &Record<A>> + Clone {
        self.entries.iter().filter_map(|entry| entry.record.as_ref())
    }

    pub(super) fn addresses_in(&self, wanted: impl Fn(State) -> bool) -> Vec<A> {
        self.records().filter(|record| wanted(record.state)).map(|record| record.address).collect()
    }

    /// How many tombstones are held if `state` is one, and else how many other records.
    pub(super) fn count_like(&self, state: State) -> usize {
        if state.is_tombstone() { self.tombstones } else { self.live }
    }

    /// Returns the record that was held.
    pub(super) fn replace(&mut self, address: A, record: Option<Record<A>>) -> Option<Record<A>> {
        self.snapshot = None;
        let state = record.as_ref().map(|record| record.state);
        let entry = self.entry_mut(address);
        entry.hosting = state == Some(State::Up) || (entry.hosting && state == Some(State::Unreachable));
        let old = std::mem::replace(&mut entry.record, record);
        if let Some(state) = state {
            *self.counter(state) += 1;
            self.unreachable += usize::from(state == State::Unreachable);
        }
        if let Some(old) = &old {
            *self.counter(old.state) -= 1;
            self.unreachable -= usize::from(old.state == State::Unreachable);
        }
        old
    }

    /// Erases the last-heard time of `address`.
    pub(super) fn unwatch(&mut self, address: A) {
        let Ok(index) = self.addresses.binary_search(&address) else { return };
        self.entries[index].watch = None;
        if self.entries[index].record.is_none() {
            self.addresses.remove(index);
            self.entries.remove(index);
        }
    }

    pub(super) fn snapshot(&mut self) -> Records<A> {
        let records = self.entries.iter().filter_map(|entry| entry.record.clone());
        Arc::clone(self.snapshot.get_or_insert_with(|| Arc::new(records.collect())))
    }

    #[cold]
    fn insert(&mut self, index: usize, address: A) -> usize {
        self.addresses.insert(index, address);
        self.entries.insert(index, Entry { record: None, watch: None, hosting: false });
        index
    }

    fn counter(&mut self, state: State) -> &mut usize {
        if state.is_tombstone() { &mut self.tombstones } else { &mut self.live }
    }
}
