//! The value that the members agree on, once for each epoch.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::digest::Digest;
use super::join::Seat;
use super::quorum::Quorum;
use super::work::{PlanId, WorkTable};
use crate::{Address, Incarnation, MemberId, Profile, Ratio, Status, WorkPlan};

/// Each strike makes a probation four times as long.
const MOST_STRIKES: u8 = 4;

/// The incarnation of a cluster's founder.
pub(crate) type ClusterId = Incarnation;

/// A view's place in history. The default is before every view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Version {
    /// Grows at each recovery, so that a recovered view outranks whatever the lost members went on to decide.
    pub(crate) era: u32,
    pub(crate) epoch: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) struct AgreedView<A> {
    pub(crate) cluster: ClusterId,
    pub(crate) version: Version,
    /// The first half of every fence.
    pub(crate) generation: u64,
    /// Owns the first ballot for the next view.
    pub(crate) leader: MemberId<A>,
    pub(crate) members: MemberList<A>,
    /// Oldest first.
    pub(crate) tombstones: Vec<Tombstone<A>>,
    /// Removals up to this epoch are forgotten.
    pub(crate) pruned: u64,
    /// The epoch of the last dropped tombstone whose member may not know that it was ever admitted.
    pub(crate) pruned_joiner: u64,
    /// Views that place work alike share it.
    pub(crate) work: Arc<WorkTable<A>>,
    #[serde(skip)]
    pub(crate) digest: Digest,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Entry<A> {
    pub(crate) id: MemberId<A>,
    pub(crate) status: Status,
    /// The epoch of its promotion, or until then of its admission.
    pub(crate) since: u64,
    pub(crate) profile: Profile,
    pub(crate) seat: Seat,
    /// The work that it declares.
    pub(crate) plan: PlanId,
    /// It has shown that it can run work, and has not failed since.
    pub(crate) is_proven: bool,
    /// How often it, or an earlier process at its address, has lately failed while it had work.
    pub(crate) strikes: u8,
}

/// How a member came to be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Exit {
    Left,
    Evicted,
    Downed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Tombstone<A> {
    pub(crate) id: MemberId<A>,
    pub(crate) exit: Exit,
    /// The first view without it.
    pub(crate) epoch: u64,
    /// What the next process at its address starts with.
    pub(crate) strikes: u8,
    /// It had not been promoted, so it may still be asking to join.
    pub(crate) was_joining: bool,
}

/// The members, by address and at most one at each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MemberList<A> {
    entries: Vec<Entry<A>>,
    /// Those of the entries, kept apart so that a search of a large view stays in the cache.
    addresses: Vec<A>,
    pub(crate) quorum: Quorum<A>,
}

impl<A: Address> AgreedView<A> {
    /// A new cluster's first view. Its work is placed by the next one.
    ///
    /// A seed founds an anchored cluster, whose work first waits for the leases of any cluster before it.
    pub(crate) fn founded(id: MemberId<A>, profile: Profile, seat: Seat, work: WorkPlan, generation: u64) -> Self {
        let is_anchored = seat == Seat::Seed;
        let founder = Entry { id, status: Status::Up, since: 1, profile, seat, plan: 0, is_proven: true, strikes: 0 };
        Self {
            cluster: id.incarnation,
            version: Version { era: 0, epoch: 1 },
            generation,
            leader: id,
            members: MemberList::new(vec![founder], is_anchored),
            tombstones: Vec::new(),
            pruned: 0,
            pruned_joiner: 0,
            work: Arc::new(WorkTable::founded(work, if is_anchored { Ratio::ONE } else { Ratio::ZERO })),
            digest: Digest::default(),
        }
    }

    /// The addresses that have work.
    pub(crate) fn owners(&self) -> BTreeSet<A> {
        self.work.grants.iter().filter_map(|grant| grant.owner).collect()
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.version.epoch
    }

