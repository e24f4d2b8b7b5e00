//! What processes exchange before they are in one cluster: a joiner and a leader, and seeds that might found one.
//!
//! A frame from a dead process may arrive at any time. So a joiner is admitted only on answering a challenge that
//! names whoever holds its address, which proves that it was alive after that member was admitted.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::consensus::Config;
use crate::settings::format_duration;
use crate::{Incarnation, Instant, Profile, Ratio, WorkPlan};

/// What all members must have in common for ownership to be safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct JoinTerms {
    lease_micros: u64,
    max_drift: Ratio,
}

impl JoinTerms {
    pub(crate) fn new(config: &Config) -> Self {
        Self { lease_micros: config.lease.as_micros() as u64, max_drift: config.max_drift }
    }

    /// Why a process with these terms does not fit `cluster`, if it does not.
    pub(crate) fn difference(&self, cluster: &Self) -> Option<String> {
        let lease = |terms: &Self| format_duration(Duration::from_micros(terms.lease_micros));
        if self.lease_micros != cluster.lease_micros {
            return Some(format!("its `lease` is {}, and the cluster's is {}", lease(self), lease(cluster)));
        }
        (self.max_drift != cluster.max_drift)
            .then(|| format!("its `max-drift` is {}, and the cluster's is {}", self.max_drift, cluster.max_drift))
    }
}

/// What part a process has in founding a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Seat {
    /// None, since it is not among its seeds.
    Member,
    /// Its node helps to found a cluster whenever it starts and finds none.
    Seed,
    /// It is among its seeds and never agrees to found a cluster, so the others cannot either.
    JoinOnlySeed,
}

/// What a member tells an outsider about its cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ClusterState {
    pub(crate) generation: u64,
    pub(crate) is_anchored: bool,
    /// A quorum has lately confirmed this member's lease.
    pub(crate) has_quorum: bool,
    /// The digest of this member's seeds, if every quorum needs one of those.
    pub(crate) needs_seeds: Option<u64>,
}

/// The answer of a process that has never been in a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Unaffiliated {
    /// Echoes the question's stamp.
    pub(crate) asked: Instant,
    pub(crate) seat: Seat,
    /// Whether the receiver may found a cluster on its word.
    pub(crate) consents: bool,
    /// The least generation for that cluster.
    pub(crate) generation: u64,
}

/// The joiner echoes it, so the leader stores nothing for a process that cannot hear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Challenge {
    /// The member that holds the joiner's address, if one does.
    pub(crate) incumbent: Option<Incarnation>,
    /// On the leader's clock.
    pub(crate) issued: Instant,
    /// That of the leader's view.
    pub(crate) epoch: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Application {
    pub(crate) challenge: Challenge,
    /// The epoch of the first challenge that the joiner had from this cluster. No earlier view lists it.
    pub(crate) first_contact: u64,
    pub(crate) profile: Profile,
    pub(crate) seat: Seat,
    pub(crate) work: WorkPlan,
    /// The cluster must exceed it. A founder may have heard nothing of the cluster before.
    pub(crate) former_generation: u64,
}

impl ClusterState {
    /// Whether it can have a quorum while the seeds with this digest all belong to no cluster, or to another.
    pub(crate) fn may_live_without(self, seeds: u64) -> bool {
        self.has_quorum && self.needs_seeds != Some(seeds)
    }

    /// Whether it is live, or was founded after another cluster that has this `generation`.
    pub(crate) fn outranks(self, generation: u64) -> bool {
        self.has_quorum || self.generation > generation
    }
}
