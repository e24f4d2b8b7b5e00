//! The listening port: frames from peers go to the driver, and operators go to the control service.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::timeout;

use super::channel::MAX_PIECE;
use super::gate::Ticket;
use super::{Broken, Channel, IDLE, MAX_FRAME, MAX_PEERS, Purpose, Rejection, accept_each, respond};
use crate::Key;
use crate::metrics::Metrics;

const INBOX_FRAMES: usize = 256;
/// Shared by all frames of more than one record. Smaller ones need none of it, so heartbeats always get through.
const LARGE_FRAME_BYTES: usize = 4 * MAX_FRAME;

/// One message from an authenticated peer, not yet decoded.
pub(crate) struct Frame {
    pub(crate) from: SocketAddr,
    pub(crate) bytes: Vec<u8>,
    _room: Vec<OwnedSemaphorePermit>,
}

pub(crate) struct Inbound {
    keys: Vec<Key>,
    advertised: SocketAddr,
    inbox: mpsc::Sender<Frame>,
    seats: Semaphore,
    room: Arc<Semaphore>,
    metrics: Arc<Metrics>,
}

impl Inbound {
    pub(crate) fn new(keys: Vec<Key>, advertised: SocketAddr, metrics: Arc<Metrics>) -> (Self, mpsc::Receiver<Frame>) {
        let (inbox, frames) = mpsc::channel(INBOX_FRAMES);
        let (seats, room) = (Semaphore::new(MAX_PEERS), Arc::new(Semaphore::new(LARGE_FRAME_BYTES)));
        (Self { keys, advertised, inbox, seats, room, metrics }, frames)
    }

    pub(crate) async fn listen<F>(self, listener: TcpListener, control: impl Fn(Channel) -> F + Clone + Send + 'static)
    where
        F: Future<Output = Result<(), Broken>> + Send + 'static,
    {
        let inbound = Arc::new(self);
        let metrics = inbound.metrics.clone();
        accept_each(listener, metrics, move |stream, ticket| inbound.clone().serve(stream, ticket, control.clone()))
            .await;
    }

    async fn serve<F: Future<Output = Result<(), Broken>>>(
        self: Arc<Self>,
        stream: TcpStream,
        ticket: Ticket,
        control: impl Fn(Channel) -> F,
    ) -> Result<(), Broken> {
        let (mut channel, purpose) = ticket.spend(Box::pin(respond(stream, &self.keys, self.advertised))).await?;
        let _seat = self.seats.try_acquire().map_err(|_| Rejection::Crowded)?;
        let Purpose::Frames(from) = purpose else { return Box::pin(control(channel)).await };
        loop {
            let frame = timeout(2 * IDLE, self.read_frame(&mut channel, from)).await.map_err(|_| Broken::Closed)??;
            self.metrics.received.add(frame.bytes.len());
            self.inbox.send(frame).await.map_err(|_| Broken::Closed)?;
        }
    }

    async fn read_frame(&self, channel: &mut Channel, from: SocketAddr) -> Result<Frame, Broken> {
        let (mut bytes, mut room) = (Vec::new(), Vec::new());
        loop {
            let record = match channel.reader.record(MAX_FRAME - bytes.len()).await {
                Err(Broken::Closed) if !bytes.is_empty() => Err(Rejection::Truncated.into()),
                other => other,
            }?;
            if record.wants_receipt {
                // What a peer wrote before it died is still worth reading.
                let _ = channel.writer.record(&[], false, false).await;
            }
            bytes.extend(record.piece);
            if !record.more {
                return Ok(Frame { from, bytes, _room: room });
            }
            room.push(self.room.clone().try_acquire_many_owned(MAX_PIECE as u32).map_err(|_| Rejection::Crowded)?);
        }
    }
}
