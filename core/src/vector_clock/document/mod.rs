//! The gossiped document. A version never changes, and shares its unchanged parts with the one before.

mod clock;
mod merge;
mod reachability;
mod record;
mod sorted;
mod token;
mod tombstones;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(super) use self::clock::Clock;
pub(super) use self::reachability::{Accusation, Reachability};
pub(super) use self::record::Record;
pub(super) use self::sorted::{Pair, pair_up};
pub(super) use self::token::Token;
pub(super) use self::tombstones::Tombstones;
use crate::{Address, MemberId, Status};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Document<A> {
    pub(super) clock: Clock<A>,
    /// Sorted by id.
    pub(super) members: Arc<Vec<Record<A>>>,
    pub(super) reachability: Reachability<A>,
    pub(super) tombstones: Tombstones<A>,
    /// One for each work item.
    pub(super) tokens: Arc<Vec<Token<A>>>,
}

impl<A: Address> Document<A> {
    /// What a process knows before it founds or joins: itself.
    pub(super) fn lone(record: Record<A>, items: usize) -> Self {
        Self {
            clock: Clock::default(),
            members: Arc::new(vec![record]),
            reachability: Reachability::default(),
            tombstones: Tombstones::default(),
            tokens: Arc::new(vec![Token::UNPLACED; items]),
        }
    }

    #[inline]
    pub(super) fn index_of(&self, id: MemberId<A>) -> Option<usize> {
        self.members.binary_search_by(|record| record.id.cmp(&id)).ok()
    }

    #[inline]
    pub(super) fn record(&self, id: MemberId<A>) -> Option<&Record<A>> {
        self.index_of(id).map(|index| &self.members[index])
    }

    pub(super) fn status(&self, id: MemberId<A>) -> Option<Status> {
        self.record(id).map(|record| record.status)
    }

    /// Usually one member or none, but two contacts can each admit an incarnation.
    pub(super) fn at_address(&self, address: A) -> impl Iterator<Item = &Record<A>> {
        let first = self.members.partition_point(|record| record.id.address < address);
        self.members[first..].iter().take_while(move |record| record.id.address == address)
    }

    /// Whether this version has removed the member that another version lists as `record`.
    pub(super) fn has_removed(&self, record: &Record<A>) -> bool {
        self.index_of(record.id).is_none() && self.tombstones.cover(record.id, record.era)
    }

    pub(super) fn add(&mut self, record: Record<A>) {
        if let Err(index) = self.members.binary_search_by_key(&record.id, |listed| listed.id) {
            Arc::make_mut(&mut self.members).insert(index, record);
        }
    }

    /// Moves a member on to `status`, never back.
    pub(super) fn advance(&mut self, id: MemberId<A>, status: Status) {
        if let Some(index) = self.index_of(id).filter(|&index| self.members[index].status < status) {
            Arc::make_mut(&mut self.members)[index].status = status;
        }
    }

    /// Makes members up, younger than all others and in the order given.
    pub(super) fn promote(&mut self, ids: &[MemberId<A>]) {
        let mut number = self.members.iter().filter_map(|record| record.up_number).max().unwrap_or(0);
        for &id in ids {
            let Some(index) = self.index_of(id) else { continue };
            number = number.saturating_add(1);
            let record = &mut Arc::make_mut(&mut self.members)[index];
            (record.status, record.up_number) = (Status::Up, Some(number));
        }
    }

    /// Erases members and all that is recorded by or about them, and leaves their tombstones.
    pub(super) fn remove(&mut self, ids: &[MemberId<A>]) {
        for &id in ids {
            let Some(index) = self.index_of(id) else { continue };
            let record = Arc::make_mut(&mut self.members).remove(index);
            self.tombstones.add(id, record.status == Status::Down);
        }
        self.forget_non_members();
    }

    fn forget_non_members(&mut self) {
        let listed = |id| self.members.binary_search_by_key(&id, |record| record.id).is_ok();
        self.clock.retain(listed);
        self.reachability.retain(listed);
    }

    /// What searches and merges rely on, checked once when a document is decoded.
    pub(super) fn is_well_formed(&self) -> bool {
        sorted::ascends(&self.members, |record| record.id)
            && self
                .members
                .iter()
                .all(|record| record.status != Status::Removed && self.tombstones.find(record.id).is_none())
            && self.clock.is_well_formed()
            && self.reachability.is_well_formed()
            && self.tombstones.is_well_formed()
    }
}
