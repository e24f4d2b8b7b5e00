//! The encoding of messages: a version byte, a design byte, then [postcard](https://postcard.jamesmunns.com).
//!
//! The order of fields and variants is part of the format, so a change to it needs a new [`WireVersion`]. A release
//! that brings one keeps writing and reading the one before, so that a cluster can take it on node by node.

#[cfg(test)]
pub(crate) mod shape;
mod version;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use version::{WireRange, WireVersion};

const HEADER_LEN: usize = 2;

/// A message that can cross a real network.
pub trait Wire: Sized {
    /// Appends the encoded message to `buffer`.
    fn encode(&self, buffer: &mut Vec<u8>);

    /// As [`encode`](Self::encode), for a peer with which `version` was [agreed](WireRange::agree).
    fn encode_as(&self, _version: WireVersion, buffer: &mut Vec<u8>) {
        self.encode(buffer);
    }

    /// Reads one whole message, of any version that this release speaks. No bytes make it panic.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError>;
}

/// Why bytes are not a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    /// The sender speaks a wire version that this release does not know.
    #[error("wire version {0} is unknown; this release speaks {ours}", ours = WireRange::SPOKEN)]
    UnknownVersion(u8),
    /// The sender runs another design.
    #[error("the frame belongs to another design")]
    OtherDesign,
    /// The bytes are cut short, too long, or no message at all.
    #[error("the frame is malformed")]
    Malformed,
}

/// Keeps one design from reading another's frames as its own.
#[derive(Clone, Copy)]
pub(crate) enum Dialect {
    Lww = 1,
    VectorClock = 2,
    Consensus = 3,
}

pub(crate) fn encode<T: Serialize>(version: WireVersion, dialect: Dialect, message: &T, buffer: &mut Vec<u8>) {
    buffer.extend([version.number(), dialect as u8]);
    // Only an address type that refuses to serialise can fail here. Its frame is cut short, and decoding drops it.
    let _ = postcard::to_io(message, buffer);
}

pub(crate) fn encoded_len<T: Serialize>(message: &T) -> usize {
    HEADER_LEN + postcard::serialize_with_flavor(message, postcard::ser_flavors::Size::default()).unwrap_or(0)
}

pub(crate) fn decode<T: DeserializeOwned>(dialect: Dialect, bytes: &[u8]) -> Result<T, DecodeError> {
    match bytes {
        [version, ..] if !WireRange::SPOKEN.contains(*version) => Err(DecodeError::UnknownVersion(*version)),
        [_, design, body @ ..] if *design == dialect as u8 => match postcard::take_from_bytes(body) {
            Ok((message, [])) => Ok(message),
            _ => Err(DecodeError::Malformed),
        },
        [_, _, ..] => Err(DecodeError::OtherDesign),
        [] | [_] => Err(DecodeError::Malformed),
    }
}
