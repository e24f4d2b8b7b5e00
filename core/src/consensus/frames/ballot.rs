//! One voter's side of the single-decree Paxos instance that picks the next view.
//!
//! It lives in memory only. That is safe because a restarted process is a new member, and never votes for the old one.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::delta::Delta;
use crate::{Address, Incarnation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Ballot {
    number: u64,
    /// Keeps two candidates from sharing a ballot.
    owner: Incarnation,
}

impl Ballot {
    /// Belongs to the leader that the view names. Nothing can precede it, so it needs no promises.
    pub(crate) const FIRST: Self = Self { number: 0, owner: Incarnation(0) };

    pub(crate) fn next(self, owner: Incarnation) -> Self {
        Self { number: self.number.saturating_add(1), owner }
    }
}

/// A proposal, under the ballot that it was made in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) struct Vote<A> {
    pub(crate) ballot: Ballot,
    pub(crate) delta: Arc<Delta<A>>,
}

/// Starts afresh with each view.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Acceptor<A> {
    promised: Ballot,
    accepted: Option<Vote<A>>,
}

impl<A: Address> Acceptor<A> {
    pub(crate) fn new() -> Self {
        Self { promised: Ballot::FIRST, accepted: None }
    }

    pub(crate) fn promised(&self) -> Ballot {
        self.promised
    }

    pub(crate) fn accepted(&self) -> Option<&Vote<A>> {
        self.accepted.as_ref()
    }

    /// Promises to take part in nothing below `ballot`, unless it has promised more already.
    #[must_use]
    pub(crate) fn promise(&mut self, ballot: Ballot) -> bool {
        self.promised = self.promised.max(ballot);
        self.promised == ballot
    }

    #[must_use]
    pub(crate) fn accept(&mut self, vote: Vote<A>) -> bool {
        let allowed = self.promise(vote.ballot);
        if allowed {
            self.accepted = Some(vote);
        }
        allowed
    }
}
