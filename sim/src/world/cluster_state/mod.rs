//! What the world needs to know of the processes' reports: who leads, who holds what, and whether the cluster has
//! formed. The judge keeps its own ledger, so that a change to a checker cannot move a seed.

mod affiliation;

use std::collections::{BTreeMap, BTreeSet};

use quorate_core::{Capabilities, Fence, Founding, Item, Status};

use crate::roster::Roster;
use crate::{Fact, Node, Process, Scenario, WorkAction};

/// Clusters are numbered in order of founding.
type ClusterId = u32;
/// The clusters that serve the same users, by the number of the first. Only a founding outright starts another.
pub(super) type DeploymentId = usize;

// What one process says of another fits one byte, as a cluster of 10,000 has a hundred million such pairs.
const EVER_LISTED: u8 = 1;
const LISTED: u8 = 2;
const UP: u8 = 4;
const UNREACHABLE: u8 = 8;
const UP_AND_REACHABLE: u8 = EVER_LISTED | LISTED | UP;

#[derive(Clone, Default)]
pub(super) struct ClusterState {
    initial_nodes: u64,
    items: usize,
    work_role: Option<String>,
    incarnations: bool,
    any_step_fired: bool,

    /// In order of first mention. A `usize` below is a place in this list.
    processes: Vec<Reported>,
    /// Beside `processes`, because each report reads its member's, and these stay in the cache.
    ties: Vec<Ties>,
    roster: Roster<usize>,
    /// Counted as they change, so that asking whether the cluster has formed costs nothing.
    up_pairs: u64,

    held: BTreeMap<(usize, Item), Option<Fence>>,
    releasing: BTreeSet<(usize, Item)>,
    holder_counts: BTreeMap<Item, u32>,

    /// By cluster.
    deployments: Vec<DeploymentId>,
    /// It called itself up in this step. Whether it is alone shows only once the step has reported its members.
    maybe_founder: Option<usize>,
}

#[derive(Clone)]
struct Reported {
    id: Process,
    started: bool,
    running: bool,
    may_work: bool,
    only_joins: bool,
    leader: Option<Process>,
    view: Vec<u8>,
    /// The cluster of its seeds when it started.
    heading_for: Option<ClusterId>,
}

#[derive(Clone, Copy, Default)]
struct Ties {
    cluster: Option<ClusterId>,
    /// It has reported on a process other than itself.
    knows_others: bool,
}

impl Reported {
    fn new(id: Process) -> Self {
        let (started, running, may_work, only_joins, leader, view, heading_for) = Default::default();
        Self { id, started, running, may_work, only_joins, leader, view, heading_for }
    }
}

impl ClusterState {
    pub(super) fn new(scenario: &Scenario, capabilities: &Capabilities, items: usize) -> Self {
        Self {
            initial_nodes: u64::from(scenario.nodes),
            items: if capabilities.work { items } else { 0 },
            work_role: scenario.work.role.clone(),
            incarnations: capabilities.incarnations,
            ..Self::default()
        }
    }

    /// Whether the initial nodes all see each other up, and each item that can be placed has one settled owner.
    pub(super) fn is_formed(&self) -> bool {
        self.up_pairs == self.initial_nodes * self.initial_nodes
            && self.releasing.is_empty()
            && self.held.len() == self.holder_counts.len()
            && (self.held.len() >= self.items || !self.processes.iter().any(|it| it.running && it.may_work))
    }

    /// The running node that most running nodes follow, and the lowest of those.
    pub(super) fn leader(&self) -> Option<Node> {
        let mut followers: BTreeMap<Node, usize> = BTreeMap::new();
        for leader in self.processes.iter().filter(|it| it.running).filter_map(|it| it.leader) {
            if self.find(leader).is_some_and(|leader| self.processes[leader].running) {
                *followers.entry(leader.address).or_default() += 1;
            }
        }
        followers.into_iter().rev().max_by_key(|&(_, count)| count).map(|(node, _)| node)
    }

    /// In order, and without repeats.
    pub(super) fn addresses_listed_by(&self, process: Process) -> BTreeSet<Node> {
        let listed = self.find(process).into_iter().flat_map(|by| self.listed(by));
        listed.map(|member| self.processes[member].id.address).collect()
    }

    pub(super) fn holdings(&self) -> Vec<(Process, Item)> {
        self.held.keys().map(|&(by, item)| (self.processes[by].id, item)).collect()
    }

