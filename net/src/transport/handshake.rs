//! Noise's `NNpsk0` handshake, inside an envelope that says in the clear which version it is.
//!
//! ```text
//! dialler    "quorate", version, Noise message 1
//! listener   verdict, Noise message 2 (its advertised address)
//! dialler    first record (its purpose)
//! ```
//!
//! Anyone can replay message 1. So a listener believes nothing until the first record, whose key is fresh.

use std::io;
use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use snow::Builder;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use super::channel::{self, Channel};
use super::{Broken, Rejection};
use crate::Key;

const PATTERN: &str = "Noise_NNpsk0_25519_ChaChaPoly_BLAKE2s";
pub(super) const PREAMBLE: &[u8; 8] = b"quorate\x01";
/// The most that a stranger can make a listener read at once.
const MAX_MESSAGE: usize = 256;

// A verdict is not authenticated, and only chooses the words of an error.
const WELCOME: u8 = 0xc0;
const WRONG_KEY: u8 = 0xc1;
const UNKNOWN_VERSION: u8 = 0xc2;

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
    #[error("it runs a release with another wire version")]
    UnknownVersion,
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
    let first = channel::sized(0, |room| state.write_message(&[], room));
    let first = first.ok_or_else(|| io::Error::other("the system gave no random numbers"))?;
    sink.write_all(&[PREAMBLE, &first[..]].concat()).await?;

    match source.array().await {
        Ok([WELCOME]) => {}
        Ok([WRONG_KEY]) => return Err(DialError::WrongKey),
        Ok([UNKNOWN_VERSION]) => return Err(DialError::UnknownVersion),
        _ => return Err(DialError::Stranger),
    }
    let second = source.sized(MAX_MESSAGE).await.map_err(|_| DialError::Stranger)?;
    let mut payload = [0; MAX_MESSAGE];
    let length = state.read_message(&second, &mut payload).map_err(|_| DialError::WrongKey)?;
    let advertised = postcard::from_bytes(&payload[..length]).map_err(|_| DialError::Stranger)?;

    let mut channel = Channel::new(source, sink, state.into_stateless_transport_mode().map_err(io::Error::other)?);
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
        [name @ .., _] if PREAMBLE.starts_with(&name) => {
            let _ = sink.write_all(&[UNKNOWN_VERSION]).await;
            return Err(Rejection::UnknownVersion.into());
        }
        _ => return Err(Rejection::Garbage.into()),
    }

    let first = source.sized(MAX_MESSAGE).await?;
    let opened = keys.iter().find_map(|key| {
        let mut state = noise(key).and_then(Builder::build_responder).ok()?;
        state.read_message(&first, &mut [0; MAX_MESSAGE]).is_ok().then(|| Box::new(state))
    });
    let Some(mut state) = opened else {
        let _ = sink.write_all(&[WRONG_KEY]).await;
        return Err(Rejection::WrongKey.into());
    };
    let payload = postcard::to_stdvec(&advertised).map_err(|_| Broken::Closed)?;
    let second = channel::sized(payload.len(), |room| state.write_message(&payload, room)).ok_or(Broken::Closed)?;
    sink.write_all(&[&[WELCOME], &second[..]].concat()).await.map_err(|_| Rejection::Truncated)?;

    let mut channel = Channel::new(source, sink, state.into_stateless_transport_mode().map_err(|_| Broken::Closed)?);
    let record = channel.reader.record(MAX_MESSAGE).await.map_err(|broken| match broken {
        Broken::Closed => Rejection::Truncated,
        Broken::Rejected(Rejection::Corrupt) => Rejection::Replayed,
        Broken::Rejected(other) => other,
    })?;
    Ok((channel, postcard::from_bytes(&record.piece).map_err(|_| Rejection::Malformed)?))
}
