//! What the driver shares with handles, the control service and the HTTP port.

use std::net::SocketAddr;
use std::sync::Arc;

use quorate_core::{Command, Item, ItemState, Refusal, Status, WorkPlan};
use tokio::sync::{Notify, RwLock, mpsc, oneshot, watch};

use crate::metrics::Metrics;
use crate::work::WorkRegistry;
use crate::{Exit, MemberId, View, Wait, clock};

pub(crate) struct Node {
    pub(crate) state: watch::Sender<State>,
    pub(crate) registry: Arc<WorkRegistry>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) abort: Notify,
    /// Read-locked by whoever still owes an operator a reply, which the driver waits for before it closes the ports.
    pub(crate) replies: RwLock<()>,
    orders: mpsc::Sender<Order>,
}

#[derive(Clone)]
pub(crate) struct State {
    pub(crate) id: MemberId,
    pub(crate) view: Arc<View>,
    /// A view has listed this incarnation, so one that does not has removed it.
    pub(crate) was_listed: bool,
    /// Set once the last incarnation has ended.
    pub(crate) exit: Option<Exit>,
    /// Set after `exit`, once the last frames are out and the ports are free.
    pub(crate) closed: bool,
}

pub(crate) struct Order {
    pub(crate) command: Command<SocketAddr>,
    pub(crate) reply: oneshot::Sender<Result<(), Refusal>>,
}

impl State {
    pub(crate) fn status(&self) -> Status {
        let unlisted = if self.was_listed || self.exit.is_some() { Status::Removed } else { Status::Joining };
        self.view.member(self.id).map_or(unlisted, |member| member.status)
    }

    /// Why it cannot run work, if it cannot. The wait for old leases does not count: it ends by itself, and a rollout
    /// that waited for it would only be slower.
    pub(crate) fn hindrance(&self) -> Option<String> {
        match (self.status(), self.view.wait()) {
            (Status::Up, None | Some(Wait::OldLeases)) => None,
            (status, None | Some(Wait::OldLeases)) => Some(status.to_string()),
            (status, Some(wait)) => Some(format!("{status}: {wait}")),
        }
    }

    /// The work of all members, given the node's `own`.
    pub(crate) fn work<'a>(&'a self, own: &'a WorkPlan) -> &'a WorkPlan {
        self.view.work().unwrap_or(own)
    }

    /// Those of the items that are in `state`. A node that is no member knows of none.
    pub(crate) fn items_in(&self, state: ItemState, own: &WorkPlan) -> impl Iterator<Item = Item> {
        let is_member = !matches!(self.status(), Status::Joining | Status::Removed);
        self.work(own).items().filter(move |&item| is_member && self.view.state(item) == state)
    }
}

impl Node {
    pub(crate) fn new(id: MemberId, registry: Arc<WorkRegistry>) -> (Arc<Self>, mpsc::Receiver<Order>) {
        let (orders, inbox) = mpsc::channel(16);
        let state =
            watch::Sender::new(State { id, view: Arc::default(), was_listed: false, exit: None, closed: false });
        let (metrics, abort, replies) = Default::default();
        (Arc::new(Self { state, registry, metrics, abort, replies, orders }), inbox)
    }

    pub(crate) fn state(&self) -> State {
        self.state.borrow().clone()
    }

    /// Waits for the first state in which `find` finds something.
    pub(crate) async fn wait_for<T>(&self, mut find: impl FnMut(&State) -> Option<T>) -> T {
        let mut states = self.state.subscribe();
        loop {
            let state = states.borrow_and_update().clone();
            if let Some(found) = find(&state) {
                return found;
            }
            // This fails only without a sender, and `self` has one.
            let _ = states.changed().await;
        }
    }

    pub(crate) async fn command(&self, command: Command<SocketAddr>) -> Result<(), Refusal> {
        let (reply, answer) = oneshot::channel();
        self.orders.send(Order { command, reply }).await.map_err(|_| Refusal::NotAMember)?;
        answer.await.unwrap_or(Err(Refusal::NotAMember))
    }

    pub(crate) async fn leave(&self) -> Exit {
        // It is refused only if the node is already leaving, or has stopped. Either way there will be an exit.
        let _ = self.command(Command::Leave).await;
        self.wait_for(|state| state.exit.clone()).await
    }

    pub(crate) async fn recover(&self) -> Result<(), Refusal> {
        self.command(Command::Recover { generation: clock::generation() }).await
    }

    pub(crate) async fn raise_generation(&self, generation: u64) -> Result<(), Refusal> {
        self.command(Command::RaiseGeneration(generation)).await?;
        let asked = self.state().id;
        let outcome = |state: &State| match state.view.generation() {
            Some(reached) if reached >= generation => Some(Ok(())),
            // The request lives in the incarnation that took it.
            Some(_) if state.id == asked => None,
            _ => Some(Err(Refusal::NotAMember)),
        };
        self.wait_for(outcome).await
    }
}
