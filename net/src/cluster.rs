use std::fmt::{self, Debug};
use std::net::SocketAddr;
use std::sync::Arc;

use quorate_core::{Command, Item, Refusal, Status, WorkPlan};
use tokio::sync::broadcast::WeakSender;

use crate::events::{self, Event};
use crate::node::Node;
use crate::{Builder, Events, Exit, Member, MemberId, View, Work, metrics};

/// A handle on a running member. Clones share it.
///
/// Call [`leave`](Self::leave) before the program ends. Dropping the last handle is an [`abort`](Self::abort).
#[derive(Clone)]
pub struct Cluster(Arc<Handle>);

struct Handle {
    node: Arc<Node>,
    feed: WeakSender<Arc<[Event]>>,
    http: Option<SocketAddr>,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.node.abort.notify_one();
    }
}

impl Cluster {
    /// Describes a member that listens on `HOST:PORT`. Port 0 picks a free one.
    pub fn builder(listen: impl ToString) -> Builder {
        Builder::new(listen.to_string())
    }

    pub(crate) fn new(node: Arc<Node>, feed: WeakSender<Arc<[Event]>>, http: Option<SocketAddr>) -> Self {
        Self(Arc::new(Handle { node, feed, http }))
    }

    /// This node's advertised address and present incarnation.
    pub fn id(&self) -> MemberId {
        self.0.node.state.borrow().id
    }

    /// This node's status in its own view.
    pub fn status(&self) -> Status {
        self.0.node.state.borrow().status()
    }

    /// The singletons and shard groups that it was started with.
    pub fn plan(&self) -> &WorkPlan {
        self.0.node.registry.plan()
    }

    /// Where the HTTP port is bound, if there is one.
    pub fn http_address(&self) -> Option<SocketAddr> {
        self.0.http
    }

    /// Whether this node is up and has a quorum, which is what `/ready` says. If not, [`View::wait`] says why.
    pub fn is_ready(&self) -> bool {
        self.0.node.state().hindrance().is_none()
    }

    /// Waits until this node is up, or says how it ended instead. It waits for as long as the seeds are silent.
    pub async fn up(&self) -> Result<(), Exit> {
        self.view_where(|view| view.member(self.id()).is_some_and(|member| member.status == Status::Up)).await.map(drop)
    }

    /// A snapshot of the members, the leader and the owners of work. It is cheap, and empty once the node has stopped.
    pub fn view(&self) -> Arc<View> {
        self.0.node.state.borrow().view.clone()
    }

    /// Waits for a view that meets `condition`, or says how the node ended instead. Brief views may be skipped.
    pub async fn view_where(&self, mut condition: impl FnMut(&View) -> bool) -> Result<Arc<View>, Exit> {
        let found = self.0.node.wait_for(|state| match &state.exit {
            Some(exit) => Some(Err(exit.clone())),
            None => condition(&state.view).then(|| Ok(state.view.clone())),
        });
        found.await
    }

    /// The events from now on. Take a [`view`](Self::view) after this call, and nothing falls between the two.
    pub fn events(&self) -> Events {
        Events::new(&self.0.feed.upgrade().unwrap_or_else(events::feed))
    }

    /// Where `item` is placed, for routing. While it moves, there may be no owner, or one that has not started it.
    pub fn owner(&self, item: Item) -> Option<Member> {
        self.view().owner(item).cloned()
    }

    /// The [`owner`](Self::owner) of the shard of `group` that `key` belongs to. `None` also if there is no such group.
    pub fn owner_of_key(&self, group: &str, key: impl AsRef<[u8]>) -> Option<Member> {
        self.owner(self.plan().shard_for(group, key.as_ref())?)
    }

    /// Waits for the next singleton or shard to run here, or returns `None` once the node has stopped. Safe to cancel.
    pub async fn next_work(&self) -> Option<Work> {
        self.0.node.registry.next_work().await
    }

    /// Hands all work over, leaves the cluster, and says how that ended. It takes at most `leave-deadline`.
    ///
    /// Keep serving [`Work`] guards meanwhile. The leave goes on if this future is dropped.
    pub async fn leave(&self) -> Exit {
        self.0.node.leave().await;
        self.stopped().await
    }

    /// Revokes all work and stops at once. The others find out as they would of a crash.
    pub async fn abort(&self) -> Exit {
        self.0.node.abort.notify_one();
        self.stopped().await
    }

    /// Waits until the node has stopped, for whatever reason, and its ports are free.
    pub async fn stopped(&self) -> Exit {
        self.0.node.wait_for(|state| state.exit.clone().filter(|_| state.closed)).await
    }

    /// Declares the member at `address` dead. `Ok` means that this is under way. It needs a quorum.
    pub async fn down(&self, address: SocketAddr) -> Result<(), Refusal> {
        self.0.node.command(Command::Down(address)).await
    }

    /// Goes on with the survivors after the quorum is gone for good. It polls them for `unreachable-after` first.
    ///
    /// It is refused if a live cluster answers. If the missing members still run out of reach, this makes two clusters
    /// that both place the same work. Starting all the seeds needs no such care, and no command.
    pub async fn recover(&self) -> Result<(), Refusal> {
        self.0.node.recover().await
    }

    /// Raises the generation of the cluster's fences, as when a store has seen a higher one. At most `i64::MAX`.
    ///
    /// It returns once the cluster has decided that, for which it waits through a lost quorum. Every item is then
    /// released, and starts again with a new fence.
    pub async fn raise_generation(&self, generation: u64) -> Result<(), Refusal> {
        self.0.node.raise_generation(generation).await
    }

    /// The node's metrics in Prometheus's text format, for a service that has an HTTP server of its own.
    pub fn metrics(&self) -> String {
        metrics::render(&self.0.node)
    }
}

impl Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("id", &self.id()).field("status", &self.status()).finish_non_exhaustive()
    }
}
