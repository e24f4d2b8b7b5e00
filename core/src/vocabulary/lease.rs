use std::time::Duration;

use crate::Item;

/// Which lease of the external store is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LeaseName {
    /// The right to run one work item.
    Item(Item),
    /// The right to survive a split, for `lease-majority` downing.
    Downing,
}

/// A request to an external lease store, made in the name of the sending process. It, or its answer, may be lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LeaseRequest {
    /// Comes back in the answer. It must grow with each request: the store ignores one that a later one overtook.
    pub id: u64,
    /// The lease.
    pub name: LeaseName,
    /// What to do with it.
    pub operation: LeaseOperation,
}

/// What a [`LeaseRequest`] asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LeaseOperation {
    /// Take the lease if it is free or expired, or renew it, for this long on the store's clock.
    Acquire(Duration),
    /// Give the lease up, if the sender holds it.
    Release,
}

/// The store's answer to a [`LeaseRequest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LeaseAnswer {
    /// The request's `id`.
    pub id: u64,
    /// The lease.
    pub name: LeaseName,
    /// What the store did.
    pub outcome: LeaseOutcome,
}

/// What a lease store did with a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LeaseOutcome {
    /// The sender holds the lease.
    Granted {
        /// How often the lease has changed hands, which serves as a fence.
        transitions: u64,
    },
    /// Another process holds it.
    Taken,
    /// The sender does not hold it any more.
    Released,
}
