use std::fmt::{self, Debug, Display};
use std::hash::Hash;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Where a process can be reached, such as a [`SocketAddr`](std::net::SocketAddr). All members must agree on its order.
///
/// Every type with these traits is one.
pub trait Address:
    Copy + Ord + Hash + Debug + Display + FromStr + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<T> Address for T where
    T: Copy + Ord + Hash + Debug + Display + FromStr + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

/// Tells apart the processes that have used one address. Draw it at random for each start; its order means nothing.
///
/// As text it is 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Incarnation(pub u64);

impl Display for Incarnation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for Incarnation {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

impl Serialize for Incarnation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // A random number is longer as a varint than as its eight bytes.
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.to_le_bytes().serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Incarnation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            let text = String::deserialize(deserializer)?;
            text.parse().map_err(|_| D::Error::custom("an incarnation is 1 to 16 hexadecimal digits"))
        } else {
            <[u8; 8]>::deserialize(deserializer).map(|bytes| Self(u64::from_le_bytes(bytes)))
        }
    }
}

/// One process: an address and an incarnation. Ordered by address first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MemberId<A> {
    /// Where the process listens.
    pub address: A,
    /// Which of the processes at that address it is.
    pub incarnation: Incarnation,
}

impl<A> MemberId<A> {
    /// The process `incarnation` at `address`.
    pub fn new(address: A, incarnation: Incarnation) -> Self {
        Self { address, incarnation }
    }
}

impl<A: Display> Display for MemberId<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.address, self.incarnation)
    }
}

/// A member's place in its life cycle. Later statuses compare as greater.
///
/// The list is final, so a `match` needs no `_` arm. A design may skip statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Admitted, and waiting for a leader to promote it.
    Joining,
    /// Let in while the cluster could not agree. It gets no work.
    WeaklyUp,
    /// A full member.
    Up,
    /// Has asked to leave, and gets no new work.
    Leaving,
    /// Is handing its work over.
    Exiting,
    /// Declared dead.
    Down,
    /// No longer a member.
    Removed,
}

impl Status {
    /// Every status, in order.
    pub const ALL: [Self; 7] =
        [Self::Joining, Self::WeaklyUp, Self::Up, Self::Leaving, Self::Exiting, Self::Down, Self::Removed];

    /// The name used in files and output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Joining => "joining",
            Self::WeaklyUp => "weakly-up",
            Self::Up => "up",
            Self::Leaving => "leaving",
            Self::Exiting => "exiting",
            Self::Down => "down",
            Self::Removed => "removed",
        }
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
