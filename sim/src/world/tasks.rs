use std::collections::BTreeMap;

use quorate_core::Item;

use super::{Micros, NEVER};
use crate::{Node, Process};

/// Something that the world, rather than a protocol, does at a set time.
#[derive(Clone)]
pub(super) enum Task {
    Boot(Node),
    Step {
        index: usize,
        repeats_left: u32,
    },
    /// The frames that waited for the steps at a cue go on their way.
    SendHeld,
    Resume(Process),
    /// The launcher follows a process with another, unless the node has had more `starts` by then.
    Relaunch {
        node: Node,
        starts: u32,
    },
    Supervise {
        node: Node,
        starts: u32,
    },
    Disk(Node),
    Deed {
        process: Process,
        item: Item,
        ticket: u64,
    },
}

/// Tasks by time. At one time, steps go first and in file order; the rest go in the order that they were added.
#[derive(Clone)]
pub(super) struct TaskQueue {
    tasks: BTreeMap<(Micros, usize, u64), Task>,
    added: u64,
    next_at: Micros,
}

impl Default for TaskQueue {
    fn default() -> Self {
        Self { tasks: BTreeMap::new(), added: 0, next_at: NEVER }
    }
}

impl TaskQueue {
    pub(super) fn add(&mut self, at: Micros, task: Task) {
        let rank = if let Task::Step { index, .. } = task { index } else { usize::MAX };
        self.added += 1;
        self.tasks.insert((at, rank, self.added), task);
        self.next_at = self.next_at.min(at);
    }

    #[inline]
    pub(super) fn next_at(&self) -> Micros {
        self.next_at
    }

    pub(super) fn pop(&mut self) -> Option<Task> {
        let (_, task) = self.tasks.pop_first()?;
        self.next_at = self.tasks.first_key_value().map_or(NEVER, |(key, _)| key.0);
        Some(task)
    }
}