    pub(crate) fn tombstone(&self, id: MemberId<A>) -> Option<&Tombstone<A>> {
        self.tombstones.iter().rev().find(|tombstone| tombstone.id == id)
    }
}

impl<A: Address> Entry<A> {
    pub(crate) fn is_voter(&self) -> bool {
        matches!(self.status, Status::Up | Status::Leaving | Status::Exiting)
    }

    /// Lower is older. No two members have the same.
    pub(crate) fn seniority(&self) -> (u64, A) {
        (self.since, self.id.address)
    }

    pub(crate) fn with_status(&self, status: Status) -> Self {
        Self { status, ..self.clone() }
    }

    /// Its strikes after a failure. Only one that cost work counts, so that a node which dies again and again without
    /// work gets some soon after it is mended.
    pub(crate) fn strikes_after_failure(&self, had_work: bool) -> u8 {
        self.strikes.saturating_add(had_work.into()).min(MOST_STRIKES)
    }

    /// It has failed, and has not yet passed the probation that follows.
    pub(crate) fn is_doubtful(&self) -> bool {
        !self.is_proven && self.strikes > 0
    }
}

impl<A: Address> MemberList<A> {
    /// Of two entries at one address, the first is kept.
    pub(crate) fn new(mut entries: Vec<Entry<A>>, is_anchored: bool) -> Self {
        entries.sort_by_key(|entry| entry.id.address);
        entries.dedup_by_key(|entry| entry.id.address);
        let voters = entries.iter().filter(|entry| entry.is_voter());
        let seeds = voters.clone().filter(|entry| entry.seat == Seat::Seed).map(|entry| entry.id.address);
        let quorum = Quorum::of(voters.map(Entry::seniority), is_anchored.then(|| seeds.collect()));
        Self { quorum, addresses: entries.iter().map(|entry| entry.id.address).collect(), entries }
    }

    /// This list without the `removed`, and with the `changed` added or replaced.
    pub(crate) fn amended(&self, removed: &[(MemberId<A>, Exit)], changed: &[Entry<A>], is_anchored: bool) -> Self {
        let removed: BTreeSet<_> = removed.iter().map(|&(id, _)| id).collect();
        let kept = self.iter().filter(|entry| !removed.contains(&entry.id));
        Self::new(changed.iter().chain(kept).cloned().collect(), is_anchored)
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, Entry<A>> {
        self.entries.iter()
    }

    pub(crate) fn voters(&self) -> impl Iterator<Item = &Entry<A>> {
        self.iter().filter(|entry| entry.is_voter())
    }

    pub(crate) fn at(&self, address: A) -> Option<&Entry<A>> {
        self.addresses.binary_search(&address).ok().map(|index| &self.entries[index])
    }

    pub(crate) fn get(&self, id: MemberId<A>) -> Option<&Entry<A>> {
        self.at(id.address).filter(|entry| entry.id == id)
    }

    pub(crate) fn contains(&self, id: MemberId<A>) -> bool {
        self.get(id).is_some()
    }

    pub(crate) fn is_voter(&self, id: MemberId<A>) -> bool {
        self.get(id).is_some_and(Entry::is_voter)
    }

    pub(crate) fn has_seat(&self, seat: Seat) -> bool {
        self.iter().any(|entry| entry.seat == seat)
    }

    /// The next member after `address`, round the ring, and never `skipped`.
    pub(crate) fn after(&self, address: A, skipped: MemberId<A>) -> Option<MemberId<A>> {
        let (before, after) = self.entries.split_at(self.entries.partition_point(|entry| entry.id.address <= address));
        after.iter().chain(before).map(|entry| entry.id).find(|&id| id != skipped)
    }
}

impl<A: Address> Serialize for MemberList<A> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.entries, self.quorum.is_anchored()).serialize(serializer)
    }
}

impl<'de, A: Address> Deserialize<'de> for MemberList<A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(|(entries, is_anchored)| Self::new(entries, is_anchored))
    }
}
