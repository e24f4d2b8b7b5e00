use std::fmt::{self, Debug};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use quorate_core::{Fence, Item};
use tokio::sync::watch;

use super::{Return, WorkRegistry};
use crate::clock;

/// Lets a wait for a lease that never ends use the same timer as any other.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// Why a [`Work`] must end. There will be no third way, so a `match` needs no `_` arm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkEnd {
    /// The item is moving. It is still yours: finish up, then drop the guard, and the next owner starts.
    Release,
    /// The item is lost, and may soon run elsewhere. Stop at once, and write nothing more.
    Revoked,
}

/// The right to run one singleton or shard. Keep it for as long as the item runs, and drop it when that has stopped.
///
/// An item has one guard at a time on a node. A guard that is dropped while the node is still meant to run the item,
/// as after a panic, is a failure: the item is offered again a second later, with the default settings. Under
/// `consensus` it moves to another member at the third failure.
#[must_use = "dropping the guard says that the item does not run"]
pub struct Work {
    registry: Arc<WorkRegistry>,
    item: Item,
    name: String,
    fence: Option<Fence>,
    end: watch::Receiver<Option<WorkEnd>>,
    /// A guard that has once said no must not say yes again when a late renewal lands.
    lapsed: AtomicBool,
    declined: bool,
}

impl Work {
    pub(super) fn new(
        registry: Arc<WorkRegistry>,
        item: Item,
        fence: Option<Fence>,
        end: watch::Receiver<Option<WorkEnd>>,
    ) -> Self {
        Self {
            name: registry.plan().name(item),
            registry,
            item,
            fence,
            end,
            lapsed: AtomicBool::new(false),
            declined: false,
        }
    }

    /// The singleton or shard.
    pub fn item(&self) -> Item {
        self.item
    }

    /// A singleton's name, or `group/number` for a shard.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The token to send with each write, so that a store can refuse an earlier owner. `consensus` always gives one.
    pub fn fence(&self) -> Option<Fence> {
        self.fence
    }

    /// Whether the item may run at this instant. Once false, it stays false.
    ///
    /// It reads the clock, so it is right even after a pause of the process, or while the node's task is starved.
    pub fn is_held(&self) -> bool {
        // The lease is read first: the registry revokes before it stores a lease that is not meant for this guard.
        if clock::monotonic() >= self.registry.lease_expiry() {
            self.lapsed.store(true, Ordering::SeqCst);
        }
        !self.lapsed.load(Ordering::SeqCst) && *self.end.borrow() != Some(WorkEnd::Revoked)
    }

    /// Waits until the item must end, and says how. Safe to cancel.
    pub async fn ended(&self) -> WorkEnd {
        self.wait(Option::is_some).await
    }

    /// Waits until the item is lost, which can also happen during a release. Safe to cancel.
    pub async fn revoked(&self) {
        self.wait(|end| *end == Some(WorkEnd::Revoked)).await;
    }

    /// Says that the item has stopped here, and that another member should run it. This member goes on probation.
    ///
    /// If no other member can run it, it comes back after `down-after`. `vector-clock` offers it here again instead.
    pub fn decline(mut self) {
        self.declined = true;
    }

    async fn wait(&self, wanted: fn(&Option<WorkEnd>) -> bool) -> WorkEnd {
        let mut end = self.end.clone();
        loop {
            let told = *end.borrow_and_update();
            if !self.is_held() {
                return WorkEnd::Revoked;
            }
            if let Some(told) = told.filter(|_| wanted(&told)) {
                return told;
            }
            let left = self.registry.lease_expiry().since(clock::monotonic());
            let _ = tokio::time::timeout(left.min(LONGEST_WAIT), end.changed()).await;
        }
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        let unasked = if self.declined { Return::Declined } else { Return::Dropped };
        self.registry.guard_dropped(self.item, self.is_held().then_some(unasked));
    }
}

impl Debug for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Work").field("name", &self.name).field("fence", &self.fence).finish_non_exhaustive()
    }
}
