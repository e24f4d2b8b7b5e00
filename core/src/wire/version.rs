use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// A version of the encoding that this release speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WireVersion(u8);

impl WireVersion {
    /// The one that two processes of this release use.
    pub const NEWEST: Self = Self(WireRange::SPOKEN.newest);

    /// Its number, which is the first byte of a frame.
    pub const fn number(self) -> u8 {
        self.0
    }
}

/// The wire versions that some release speaks. Peers tell each other theirs as they connect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WireRange {
    oldest: u8,
    newest: u8,
}

impl WireRange {
    /// Those of this release.
    pub const SPOKEN: Self = Self { oldest: 2, newest: 2 };

    /// The newest version that both this release and the one with this range speak. Both come to the same.
    pub fn agree(self) -> Option<WireVersion> {
        self.newest_shared(Self::SPOKEN).map(WireVersion)
    }

    fn newest_shared(self, other: Self) -> Option<u8> {
        Some(self.newest.min(other.newest)).filter(|&version| self.contains(version) && other.contains(version))
    }

    pub(super) fn contains(self, version: u8) -> bool {
        (self.oldest..=self.newest).contains(&version)
    }
}

impl Display for WireRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { oldest, newest } if oldest == newest => write!(f, "version {newest}"),
            Self { oldest, newest } => write!(f, "versions {oldest} to {newest}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sides_pick_the_newest_version_that_they_share() {
        let cases =
            [((2, 2), (2, 3), Some(2)), ((2, 4), (3, 5), Some(4)), ((2, 2), (3, 4), None), ((3, 2), (2, 3), None)];
        for (ours, theirs, shared) in cases {
            let [ours, theirs] = [ours, theirs].map(|(oldest, newest)| WireRange { oldest, newest });
            assert_eq!([ours.newest_shared(theirs), theirs.newest_shared(ours)], [shared; 2]);
        }
    }
}
