//! Tells the application what the protocol decided: the view, the work guards, the events and the log.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use quorate_core::{Instant, WallTime};

use super::log;
use crate::events::Feed;
use crate::node::Node;
use crate::{Change, Event, Exit, MemberId, View, WorkAction, clock};

pub(crate) struct Publisher {
    node: Arc<Node>,
    feed: Feed,
    /// The incarnation that has started and not yet stopped.
    running: Option<MemberId>,
    seq: u64,
    unsent: Vec<Event>,
}

impl Publisher {
    pub(crate) fn new(node: Arc<Node>, feed: Feed) -> Self {
        Self { node, feed, running: None, seq: 0, unsent: Vec::new() }
    }

    pub(super) fn begin(&mut self, id: MemberId) {
        self.running = Some(id);
        self.node.state.send_modify(|state| (state.id, state.was_listed) = (id, false));
    }

    pub(super) fn show(&self, view: View) {
        if *self.node.state().view != view {
            self.node.state.send_modify(|state| {
                state.was_listed |= view.member(state.id).is_some();
                state.view = Arc::new(view);
            });
        }
    }

    /// Reports one step, and leaves `changes` empty. With an `exit`, it is the incarnation's last.
    pub(super) fn publish(
        &mut self,
        at: WallTime,
        changes: &mut Vec<Change>,
        lease: Option<Instant>,
        exit: Option<Exit>,
        is_logged_elsewhere: bool,
    ) {
        let Some(node) = self.running else { return };
        if let Some(exit) = exit {
            let revoke = |item| Change::Work { item, action: WorkAction::Revoke, fence: None };
            changes.extend(self.node.registry.held().into_iter().map(revoke));
            changes.push(Change::Stopped(exit));
            self.show(View::default());
            self.running = None;
        }
        self.node.registry.apply(changes, lease);
        self.seq += 1;
        if changes.is_empty() {
            return;
        }
        let revoked = changes.iter().filter(|change| matches!(change, Change::Work { action: WorkAction::Revoke, .. }));
        self.node.metrics.revocations.fetch_add(revoked.count() as u64, Relaxed);
        if !is_logged_elsewhere || self.running.is_none() {
            log::step(node, changes, self.node.registry.plan());
        }
        let (at, seq) = (clock::system_time(at), self.seq);
        self.unsent.extend(changes.drain(..).map(|change| Event { at, seq, node, change }));
    }

    /// Sends the events published since the last call, as one batch.
    pub(super) fn send_events(&mut self) {
        if !self.unsent.is_empty() {
            // It fails when nobody listens.
            let _ = self.feed.send(std::mem::take(&mut self.unsent).into());
        }
    }

    /// Ends the node. Only the first call counts.
    pub(super) fn finish(&mut self, exit: Exit) {
        self.publish(clock::now().wall, &mut Vec::new(), None, Some(exit.clone()), false);
        self.send_events();
        self.node.registry.close();
        self.node.state.send_modify(|state| _ = state.exit.get_or_insert(exit));
    }
}

/// However the driver's task ends, even by a panic or with its runtime, no guard stays held and nobody waits for ever.
impl Drop for Publisher {
    fn drop(&mut self) {
        self.finish(Exit::Aborted);
        self.node.state.send_modify(|state| state.closed = true);
    }
}
