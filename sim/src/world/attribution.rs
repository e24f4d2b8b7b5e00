//! For a protocol that names members by address alone, the world works out which process an event is about: the latest
//! at that address from which the reporter can have had news, directly or through others.

use std::collections::BTreeMap;
use std::rc::Rc;

use quorate_core::{Event, Incarnation, Protocol, Status};

use super::World;
use crate::{Node, Process};

/// For each address, how many of its processes the sender of a frame can know of.
pub(super) type KnownStarts = Rc<BTreeMap<Node, usize>>;

#[derive(Clone, Default)]
pub(super) struct Attribution {
    started: BTreeMap<Node, Vec<Process>>,
    reporters: BTreeMap<Node, Reporter>,
}

#[derive(Clone, Default)]
struct Reporter {
    known_starts: KnownStarts,
    listed: BTreeMap<Node, Listing>,
    leader: Option<Process>,
}

#[derive(Clone, Copy)]
struct Listing {
    process: Process,
    status: Status,
    reachable: bool,
}

impl Attribution {
    pub(super) fn start(&mut self, process: Process) {
        let started = self.started.entry(process.address).or_default();
        started.push(process);
        let known_starts = Rc::new(BTreeMap::from([(process.address, started.len())]));
        self.reporters.insert(process.address, Reporter { known_starts, ..Reporter::default() });
    }

    pub(super) fn known_to(&self, sender: Node) -> KnownStarts {
        self.reporters.get(&sender).map(|reporter| reporter.known_starts.clone()).unwrap_or_default()
    }

    pub(super) fn hear(&mut self, receiver: Node, known_starts: &KnownStarts) {
        let Some(reporter) = self.reporters.get_mut(&receiver) else { return };
        for (&node, &count) in known_starts.iter() {
            if reporter.known_starts.get(&node).is_none_or(|&known| known < count) {
                Rc::make_mut(&mut reporter.known_starts).insert(node, count);
            }
        }
    }

    /// `event` with its process filled in, after any events that retire an earlier process at the address.
    pub(super) fn attribute(&mut self, by: Process, event: Event<Node>) -> Vec<Event<Node>> {
        let reporter = self.reporters.entry(by.address).or_default();
        let latest = |reporter: &Reporter, node: Node| latest_known(&self.started, reporter, node);
        match event {
            Event::Member { member, status } => {
                let process = latest(reporter, member.address);
                let earlier = reporter.listed.remove(&member.address);
                if status != Status::Removed {
                    let reachable = earlier.is_none_or(|listing| listing.reachable || listing.process != process);
                    reporter.listed.insert(member.address, Listing { process, status, reachable });
                }
                let retired =
                    earlier.filter(|listing| listing.process != process).map(|listing| removal(listing.process));
                retired.into_iter().chain([Event::Member { member: process, status }]).collect()
            }
            Event::Reachability { member, reachable } => {
                let process = latest(reporter, member.address);
                let mut events = reporter.relabel(process);
                reporter.listed.entry(member.address).and_modify(|listing| listing.reachable = reachable);
                events.push(Event::Reachability { member: process, reachable });
                events
            }
            Event::Leader(leader) => {
                reporter.leader = leader.map(|leader| latest(reporter, leader.address));
                vec![Event::Leader(reporter.leader)]
            }
            Event::Promoted { member, decision } => {
                vec![Event::Promoted { member: latest(reporter, member.address), decision }]
            }
            other => vec![other],
        }
    }

    /// The events that bring a view up to date with restarts that its protocol never noticed.
    fn catch_up(&mut self, node: Node) -> Vec<Event<Node>> {
        let Some(reporter) = self.reporters.get_mut(&node) else { return Vec::new() };
        let latest: Vec<Process> =
            reporter.listed.keys().map(|&node| latest_known(&self.started, reporter, node)).collect();
        let mut events: Vec<Event<Node>> = latest.into_iter().flat_map(|process| reporter.relabel(process)).collect();
        let leader = reporter.leader.map(|leader| latest_known(&self.started, reporter, leader.address));
        events.extend((leader != reporter.leader).then_some(Event::Leader(leader)));
        events
    }
}

impl Reporter {
    /// Moves the listing at `process`'s address over to it.
    fn relabel(&mut self, process: Process) -> Vec<Event<Node>> {
        let Some(listing) = self.listed.get_mut(&process.address).filter(|listing| listing.process != process) else {
            return Vec::new();
        };
        let earlier = std::mem::replace(&mut listing.process, process);
        let mut events = vec![removal(earlier), Event::Member { member: process, status: listing.status }];
        events.extend((!listing.reachable).then_some(Event::Reachability { member: process, reachable: false }));
        events
    }
}

fn removal(member: Process) -> Event<Node> {
    Event::Member { member, status: Status::Removed }
}

/// With no news at all, as of a seed listed at the start, it is what it already lists there or the newest process.
fn latest_known(started: &BTreeMap<Node, Vec<Process>>, reporter: &Reporter, node: Node) -> Process {
    let processes = started.get(&node).map_or(&[][..], Vec::as_slice);
    let heard = reporter.known_starts.get(&node).and_then(|count| processes.get(count - 1));
    let listed = reporter.listed.get(&node).map(|listing| &listing.process);
    heard.or(listed).or(processes.last()).copied().unwrap_or(Process::new(node, Incarnation(0)))
}

impl<P: Protocol<Address = Node>> World<P> {
    /// Called at the end of the run, before views are compared.
    pub(super) fn settle_attribution(&mut self) {
        let Some(mut attribution) = self.attribution.take() else { return };
        let running: Vec<Process> = self.hosts.iter().filter_map(|host| Some(host.process.as_ref()?.id)).collect();
        for process in running {
            attribution.catch_up(process.address).into_iter().for_each(|event| self.report(process, event));
            self.recorder.end_step();
        }
    }
}
