use serde::{Deserialize, Serialize};

use crate::{Address, Incarnation, MemberId, Profile, Status, WallTime};

/// What a node holds about one address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Record<A> {
    pub(crate) address: A,
    /// Names the process in events. No rule may read it: to this design, the address is the identity.
    pub(super) label: Incarnation,
    pub(crate) state: State,
    /// Starts at the process's wall clock in milliseconds.
    pub(crate) version: i64,
    pub(super) profile: Profile,
}

/// A status with reachability folded in. `down` is announced but never stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum State {
    Joining,
    WeaklyUp,
    Up,
    Unreachable,
    Leaving,
    Exiting,
    /// Exiting, and holding no work any more.
    Drained,
    /// A tombstone, with the time of the removal.
    Removed(WallTime),
}

impl State {
    pub(super) fn status(self) -> Status {
        match self {
            Self::Joining => Status::Joining,
            Self::WeaklyUp => Status::WeaklyUp,
            Self::Up | Self::Unreachable => Status::Up,
            Self::Leaving => Status::Leaving,
            Self::Exiting | Self::Drained => Status::Exiting,
            Self::Removed(_) => Status::Removed,
        }
    }

    pub(super) fn is_tombstone(self) -> bool {
        matches!(self, Self::Removed(_))
    }

    pub(super) fn awaits_promotion(self) -> bool {
        matches!(self, Self::Joining | Self::WeaklyUp)
    }

    pub(super) fn is_departing(self) -> bool {
        matches!(self, Self::Leaving | Self::Exiting | Self::Drained)
    }

    /// Promoted, and not removed.
    pub(crate) fn is_full_member(self) -> bool {
        !self.awaits_promotion() && !self.is_tombstone()
    }

    pub(super) fn is_contactable(self) -> bool {
        self != Self::Unreachable && !self.is_tombstone()
    }

    /// How far a leave has come: 0 if there is none.
    pub(super) fn leave_stage(self) -> u8 {
        match self {
            Self::Joining | Self::WeaklyUp | Self::Up | Self::Unreachable => 0,
            Self::Leaving => 1,
            Self::Exiting => 2,
            Self::Drained => 3,
            Self::Removed(_) => 4,
        }
    }
}

impl<A: Address> Record<A> {
    pub(super) fn id(&self) -> MemberId<A> {
        MemberId::new(self.address, self.label)
    }

    /// The record after a local change. A tombstone takes two versions, to beat a change made elsewhere meanwhile.
    pub(super) fn moved_to(&self, state: State) -> Self {
        let version = self.version.saturating_add(if state.is_tombstone() { 2 } else { 1 });
        Self { state, version, ..self.clone() }
    }
}

pub(super) fn version_at(wall: WallTime) -> i64 {
    wall.as_micros().div_euclid(1000)
}
