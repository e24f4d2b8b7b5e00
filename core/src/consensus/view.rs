//! The value that the members agree on, once for each epoch.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::quorum::Quorum;
use crate::{Address, Incarnation, MemberId, Profile, Status};

/// The incarnation of a cluster's founder.
pub(super) type ClusterId = Incarnation;

/// A view's place in history. The default is before every view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Version {
    /// Grows at each recovery, so that a recovered view outranks whatever the lost members went on to decide.
    pub(super) era: u32,
    pub(super) epoch: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(super) struct AgreedView<A> {
    pub(super) cluster: ClusterId,
    pub(super) version: Version,
    /// The first half of every fence.
    pub(super) generation: u64,
    /// Owns the first ballot for the next view.
    pub(super) leader: MemberId<A>,
    pub(super) members: Roster<A>,
    /// Oldest first.
    pub(super) tombstones: Vec<Tombstone<A>>,
    /// Removals up to this epoch are forgotten.
    pub(super) pruned: u64,
    /// By item. Views that place work alike share it.
    pub(super) grants: Arc<Vec<Grant<A>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Entry<A> {
    pub(super) id: MemberId<A>,
    pub(super) status: Status,
    /// The epoch of its promotion, or until then of its admission.
    pub(super) since: u64,
    pub(super) profile: Profile,
}

/// How a member came to be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Exit {
    Left,
    Evicted,
    Downed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Tombstone<A> {
    pub(super) id: MemberId<A>,
    pub(super) exit: Exit,
    /// The first view without it.
    pub(super) epoch: u64,
}

/// Where one item is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Grant<A> {
    pub(super) owner: Option<A>,
    /// The second half of the fence.
    pub(super) epoch: u64,
    /// The owner must give it up, and say so.
    pub(super) releasing: bool,
    /// The epoch that took it from an owner who may still be running it, or 0.
    pub(super) orphaned: u64,
}

/// The members, by address and at most one at each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Roster<A> {
    entries: Vec<Entry<A>>,
    pub(super) quorum: Quorum<A>,
}

impl<A: Address> AgreedView<A> {
    /// A new cluster's first view. Its work is placed by the next one.
    pub(super) fn founded(founder: MemberId<A>, profile: Profile, items: usize, generation: u64) -> Self {
        Self {
            cluster: founder.incarnation,
            version: Version { era: 0, epoch: 1 },
            generation,
            leader: founder,
            members: Roster::new(vec![Entry { id: founder, status: Status::Up, since: 1, profile }]),
            tombstones: Vec::new(),
            pruned: 0,
            grants: Arc::new(vec![Grant { owner: None, epoch: 0, releasing: false, orphaned: 0 }; items]),
        }
    }

    pub(super) fn epoch(&self) -> u64 {
        self.version.epoch
    }

    pub(super) fn tombstone(&self, id: MemberId<A>) -> Option<&Tombstone<A>> {
        self.tombstones.iter().rev().find(|tombstone| tombstone.id == id)
    }
}

impl<A: Address> Entry<A> {
    pub(super) fn is_voter(&self) -> bool {
        matches!(self.status, Status::Up | Status::Leaving | Status::Exiting)
    }

    /// Lower is older. No two members have the same.
    pub(super) fn seniority(&self) -> (u64, A) {
        (self.since, self.id.address)
    }

    pub(super) fn with_status(&self, status: Status) -> Self {
        Self { status, ..self.clone() }
    }
}

impl<A: Address> Roster<A> {
    /// Of two entries at one address, the first is kept.
    pub(super) fn new(mut entries: Vec<Entry<A>>) -> Self {
        entries.sort_by_key(|entry| entry.id.address);
        entries.dedup_by_key(|entry| entry.id.address);
        Self { quorum: Quorum::of(&entries), entries }
    }

    /// This roster without the `removed`, and with the `changed` added or replaced.
    pub(super) fn amended(&self, removed: &[(MemberId<A>, Exit)], changed: &[Entry<A>]) -> Self {
        let removed: BTreeSet<_> = removed.iter().map(|&(id, _)| id).collect();
        let kept = self.iter().filter(|entry| !removed.contains(&entry.id));
        Self::new(changed.iter().chain(kept).cloned().collect())
    }

    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn iter(&self) -> std::slice::Iter<'_, Entry<A>> {
        self.entries.iter()
    }

    pub(super) fn voters(&self) -> impl Iterator<Item = &Entry<A>> {
        self.iter().filter(|entry| entry.is_voter())
    }

    pub(super) fn at(&self, address: A) -> Option<&Entry<A>> {
        self.entries.binary_search_by_key(&address, |entry| entry.id.address).ok().map(|index| &self.entries[index])
    }

    pub(super) fn get(&self, id: MemberId<A>) -> Option<&Entry<A>> {
        self.at(id.address).filter(|entry| entry.id == id)
    }

    pub(super) fn contains(&self, id: MemberId<A>) -> bool {
        self.get(id).is_some()
    }

    pub(super) fn is_voter(&self, id: MemberId<A>) -> bool {
        self.get(id).is_some_and(Entry::is_voter)
    }

    /// The next member after `address`, round the ring, and never `skipped`.
    pub(super) fn after(&self, address: A, skipped: MemberId<A>) -> Option<MemberId<A>> {
        let (before, after) = self.entries.split_at(self.entries.partition_point(|entry| entry.id.address <= address));
        after.iter().chain(before).map(|entry| entry.id).find(|&id| id != skipped)
    }
}

impl<A: Address> Serialize for Roster<A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.entries.serialize(serializer)
    }
}

impl<'de, A: Address> Deserialize<'de> for Roster<A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::new)
    }
}
