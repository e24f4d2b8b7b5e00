//! Each machine's disk: when it serves a request, and the steps that stall, fill and wipe it.

mod files;

use std::collections::VecDeque;
use std::time::Duration;

use quorate_core::{DiskAnswer, DiskRequest, Input, Protocol, Rng};

use self::files::Files;
use super::streams::Stream;
use super::tasks::Task;
use super::{Micros, World, micros};
use crate::{Fact, Node, Process};

pub(super) enum DiskFault {
    Stall,
    Fill,
}

#[derive(Clone)]
pub(super) struct Disk {
    files: Files,
    /// The requests of the running process, each with the time from which it can be served.
    queue: VecDeque<(Micros, DiskRequest)>,
    stalled_until: Micros,
    full_until: Micros,
    rng: Rng,
}

impl<P: Protocol<Address = Node>> World<P> {
    fn disk(&mut self, node: Node) -> &mut Disk {
        self.hosts[node.index()].disk.get_or_insert_with(|| {
            let rng = Stream::Disk(node).of(self.setup.seed);
            Box::new(Disk { files: Files::default(), queue: VecDeque::new(), stalled_until: 0, full_until: 0, rng })
        })
    }

    pub(super) fn ask_disk(&mut self, node: Node, request: DiskRequest) {
        if !self.setup.capabilities.disk {
            return self.give_up(format!("{node} used the disk, but the protocol's capabilities do not have `disk`"));
        }
        let (now, latency) = (self.now, &self.setup.scenario.disk.latency);
        // Even the quickest disk takes a moment, so that a process cannot hold time still with it.
        let (least, most) = (micros(*latency.start()).max(1), micros(*latency.end()));
        let disk = self.disk(node);
        let alone = now + least + disk.rng.below(most.saturating_sub(least) + 1);
        let due = disk.queue.back().map_or(alone, |(earlier, _)| alone.max(*earlier));
        disk.queue.push_back((due, request));
        self.backlog += 1;
        self.tasks.add(due, Task::Disk(node));
    }

    /// Each request has a task. One that is left from an earlier process finds nothing due.
    pub(super) fn serve_disk(&mut self, node: Node) {
        let (now, disk) = (self.now, self.disk(node));
        if now < disk.stalled_until {
            let until = disk.stalled_until;
            return self.tasks.add(until, Task::Disk(node));
        }
        let Some((_, DiskRequest { id, file, operation })) = disk.queue.pop_front_if(|(due, _)| *due <= now) else {
            return;
        };
        let outcome = disk.files.perform(file, operation, now < disk.full_until);
        self.backlog -= 1;
        self.recorder.delivered(now, node, node);
        self.offer(node, Input::Disk(DiskAnswer { id, outcome }));
    }

    /// `by` is ending. What it had not synced, even if that was still in the queue, is left to chance.
    pub(super) fn cut_power(&mut self, by: Process) {
        let Some(disk) = self.hosts[by.address.index()].disk.as_deref_mut() else { return };
        self.backlog -= disk.queue.len();
        for (_, DiskRequest { file, operation, .. }) in disk.queue.drain(..) {
            disk.files.begin(file, operation, self.now < disk.full_until);
        }
        for (file, damage) in disk.files.cut_power(&mut disk.rng) {
            let files::Damage { kept, torn, lost } = damage;
            self.recorder.record(self.now, Fact::Unsynced { by, file, kept, torn, lost });
        }
    }

    pub(super) fn begin_disk_fault(&mut self, node: Node, fault: DiskFault, lasting: Duration) {
        let (until, disk) = (self.now.saturating_add(micros(lasting)), self.disk(node));
        let end = match fault {
            DiskFault::Stall => &mut disk.stalled_until,
            DiskFault::Fill => &mut disk.full_until,
        };
        *end = until.max(*end);
    }

    /// The caller ends the process next, and nothing of it may reach the empty disk.
    pub(super) fn wipe(&mut self, node: Node) {
        let disk = self.disk(node);
        disk.files = Files::default();
        self.backlog -= std::mem::take(&mut disk.queue).len();
        self.retire_member(node);
    }
}