    pub(super) fn fence_of(&self, process: Process, item: Item) -> Option<Fence> {
        *self.held.get(&(self.find(process)?, item))?
    }

    pub(super) fn apply(&mut self, fact: &Fact) {
        self.any_step_fired |= matches!(fact, Fact::Step { ignored: None, .. });
        let Some(id) = fact.by() else { return };
        let by = self.intern(id);
        if matches!(fact, Fact::Promote { .. } | Fact::Work { .. } | Fact::Stop { .. }) {
            self.notice_founder();
        }
        match *fact {
            Fact::Start { ref seeds, founding, ref roles, .. } => {
                let process = &mut self.processes[by];
                (process.started, process.running, process.leader) = (true, true, None);
                process.may_work = self.work_role.as_ref().is_none_or(|role| roles.contains(role));
                process.only_joins = founding == Founding::Never && seeds.iter().any(|&seed| seed != id.address);
                // A member that has survived its restart is in a cluster already.
                if self.ties[by].cluster.is_none() {
                    self.place_newcomer(by, seeds, founding);
                }
            }
            Fact::Member { member, status, .. } => self.apply_member(id, member, status),
            Fact::Reachability { member, reachable, .. } => {
                self.update_view(by, member, |was| if reachable { was & !UNREACHABLE } else { was | UNREACHABLE });
            }
            Fact::Leader { leader, .. } => self.processes[by].leader = leader,
            Fact::Work { item, action: WorkAction::Acquire, fence, .. } => {
                self.let_go(by, item);
                self.held.insert((by, item), fence);
                *self.holder_counts.entry(item).or_default() += 1;
            }
            Fact::Work { item, action: WorkAction::Release, .. } => {
                self.releasing.extend(self.held.contains_key(&(by, item)).then_some((by, item)));
            }
            Fact::Work { action: WorkAction::Hung, .. } => {}
            Fact::Work { item, .. } => self.let_go(by, item),
            Fact::Stop { .. } => self.stop(by),
            _ => {}
        }
    }

    #[inline]
    pub(super) fn apply_member(&mut self, by: Process, member: Process, status: Status) {
        let by = self.intern(by);
        if status == Status::Removed {
            self.update_view(by, member, |_| EVER_LISTED);
            return;
        }
        let now = if status == Status::Up { UP_AND_REACHABLE } else { EVER_LISTED | LISTED };
        // A member that is new to the view is reachable.
        let member = self.update_view(by, member, |was| if was & LISTED == 0 { now } else { now | was & UNREACHABLE });
        self.notice_listing(by, member, status);
    }

    #[inline]
    fn update_view(&mut self, by: usize, member: Process, update: impl FnOnce(u8) -> u8) -> usize {
        let member = self.intern(member);
        let count = self.processes.len().max(self.initial_nodes as usize);
        self.ties[by].knows_others |= by != member;
        let view = &mut self.processes[by].view;
        if view.len() <= member {
            view.resize(count, 0);
        }
        self.up_pairs -= u64::from(view[member] == UP_AND_REACHABLE);
        view[member] = update(view[member]);
        self.up_pairs += u64::from(view[member] == UP_AND_REACHABLE);
        member
    }

    fn let_go(&mut self, by: usize, item: Item) {
        self.releasing.remove(&(by, item));
        if self.held.remove(&(by, item)).is_some()
            && let Some(count @ 2..) = self.holder_counts.remove(&item)
        {
            self.holder_counts.insert(item, count - 1);
        }
    }

    fn stop(&mut self, by: usize) {
        while let Some((&(_, item), _)) = self.held.range((by, Item(0))..(by + 1, Item(0))).next() {
            self.let_go(by, item);
        }
        self.up_pairs -= self.processes[by].view.iter().filter(|&&seen| seen == UP_AND_REACHABLE).count() as u64;
        self.keep_only_invitations(by);
        self.processes[by].running = false;
    }

    #[inline]
    fn find(&self, process: Process) -> Option<usize> {
        self.roster.find(process)
    }

    #[inline]
    fn intern(&mut self, process: Process) -> usize {
        self.find(process).unwrap_or_else(|| self.add(process))
    }

    #[cold]
    fn add(&mut self, process: Process) -> usize {
        self.roster.add(process, self.processes.len());
        self.processes.push(Reported::new(process));
        self.ties.push(Ties::default());
        self.processes.len() - 1
    }
}
