//! The simulated application: it runs the items that it is given, winds them down, and fails or hangs where a step
//! says so. Items are numbered as in the whole scenario here, and only the protocol sees a process's own numbers.

use std::collections::BTreeMap;

use quorate_core::{Command, Fence, Input, Item, Protocol};

use super::host::Waiting;
use super::tasks::Task;
use super::{Micros, NEVER, World, micros};
use crate::scenario::Action;
use crate::{Fact, Node, Process, WorkAction};

/// So that a protocol which starts an item again at once cannot hold time still.
const QUICKEST_FAILURE: Micros = 1000;

/// What the application is about to do with an item, unless an order overtakes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Deed {
    Release,
    Fail,
    Decline,
}

/// The application of one process.
#[derive(Clone, Default)]
pub(super) struct Application {
    /// Each with its ticket. A task with any other ticket is void.
    pending: BTreeMap<Item, (Deed, u64)>,
}

/// The `fail`, `decline` and `hang` steps in force, each with its end.
pub(super) type WorkFaults = Vec<(Action, Micros)>;

impl<P: Protocol<Address = Node>> World<P> {
    /// The item that the process on `node` knows as `own`.
    pub(super) fn item_of(&self, node: Node, own: Item) -> Item {
        let process = self.hosts[node.index()].process.as_ref();
        process.map_or(own, |process| process.work.renumber(own, self.all_work))
    }

    pub(super) fn acquire(&mut self, by: Process, item: Item, fence: Option<Fence>) {
        self.recorder.record(self.now, Fact::Work { by, item, action: WorkAction::Acquire, fence });
        self.doom(by, item);
    }

    pub(super) fn revoke(&mut self, by: Process, item: Item) {
        self.running(by.address).map(|process| process.application.pending.remove(&item));
        self.record_work(by, item, WorkAction::Revoke);
    }

    pub(super) fn begin_release(&mut self, by: Process, item: Item) {
        self.record_work(by, item, WorkAction::Release);
        // While the cluster forms there is nothing to wind down yet, so a slow hand-off cannot hold time zero up.
        let handoff = if self.now < self.zero { 0 } else { micros(self.setup.scenario.work.handoff) };
        if self.pending(by, item) != Some(Deed::Release) {
            self.plan(by, item, Deed::Release, handoff);
        }
    }

    /// What already runs is struck as if it had started now.
    pub(super) fn begin_work_fault(&mut self, action: Action) {
        let until = action.lasting().map_or(NEVER, |lasting| self.now.saturating_add(micros(lasting)));
        self.work_faults.retain(|(other, end)| self.now < *end && (*other != action || until < *end));
        self.work_faults.push((action, until));
        for (by, item) in self.recorder.cluster.holdings() {
            self.doom(by, item);
        }
    }

    fn faults_on(&self, node: Node, item: Item) -> impl Iterator<Item = &(Action, Micros)> {
        self.work_faults.iter().filter(move |(action, until)| {
            let strikes = action.work_fault().is_some_and(|it| it.is_on(node) && it.names(&self.work.name(item)));
            self.now < *until && strikes
        })
    }

    fn doom(&mut self, by: Process, item: Item) {
        let stops = self.faults_on(by.address, item).filter_map(|(action, _)| {
            Some((
                action.stops_work_after()?,
                if matches!(action, Action::Decline(_)) { Deed::Decline } else { Deed::Fail },
            ))
        });
        if let Some((after, deed)) = stops.min_by_key(|&(after, _)| after)
            && self.pending(by, item).is_none()
        {
            self.plan(by, item, deed, micros(after).max(QUICKEST_FAILURE));
        }
    }

    fn pending(&mut self, by: Process, item: Item) -> Option<Deed> {
        self.running(by.address)?.application.pending.get(&item).map(|&(deed, _)| deed)
    }

    fn plan(&mut self, by: Process, item: Item, deed: Deed, after: Micros) {
        self.tickets += 1;
        let ticket = self.tickets;
        let Some(application) = self.running(by.address).map(|process| &mut process.application) else { return };
        application.pending.insert(item, (deed, ticket));
        self.tasks.add(self.now.saturating_add(after), Task::Deed { process: by, item, ticket });
    }

    pub(super) fn do_deed(&mut self, id: Process, item: Item, ticket: u64) {
        let hangs = self.faults_on(id.address, item).filter(|(action, _)| matches!(action, Action::Hang(_)));
        let (hangs_until, all) = (hangs.map(|&(_, until)| until).max(), self.all_work);
        let Some(process) = self.running(id.address).filter(|process| process.id == id) else { return };
        let Some(&(deed, _)) = process.application.pending.get(&item).filter(|it| it.1 == ticket) else { return };
        if process.paused_until.is_some() {
            process.backlog.push(Waiting::Deed { item, ticket });
            self.backlog += 1;
            return;
        }
        if let Some(until) = hangs_until.filter(|_| deed == Deed::Release) {
            if until != NEVER {
                self.tasks.add(until, Task::Deed { process: id, item, ticket });
            }
            // This is no step of the protocol, so after a pause it must not pass for the first one.
            return self.record_work(id, item, WorkAction::Hung);
        }
        process.application.pending.remove(&item);
        let own = all.renumber(item, process.work);
        let (action, command) = match deed {
            Deed::Release => (WorkAction::Released, Command::Released(own)),
            Deed::Fail => (WorkAction::Failed, Command::Failed(own)),
            Deed::Decline => (WorkAction::Failed, Command::Decline(own)),
        };
        self.record_work(id, item, action);
        self.step(id.address, Input::Command(command));
    }

    fn record_work(&mut self, by: Process, item: Item, action: WorkAction) {
        let fence = self.recorder.cluster.fence_of(by, item);
        self.recorder.record(self.now, Fact::Work { by, item, action, fence });
    }
}
