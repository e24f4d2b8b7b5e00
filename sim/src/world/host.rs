use quorate_core::{Incarnation, Input, Instant, Item, Launcher, Protocol, Rng};

use super::application::Application;
use super::clock::Clock;
use super::disk::Disk;
use super::{Micros, NEVER, SECOND, World};
use crate::scenario::{Declared, Launch};
use crate::{Node, Process};

/// One machine. Its clock and its disk outlive its processes.
#[derive(Clone)]
pub(super) struct Host<P, M> {
    pub(super) clock: Clock,
    pub(super) process: Option<Box<Running<P, M>>>,
    /// The stream of the latest process.
    pub(super) rng: Box<Rng>,
    /// The one entry in the tick heap that counts. Others for this node are stale.
    pub(super) tick_queued: Micros,
    pub(super) starts: u32,
    /// Made at its first use.
    pub(super) disk: Option<Box<Disk>>,
    /// The member that lives here, where members survive their restarts.
    pub(super) member: Option<Incarnation>,
    pub(super) program: Option<Box<Program>>,
}

/// What a step or the supervisor last started on a machine. Like `quorate node`, it may run one process after another.
#[derive(Clone)]
pub(super) struct Program {
    /// How to start another like it.
    pub(super) launch: Launch,
    pub(super) launcher: Launcher<Node>,
    /// Its latest process has stopped, and the launcher will start the next.
    pub(super) is_between_processes: bool,
}

impl<P, M> Host<P, M> {
    pub(super) fn new(origins: &mut Rng) -> Self {
        let clock = Clock::new(origins.below(86_400 * SECOND));
        Self {
            clock,
            process: None,
            rng: Box::new(origins.clone()),
            tick_queued: NEVER,
            starts: 0,
            disk: None,
            member: None,
            program: None,
        }
    }
}

/// A live process, with the simulated application around it.
#[derive(Clone)]
pub(super) struct Running<P, M> {
    pub(super) id: Process,
    pub(super) protocol: P,
    pub(super) next_tick: Option<Instant>,
    /// The time of the last tick, and how many came at that time.
    pub(super) ticks_at: (Micros, u32),
    pub(super) paused_until: Option<Micros>,
    pub(super) backlog: Vec<Waiting<M>>,
    pub(super) work: Declared,
    pub(super) application: Application,
    pub(super) asked_to_leave: bool,
}

/// What queues up during a pause.
#[derive(Clone)]
pub(super) enum Waiting<M> {
    Input(Input<Node, M>),
    Deed { item: Item, ticket: u64 },
}

impl<P, M> Running<P, M> {
    pub(super) fn new(id: Process, protocol: P, work: Declared) -> Self {
        Self {
            id,
            protocol,
            next_tick: None,
            ticks_at: (0, 0),
            paused_until: None,
            backlog: Vec::new(),
            work,
            application: Application::default(),
            asked_to_leave: false,
        }
    }
}

impl<P: Protocol<Address = Node>> World<P> {
    #[inline]
    pub(super) fn running(&mut self, node: Node) -> Option<&mut Running<P, P::Message>> {
        self.hosts.get_mut(node.index())?.process.as_deref_mut()
    }

    pub(super) fn program(&mut self, node: Node) -> Option<&mut Program> {
        self.hosts.get_mut(node.index())?.program.as_deref_mut()
    }

    pub(super) fn is_running(&mut self, process: Process) -> bool {
        self.running(process.address).is_some_and(|running| running.id == process)
    }
}
