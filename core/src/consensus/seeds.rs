//! A process's seeds, and its own place among them.

use super::frames::Seat;
use crate::parts::stable_hash::stable_hash;
use crate::{Address, Founding};

/// How many seeds a process turns to at a time, where it need not hear from all of them.
const AT_A_TIME: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Seeds<A> {
    own: A,
    /// In order, and without its own address.
    others: Vec<A>,
    is_listed: bool,
    /// The same for all processes that have these seeds.
    pub(super) digest: u64,
    pub(super) founding: Founding,
}

impl<A: Address> Seeds<A> {
    pub(super) fn new(own: A, mut seeds: Vec<A>, founding: Founding) -> Self {
        let is_listed = seeds.contains(&own);
        seeds.extend(matches!(founding, Founding::Agreed | Founding::Pending).then_some(own));
        seeds.sort_unstable();
        seeds.dedup();
        let digest = stable_hash(&postcard::to_stdvec(&seeds).unwrap_or_default());
        seeds.retain(|&seed| seed != own);
        Self { own, others: seeds, is_listed, digest, founding }
    }

    pub(super) fn others(&self) -> &[A] {
        &self.others
    }

    pub(super) fn contains(&self, address: A) -> bool {
        self.others.binary_search(&address).is_ok()
    }

    /// Its digest, if each of `anchors` is one of these seeds.
    pub(super) fn digest_if_including(&self, anchors: &[A]) -> Option<u64> {
        anchors.iter().all(|&anchor| anchor == self.own || self.contains(anchor)).then_some(self.digest)
    }

    pub(super) fn seat(&self) -> Seat {
        match self.founding {
            Founding::Agreed | Founding::Pending => Seat::Seed,
            Founding::Never if self.is_listed => Seat::JoinOnlySeed,
            _ => Seat::Member,
        }
    }

    pub(super) fn lowest(&self) -> A {
        self.others.first().map_or(self.own, |&other| other.min(self.own))
    }

    /// Whether this process is the one that founds a cluster if there is none.
    pub(super) fn is_founder(&self) -> bool {
        self.founding == Founding::Agreed && self.lowest() == self.own
    }
}

/// A few of `addresses`. Successive turns go through them all.
pub(super) fn in_turn<A: Copy>(addresses: &[A], turn: u64) -> impl Iterator<Item = A> {
    let first = (turn.wrapping_mul(AT_A_TIME as u64) % addresses.len().max(1) as u64) as usize;
    addresses[first..].iter().chain(&addresses[..first]).copied().take(AT_A_TIME)
}
