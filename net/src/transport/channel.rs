//! An encrypted connection. A message travels as records: a two-byte length, then a Noise message that holds a byte
//! of flags and a piece of the message.

use std::sync::Arc;

use quorate_core::WireVersion;
use serde::Serialize;
use serde::de::DeserializeOwned;
use snow::StatelessTransportState;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::{Broken, MAX_FRAME, Rejection};

/// Well below Noise's 65,535 bytes, so that a slow link still shows progress within a sender's patience.
pub(super) const MAX_PIECE: usize = 16 << 10;
const TAG: usize = 16;
const MAX_RECORD: usize = 1 + MAX_PIECE + TAG;

const MORE: u8 = 1;
const WANTS_RECEIPT: u8 = 2;

pub(super) struct Record {
    pub(super) piece: Vec<u8>,
    /// The message goes on in the next record.
    pub(super) more: bool,
    pub(super) wants_receipt: bool,
}

/// The reading half of a connection, before and after it is encrypted.
pub(super) struct ReadHalf(BufReader<Box<dyn AsyncRead + Send + Unpin>>);

pub(super) type WriteHalf = Box<dyn AsyncWrite + Send + Unpin>;

pub(super) fn split(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> (ReadHalf, WriteHalf) {
    let (source, sink) = tokio::io::split(stream);
    (ReadHalf(BufReader::with_capacity(1024, Box::new(source))), Box::new(sink))
}

impl ReadHalf {
    /// Waits for a byte, without taking it. Safe to cancel.
    pub(super) async fn begun(&mut self) -> Result<(), Broken> {
        if self.0.fill_buf().await?.is_empty() { Err(Broken::Closed) } else { Ok(()) }
    }

    pub(super) async fn array<const N: usize>(&mut self) -> Result<[u8; N], Rejection> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).await.map_err(|_| Rejection::Truncated)?;
        Ok(bytes)
    }

    /// Reads a length, then that many bytes.
    pub(super) async fn sized(&mut self, limit: usize) -> Result<Vec<u8>, Rejection> {
        let length = usize::from(u16::from_be_bytes(self.array().await?));
        if length > limit {
            return Err(Rejection::Oversized);
        }
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).await.map_err(|_| Rejection::Truncated)?;
        Ok(bytes)
    }
}

/// Runs `write` on room for a Noise message of `payload` bytes, and puts the length in front of what it wrote.
pub(super) fn sized(payload: usize, write: impl FnOnce(&mut [u8]) -> Result<usize, snow::Error>) -> Option<Vec<u8>> {
    const LENGTH_KEY_AND_TAG: usize = 2 + 32 + TAG;
    let mut bytes = vec![0; LENGTH_KEY_AND_TAG + payload];
    let length = write(&mut bytes[2..]).ok()?;
    bytes[..2].copy_from_slice(&u16::try_from(length).ok()?.to_be_bytes());
    bytes.truncate(2 + length);
    Some(bytes)
}

pub(crate) struct Channel {
    pub(super) reader: Reader,
    pub(super) writer: Writer,
    /// What the two ends have agreed to speak.
    pub(super) version: WireVersion,
}

pub(super) struct Reader {
    pub(super) source: ReadHalf,
    cipher: Arc<StatelessTransportState>,
    nonce: u64,
}

pub(super) struct Writer {
    pub(super) sink: WriteHalf,
    cipher: Arc<StatelessTransportState>,
    nonce: u64,
}

impl Reader {
    pub(super) async fn record(&mut self, limit: usize) -> Result<Record, Broken> {
        self.source.begun().await?;
        let sealed = self.source.sized(MAX_RECORD.min(1 + limit + TAG)).await?;
        let mut piece = vec![0; sealed.len()];
        let length = self.cipher.read_message(self.nonce, &sealed, &mut piece).map_err(|_| Rejection::Corrupt)?;
        self.nonce += 1;
        let flags = *piece[..length].first().ok_or(Rejection::Malformed)?;
        piece.truncate(length);
        piece.remove(0);
        Ok(Record { piece, more: flags & MORE != 0, wants_receipt: flags & WANTS_RECEIPT != 0 })
    }
}

impl Writer {
    pub(super) async fn record(&mut self, piece: &[u8], more: bool, wants_receipt: bool) -> Result<(), Broken> {
        let flags = if more { MORE } else { 0 } | if wants_receipt { WANTS_RECEIPT } else { 0 };
        let plain = [&[flags], piece].concat();
        let record = sized(plain.len(), |room| self.cipher.write_message(self.nonce, &plain, room));
        self.nonce += 1;
        Ok(self.sink.write_all(&record.ok_or(Rejection::Oversized)?).await?)
    }
}

/// The pieces of a message, each with whether more follow.
pub(super) fn pieces(message: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    let count = message.len().div_ceil(MAX_PIECE);
    message.chunks(MAX_PIECE).enumerate().map(move |(index, piece)| (piece, index + 1 < count))
}

impl Channel {
    pub(super) fn new(
        source: ReadHalf,
        sink: WriteHalf,
        cipher: StatelessTransportState,
        version: WireVersion,
    ) -> Self {
        let cipher = Arc::new(cipher);
        Self {
            reader: Reader { source, cipher: cipher.clone(), nonce: 0 },
            writer: Writer { sink, cipher, nonce: 0 },
            version,
        }
    }

    pub(crate) async fn send(&mut self, value: &impl Serialize) -> Result<(), Broken> {
        let message = postcard::to_stdvec(value).map_err(|_| Rejection::Malformed)?;
        for (piece, more) in pieces(&message) {
            self.writer.record(piece, more, false).await?;
        }
        Ok(())
    }

    pub(crate) async fn receive<T: DeserializeOwned>(&mut self) -> Result<T, Broken> {
        let mut message = Vec::new();
        loop {
            let record = self.reader.record(MAX_FRAME - message.len()).await?;
            message.extend(record.piece);
            if !record.more {
                return Ok(postcard::from_bytes(&message).map_err(|_| Rejection::Malformed)?);
            }
        }
    }
}
