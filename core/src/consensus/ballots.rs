//! One voter's side of the single-decree Paxos instance that picks the next view.
//!
//! It lives in memory only. That is safe because a restarted process is a new member, and never votes for the old one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::delta::Delta;
use crate::{Address, Incarnation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Ballot {
    number: u64,
    /// Keeps two candidates from sharing a ballot.
    owner: Incarnation,
}

impl Ballot {
    /// Belongs to the leader that the view names. Nothing can precede it, so it needs no promises.
    pub(super) const FIRST: Self = Self { number: 0, owner: Incarnation(0) };

    pub(super) fn next(self, owner: Incarnation) -> Self {
        Self { number: self.number.saturating_add(1), owner }
    }
}

/// A proposal, under the ballot that it was made in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(super) struct Vote<A> {
    pub(super) ballot: Ballot,
    pub(super) delta: Arc<Delta<A>>,
}

/// Starts afresh with each view.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Acceptor<A> {
    promised: Ballot,
    accepted: Option<Vote<A>>,
}

impl<A: Address> Acceptor<A> {
    pub(super) fn new() -> Self {
        Self { promised: Ballot::FIRST, accepted: None }
    }

    pub(super) fn promised(&self) -> Ballot {
        self.promised
    }

    pub(super) fn accepted(&self) -> Option<&Vote<A>> {
        self.accepted.as_ref()
    }

    /// Promises to take part in nothing below `ballot`, unless it has promised more already.
    #[must_use]
    pub(super) fn promise(&mut self, ballot: Ballot) -> bool {
        self.promised = self.promised.max(ballot);
        self.promised == ballot
    }

    #[must_use]
    pub(super) fn accept(&mut self, vote: Vote<A>) -> bool {
        let allowed = self.promise(vote.ballot);
        if allowed {
            self.accepted = Some(vote);
        }
        allowed
    }
}
