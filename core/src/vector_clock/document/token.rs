use serde::{Deserialize, Serialize};

use crate::{Address, MemberId};

/// The right to run one work item. Only its owner passes it on, unless it has none or that one is removed.
///
/// A merge keeps the greater token, so the order of the fields matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Token<A> {
    /// How often it has changed hands.
    pub(crate) turn: u64,
    /// False if it was taken from a removed member, which may not have stopped yet.
    pub(crate) released: bool,
    pub(crate) owner: Option<MemberId<A>>,
    /// To whom the leader wants it handed.
    pub(crate) heir: Option<MemberId<A>>,
}

impl<A: Address> Token<A> {
    pub(crate) const UNPLACED: Self = Self { turn: 0, released: true, owner: None, heir: None };

    pub(crate) fn passed(&self, owner: Option<MemberId<A>>, released: bool) -> Self {
        Self { turn: self.turn.saturating_add(1), released, owner, heir: None }
    }
}
