//! A bounded queue and a task for each peer, so that a dead or slow one delays nobody else.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use quorate_core::WireVersion;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;

use super::link::{Dialler, Link, Queued};
use super::{MAX_FRAME, MAX_PEERS};
use crate::Key;
use crate::metrics::Metrics;

const QUEUE_FRAMES: usize = 1024;

/// A message that is encoded only when there is a connection, since that decides the wire version.
pub(crate) struct Parcel {
    /// Its bytes in the newest version, which is what it counts for in a queue.
    pub(crate) size: usize,
    pub(crate) encode: Box<dyn FnOnce(WireVersion) -> Vec<u8> + Send>,
}

pub(crate) struct Outbound {
    dialler: Arc<Dialler>,
    queues: HashMap<SocketAddr, Queue>,
    links: JoinSet<()>,
}

struct Queue {
    frames: mpsc::Sender<Queued>,
    bytes: Arc<Semaphore>,
}

impl Outbound {
    /// `patience` is how long a peer may take to answer before its connection is given up.
    pub(crate) fn new(key: Key, advertised: SocketAddr, patience: Duration, metrics: Arc<Metrics>) -> Self {
        let dialler = Dialler { key, advertised, patience, metrics, joining: AtomicBool::new(true) };
        Self { dialler: Arc::new(dialler), queues: HashMap::new(), links: JoinSet::new() }
    }

    /// A joiner logs the peers that it cannot reach. For a member, the failure detector does that.
    pub(crate) fn set_joining(&self, joining: bool) {
        self.dialler.joining.store(joining, Relaxed);
    }

    /// Queues a frame, or drops it. It never waits.
    pub(crate) fn send(&mut self, to: SocketAddr, parcel: Parcel) {
        if self.enqueue(to, parcel).is_none() {
            self.dialler.metrics.dropped_frames.fetch_add(1, Relaxed);
        }
    }

    fn enqueue(&mut self, to: SocketAddr, parcel: Parcel) -> Option<()> {
        if self.queues.get(&to).is_none_or(|queue| queue.frames.is_closed()) {
            self.open(to)?;
        }
        let queue = &self.queues[&to];
        let room = queue.bytes.clone().try_acquire_many_owned(parcel.size.try_into().ok()?).ok()?;
        queue.frames.try_send(Queued { parcel, room }).ok()
    }

    fn open(&mut self, to: SocketAddr) -> Option<()> {
        while self.links.try_join_next().is_some() {}
        self.queues.retain(|_, queue| !queue.frames.is_closed());
        if self.queues.len() >= MAX_PEERS {
            return None;
        }
        let (frames, queued) = mpsc::channel(QUEUE_FRAMES);
        self.links.spawn(Link::new(self.dialler.clone(), to, queued).run());
        self.queues.insert(to, Queue { frames, bytes: Arc::new(Semaphore::new(MAX_FRAME)) });
        Some(())
    }

    /// Gives the last frames, such as the acknowledgement of a removal, a moment to arrive.
    pub(crate) async fn flush(&mut self) {
        self.queues.clear();
        let drained = async { while self.links.join_next().await.is_some() {} };
        let _ = tokio::time::timeout(self.dialler.patience, drained).await;
    }
}
