//! The task that carries frames to one peer.
//!
//! TCP backs off for minutes during a partition, and would stay silent long after it has healed. So a link asks for
//! receipts, and replaces a connection as soon as one is overdue.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use quorate_core::WireVersion;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::{Instant, sleep, timeout};

use super::channel::{Reader, Writer, pieces};
use super::{Broken, Channel, DialError, IDLE, Parcel, Purpose, dial};
use crate::Key;
use crate::metrics::Metrics;

const REDIAL_AFTER: Duration = Duration::from_millis(50);
/// Nodes that start together miss each other for a moment, which is no news.
const COMPLAIN_AFTER: Duration = Duration::from_secs(2);
const COMPLAIN_EVERY: Duration = Duration::from_secs(30);

/// What all links of a node share.
pub(super) struct Dialler {
    pub(super) key: Key,
    pub(super) advertised: SocketAddr,
    pub(super) patience: Duration,
    pub(super) metrics: Arc<Metrics>,
    pub(super) joining: AtomicBool,
}

pub(super) struct Queued {
    pub(super) parcel: Parcel,
    pub(super) room: OwnedSemaphorePermit,
}

pub(super) struct Link {
    dialler: Arc<Dialler>,
    to: SocketAddr,
    queue: mpsc::Receiver<Queued>,
    failing_since: Option<Instant>,
    complained: Option<Instant>,
}

impl Link {
    pub(super) fn new(dialler: Arc<Dialler>, to: SocketAddr, queue: mpsc::Receiver<Queued>) -> Self {
        Self { dialler, to, queue, failing_since: None, complained: None }
    }

    /// Dials whenever there is something to send, and ends when there has long been nothing.
    pub(super) async fn run(mut self) {
        while let Some(first) = self.next_frame().await {
            let waiting = self.queue.len();
            match timeout(self.dialler.patience, Box::pin(self.connect())).await.unwrap_or(Err(DialError::Silent)) {
                Ok(channel) => self.carry(channel, first).await,
                Err(error) => {
                    self.dialler.metrics.failed_dials.fetch_add(1, Relaxed);
                    // Frames that came during this attempt get one of their own. Older ones are stale.
                    let stale = (0..waiting).filter(|_| self.queue.try_recv().is_ok()).count();
                    self.dialler.metrics.dropped_frames.fetch_add(1 + stale as u64, Relaxed);
                    self.report(&error);
                    sleep(REDIAL_AFTER).await;
                }
            }
        }
    }

    async fn next_frame(&mut self) -> Option<Queued> {
        if let Ok(frame) = timeout(IDLE, self.queue.recv()).await {
            return frame;
        }
        // From here on, frames for this peer start a new link. One may have just slipped in.
        self.queue.close();
        self.queue.recv().await
    }

    async fn connect(&mut self) -> Result<Channel, DialError> {
        let stream = TcpStream::connect(self.to).await?;
        stream.set_nodelay(true)?;
        // The kernel must not go on sending what a replaced connection still holds.
        stream.set_zero_linger()?;
        let (channel, advertised) = dial(stream, &self.dialler.key, Purpose::Frames(self.dialler.advertised)).await?;
        self.failing_since = None;
        if advertised != self.to && self.may_complain() {
            tracing::warn!(
                "the node at {} calls itself {advertised}; list seeds by their advertised addresses",
                self.to
            );
        }
        Ok(channel)
    }

    async fn carry(&mut self, Channel { mut reader, mut writer, version }: Channel, first: Queued) {
        let (dialler, (asked, owed)) = (self.dialler.clone(), mpsc::unbounded_channel());
        let writing = async {
            // After a hang-up, this waits for the peer's, which shows that it has read everything.
            if self.write_frames(&mut writer, version, first, &asked).await.is_ok()
                && writer.sink.shutdown().await.is_ok()
            {
                sleep(dialler.patience).await;
            }
        };
        tokio::select! {
            biased;
            _ = await_receipts(&mut reader, owed, &dialler) => {}
            () = writing => {}
        }
    }

    async fn write_frames(
        &mut self,
        writer: &mut Writer,
        version: WireVersion,
        first: Queued,
        asked: &mpsc::UnboundedSender<()>,
    ) -> Result<(), Broken> {
        let (mut next, mut ask_at) = (Some(first), Instant::now());
        while let Some(Queued { parcel, room }) = next {
            let bytes = (parcel.encode)(version);
            for (piece, more) in pieces(&bytes) {
                let wants_receipt = more || ask_at <= Instant::now();
                if wants_receipt {
                    ask_at = Instant::now() + self.dialler.patience * 3 / 4;
                    let _ = asked.send(());
                }
                let written = timeout(IDLE, writer.record(piece, more, wants_receipt)).await;
                written.map_err(|_| Broken::Closed)??;
            }
            self.dialler.metrics.sent.add(bytes.len());
            drop((bytes, room));
            next = self.next_frame().await;
        }
        Ok(())
    }

    fn report(&mut self, error: &DialError) {
        let misconfigured = matches!(error, DialError::WrongKey | DialError::OldWire | DialError::NoSharedVersion(_));
        let persists = self.failing_since.get_or_insert_with(Instant::now).elapsed() >= COMPLAIN_AFTER;
        if (misconfigured || (persists && self.dialler.joining.load(Relaxed))) && self.may_complain() {
            tracing::warn!("cannot reach {}: {error}; still trying", self.to);
        } else {
            tracing::debug!("cannot reach {}: {error}", self.to);
        }
    }

    fn may_complain(&mut self) -> bool {
        let may = self.complained.is_none_or(|at| at.elapsed() >= COMPLAIN_EVERY);
        if may {
            self.complained = Some(Instant::now());
        }
        may
    }
}

/// Returns when the peer hangs up, or a receipt is overdue.
async fn await_receipts(reader: &mut Reader, mut owed: mpsc::UnboundedReceiver<()>, dialler: &Dialler) {
    loop {
        tokio::select! {
            biased;
            _ = owed.recv() => {}
            _ = reader.source.begun() => if owed.try_recv().is_err() { return },
        }
        match timeout(dialler.patience, reader.record(0)).await {
            Ok(Ok(_)) => {}
            Ok(Err(_)) => return,
            Err(_) => {
                dialler.metrics.stalled_connections.fetch_add(1, Relaxed);
                return;
            }
        }
    }
}
