//! What a joiner and a leader exchange.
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
    work: u64,
}

impl JoinTerms {
    pub(crate) fn new(config: &Config, work: &WorkPlan) -> Self {
        Self { lease_micros: config.lease.as_micros() as u64, max_drift: config.max_drift, work: work.fingerprint() }
    }

    /// Why a process with these terms does not fit `cluster`.
    pub(crate) fn difference(&self, cluster: &Self) -> String {
        let lease = |terms: &Self| format_duration(Duration::from_micros(terms.lease_micros));
        if self.lease_micros != cluster.lease_micros {
            format!("its `lease` is {}, and the cluster's is {}", lease(self), lease(cluster))
        } else if self.max_drift != cluster.max_drift {
            format!("its `max-drift` is {}, and the cluster's is {}", self.max_drift, cluster.max_drift)
        } else {
            "its singletons and shards differ from the cluster's".to_owned()
        }
    }
}

/// The joiner echoes it, so the leader stores nothing for a process that cannot hear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Challenge {
    /// The member that holds the joiner's address, if one does.
    pub(crate) incumbent: Option<Incarnation>,
    /// On the leader's clock.
    pub(crate) issued: Instant,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Application {
    pub(crate) challenge: Challenge,
    /// The epoch of the first challenge that the joiner had from this cluster. No earlier view lists it.
    pub(crate) first_contact: u64,
    pub(crate) profile: Profile,
}
