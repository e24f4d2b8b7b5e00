//! Noise's `NNpsk0` handshake, in which the two ends also agree on a wire version.
//!
//! ```text
//! dialler    preamble, Noise message 1 (its wire versions)
//! listener   verdict, Noise message 2 (its wire versions, its advertised address)
//! dialler    first record (its purpose)
//! ```
//!
//! Anyone can replay message 1. So a listener believes nothing until the first record, whose key is fresh.
//! Both ranges are inside the Noise messages, so nobody without the key can talk the two down to an older version.

use std::io;
use std::net::SocketAddr;

use quorate_core::WireRange;
use serde::{Deserialize, Serialize};
use snow::Builder;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use super::channel::{self, Channel};
use super::{Broken, Rejection};
use crate::Key;

const PATTERN: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
/// Every later release opens with this too, whatever its wire versions.
pub(super) const PREAMBLE: &[u8; 8] = b"quorate\x02";
/// How release 0.1.0 opens. It cannot agree on a version, and is the only one that does not know [`PREAMBLE`].
const OLD_PREAMBLE: &[u8; 8] = b"quorate\x01";
pub(super) const OLD_WIRE: &str = "it speaks wire version 1, of Quorate 0.1.0, which this release cannot talk to; \
    upgrading from that takes one full stop of the cluster";
/// The most that a stranger can make a listener read at once.
const MAX_MESSAGE: usize = 256;

// A verdict is not authenticated, and only chooses the words of an error.
const WELCOME: u8 = 0xc0;
const WRONG_KEY: u8 = 0xc1;
const UNKNOWN_PREAMBLE: u8 = 0xc2;

/// What a connection is for. The order of the variants is part of the wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    /// Frames from the node that advertises this address.
    Frames(SocketAddr),
    /// One request from an operator.
    Control,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DialError {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("it does not answer")]
    Silent,
    #[error("it has a different key")]
    WrongKey,
    #[error("{OLD_WIRE}")]
    OldWire,
    #[error("it speaks wire {0}, and this release {ours}; upgrade through a release that shares one with each", ours = WireRange::SPOKEN)]
    NoSharedVersion(WireRange),
    #[error("it hung up, or is not a Quorate node")]
    Stranger,
}

fn noise(key: &Key) -> Result<Builder<'_>, snow::Error> {
    Builder::new(PATTERN.parse()?).prologue(PREAMBLE)?.psk(0, key.bytes())
}

/// Opens a channel over `stream`, and learns the address that the other end advertises.
pub(crate) async fn dial(
    stream: impl AsyncRead + AsyncWrite + Send + 'static,
    key: &Key,
    purpose: Purpose,
) -> Result<(Channel, SocketAddr), DialError> {
    let (mut source, mut sink) = channel::split(stream);
    let mut state = noise(key).and_then(Builder::build_initiator).map_err(io::Error::other)?;
    let payload = postcard::to_stdvec(&WireRange::SPOKEN).map_err(io::Error::other)?;
    let first = channel::sized(payload.len(), |room| state.write_message(&payload, room));
    let first = first.ok_or_else(|| io::Error::other("the system gave no random numbers"))?;
    sink.write_all(&[PREAMBLE, &first[..]].concat()).await?;

    match source.array().await {
        Ok([WELCOME]) => {}
        Ok([WRONG_KEY]) => return Err(DialError::WrongKey),
        Ok([UNKNOWN_PREAMBLE]) => return Err(DialError::OldWire),
        _ => return Err(DialError::Stranger),
    }
    let second = source.sized(MAX_MESSAGE).await.map_err(|_| DialError::Stranger)?;
    let mut payload = [0; MAX_MESSAGE];
    let length = state.read_message(&second, &mut payload).map_err(|_| DialError::WrongKey)?;
    let (theirs, advertised): (WireRange, _) =
        postcard::from_bytes(&payload[..length]).map_err(|_| DialError::Stranger)?;
    let version = theirs.agree().ok_or(DialError::NoSharedVersion(theirs))?;

    let cipher = state.into_stateless_transport_mode().map_err(io::Error::other)?;
    let mut channel = Channel::new(source, sink, cipher, version);
    channel.send(&purpose).await.map_err(|_| DialError::Stranger)?;
    Ok((channel, advertised))
}

/// Answers a dialler that has one of `keys`.
pub(crate) async fn respond(
    stream: impl AsyncRead + AsyncWrite + Send + 'static,
    keys: &[Key],
    advertised: SocketAddr,
) -> Result<(Channel, Purpose), Broken> {
    let (mut source, mut sink) = channel::split(stream);
    source.begun().await?;
    match source.array::<{ PREAMBLE.len() }>().await? {
        preamble if &preamble == PREAMBLE => {}
        preamble @ [name @ .., _] if PREAMBLE.starts_with(&name) => {
            let _ = sink.write_all(&[UNKNOWN_PREAMBLE]).await;
            return Err(if &preamble == OLD_PREAMBLE { Rejection::OldWire } else { Rejection::UnknownVersion }.into());
        }
        _ => return Err(Rejection::Garbage.into()),
    }

    let first = source.sized(MAX_MESSAGE).await?;
    let opened = keys.iter().find_map(|key| {
        let mut state = noise(key).and_then(Builder::build_responder).ok()?;
        let mut payload = [0; MAX_MESSAGE];
        let length = state.read_message(&first, &mut payload).ok()?;
        Some((Box::new(state), postcard::from_bytes::<WireRange>(&payload[..length])))
    });
    let Some((mut state, theirs)) = opened else {
        let _ = sink.write_all(&[WRONG_KEY]).await;
        return Err(Rejection::WrongKey.into());
    };
    let payload = postcard::to_stdvec(&(WireRange::SPOKEN, advertised)).map_err(|_| Broken::Closed)?;
    let second = channel::sized(payload.len(), |room| state.write_message(&payload, room)).ok_or(Broken::Closed)?;
    sink.write_all(&[&[WELCOME], &second[..]].concat()).await.map_err(|_| Rejection::Truncated)?;
    // The dialler has its answer first, so that it can say what differs.
    let version = theirs.map_err(|_| Rejection::Malformed)?.agree().ok_or(Rejection::UnknownVersion)?;

    let cipher = state.into_stateless_transport_mode().map_err(|_| Broken::Closed)?;
    let mut channel = Channel::new(source, sink, cipher, version);
    let record = channel.reader.record(MAX_MESSAGE).await.map_err(|broken| match broken {
        Broken::Closed => Rejection::Truncated,
        Broken::Rejected(Rejection::Corrupt) => Rejection::Replayed,
        Broken::Rejected(other) => other,
    })?;
    Ok((channel, postcard::from_bytes(&record.piece).map_err(|_| Rejection::Malformed)?))
}
