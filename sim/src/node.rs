use std::fmt::{self, Debug, Display};
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::ReadError;

/// A simulated machine's address: `n0`, `n1`, and so on, ordered by number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub u32);

impl Node {
    /// The highest number that a scenario may use.
    pub const MAX_NUMBER: u32 = 99_999;
    /// `lease`, the lease store. Only network faults can name it.
    pub const LEASE: Self = Self(u32::MAX);
    /// `leader`, which in a step stands for the node that most running nodes follow when the step fires.
    pub const LEADER: Self = Self(u32::MAX - 1);
    /// `actor`, which in a step with a `when` stands for the node that did what the step waited for.
    pub const ACTOR: Self = Self(u32::MAX - 2);

    /// Whether this is a machine, rather than one of the names above.
    pub fn is_machine(self) -> bool {
        self < Self::ACTOR
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LEASE => f.pad("lease"),
            Self::LEADER => f.pad("leader"),
            Self::ACTOR => f.pad("actor"),
            Self(number) => f.pad(&format!("n{number}")),
        }
    }
}

impl Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl FromStr for Node {
    type Err = ReadError;

    /// Letter case and spaces do not matter.
    fn from_str(text: &str) -> Result<Self, ReadError> {
        let name: String = text.to_lowercase().split_whitespace().collect();
        let digits = name.strip_prefix('n').filter(|rest| !rest.is_empty() && rest.bytes().all(|b| b.is_ascii_digit()));
        match (name.as_str(), digits) {
            ("lease", _) => Ok(Self::LEASE),
            ("leader", _) => Ok(Self::LEADER),
            ("actor", _) => Ok(Self::ACTOR),
            (_, None) => Err(ReadError(format!("{text:?} is not a node name such as n1"))),
            (_, Some(digits)) => match digits.parse() {
                Ok(number) if number <= Self::MAX_NUMBER => Ok(Self(number)),
                _ => Err(ReadError(format!("{text:?} is beyond the highest node name, n{}", Self::MAX_NUMBER))),
            },
        }
    }
}

/// On the wire a node takes the room of an IPv4 address and port, so that prices in bytes are realistic.
impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            SocketAddr::from((Ipv4Addr::from_bits(self.0), 7946)).serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return String::deserialize(deserializer)?.parse().map_err(D::Error::custom);
        }
        match SocketAddr::deserialize(deserializer)? {
            SocketAddr::V4(address) => Ok(Self(address.ip().to_bits())),
            SocketAddr::V6(_) => Err(D::Error::custom("a simulated node has an IPv4 address")),
        }
    }
}
