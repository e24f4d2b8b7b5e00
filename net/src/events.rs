use std::net::SocketAddr;
use std::sync::Arc;
use std::time::SystemTime;

use quorate_core::{Fence, Item, Status};
use tokio::sync::broadcast::{self, error::RecvError};

use crate::{Exit, MemberId};

/// How many batches a reader may fall behind. A batch has whole steps, since one step can move every shard.
const BACKLOG: usize = 4096;

pub(crate) type Feed = broadcast::Sender<Arc<[Event]>>;

pub(crate) fn feed() -> Feed {
    Feed::new(BACKLOG)
}

/// Something that a node saw or did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// When, by the wall clock.
    pub at: SystemTime,
    /// The number of the protocol step that caused it. It grows for as long as the node runs.
    pub seq: u64,
    /// The node itself. Its incarnation changes when it rejoins.
    pub node: MemberId,
    /// What happened.
    pub change: Change,
}

/// What an [`Event`] says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum Change {
    /// An incarnation began with an empty view, and with these seeds resolved so far.
    #[non_exhaustive]
    Started { seeds: Vec<SocketAddr> },
    /// A member, perhaps the node itself, is new to the view or has a new status.
    #[non_exhaustive]
    Member { member: MemberId, status: Status },
    /// A member went silent, or is heard again.
    #[non_exhaustive]
    Reachability { member: MemberId, reachable: bool },
    /// The node has a new leader, or none.
    Leader(Option<MemberId>),
    /// The node, as leader, made a member up. `decision` numbers that act in `consensus`.
    #[non_exhaustive]
    Promoted { member: MemberId, decision: Option<u64> },
    /// The node took on the view `number` of `consensus`. Members with the same view have the same `digest`.
    #[non_exhaustive]
    View { number: u64, digest: u64 },
    /// An item moved on in its life on this node. To run work, use [`Cluster::next_work`](crate::Cluster::next_work).
    #[non_exhaustive]
    Work { item: Item, action: WorkAction, fence: Option<Fence> },
    /// The incarnation ended. Nothing follows, unless the node rejoins or was [superseded](Exit::Superseded).
    Stopped(Exit),
}

/// A stage in the life of a singleton or shard on one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WorkAction {
    /// The node owns it from now on.
    Acquire,
    /// The application is asked to wind it down.
    Release,
    /// The application has done so.
    Released,
    /// The node has lost it.
    Revoke,
}

impl WorkAction {
    /// The `action` in trace lines.
    pub fn name(self) -> &'static str {
        match self {
            Self::Acquire => "acquire",
            Self::Release => "release",
            Self::Released => "released",
            Self::Revoke => "revoke",
        }
    }
}

/// A reader fell so far behind that events were dropped. Take a fresh [`view`](crate::Cluster::view) and read on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the reader lagged, and missed {batches} batches of events")]
#[non_exhaustive]
pub struct Lagged {
    /// How many batches are lost. Each had the events of one or more protocol steps.
    pub batches: u64,
}

/// A node's events, in order. The node never waits for a reader.
#[derive(Debug)]
pub struct Events {
    batches: broadcast::Receiver<Arc<[Event]>>,
    batch: Arc<[Event]>,
    read: usize,
}

impl Events {
    pub(crate) fn new(feed: &Feed) -> Self {
        Self { batches: feed.subscribe(), batch: Arc::default(), read: 0 }
    }

    /// The next event, or `None` once the node has stopped and all are read. Safe to cancel.
    pub async fn next(&mut self) -> Option<Result<Event, Lagged>> {
        while self.read == self.batch.len() {
            match self.batches.recv().await {
                Ok(batch) => (self.batch, self.read) = (batch, 0),
                Err(RecvError::Lagged(batches)) => return Some(Err(Lagged { batches })),
                Err(RecvError::Closed) => return None,
            }
        }
        self.read += 1;
        Some(Ok(self.batch[self.read - 1].clone()))
    }
}

#[cfg(test)]
mod tests {
    use quorate_core::Incarnation;

    use super::*;

    #[tokio::test]
    async fn a_slow_reader_is_told_how_much_it_missed_and_reads_on() {
        let feed = feed();
        let mut events = Events::new(&feed);
        let node = MemberId::new(([127, 0, 0, 1], 1).into(), Incarnation(1));
        for seq in 0..BACKLOG as u64 + 3 {
            feed.send([Event { at: SystemTime::UNIX_EPOCH, seq, node, change: Change::Leader(None) }].into()).unwrap();
        }
        assert_eq!(events.next().await, Some(Err(Lagged { batches: 3 })));
        assert_eq!(events.next().await.unwrap().unwrap().seq, 3);
    }
}
