//! Every process's view and holdings, rebuilt from the observation stream.

mod clusters;
mod history;
mod promotions;
mod queries;
mod record;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

use quorate_core::{Fence, Item, Status};

use self::promotions::Promotions;
use self::record::Held;
use super::Terms;
use crate::scenario::Action;
use crate::{Ending, Fact, Observation, Process, Time, WorkAction};

pub(crate) use clusters::Cluster;
pub(super) use history::{Fired, History, Moment};
pub(super) use promotions::Promotion;
pub(super) use record::{Entry, Record};

/// A process's place in the ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pid(u32);

impl Pid {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// What an observation did to the ledger, which already shows the result.
pub(super) enum Change<'a> {
    Member {
        by: Pid,
        member: Pid,
        before: Option<Status>,
        status: Status,
    },
    Unreachable {
        by: Pid,
        member: Pid,
    },
    /// `missed` are the cluster's earlier promotions that `by` did not have in its view.
    Promote {
        by: Pid,
        member: Pid,
        missed: Vec<Promotion>,
    },
    Acquire {
        by: Pid,
        item: Item,
        fence: Option<Fence>,
    },
    /// An item that was held is released or revoked.
    LetGo {
        by: Pid,
        item: Item,
        action: WorkAction,
    },
    Resume(Pid),
    Stop {
        by: Pid,
        ending: &'a Ending,
        held: Vec<Item>,
    },
    Affiliated(Pid),
    EndOfStep,
}

pub(super) struct Ledger {
    pub(super) terms: Terms,
    pub(super) history: History,
    pub(super) never_formed: bool,
    records: Vec<Record>,
    /// By node number, oldest first.
    by_node: Vec<Vec<Pid>>,
    /// Those beyond the node numbers, which only a confused protocol names.
    strangers: BTreeMap<Process, Pid>,
    running: BTreeSet<Pid>,
    holders: BTreeMap<Item, Vec<Pid>>,
    promotions: Promotions,
    clusters: clusters::Clusters,
}

impl Index<Pid> for Ledger {
    type Output = Record;

    #[inline]
    fn index(&self, pid: Pid) -> &Record {
        &self.records[pid.index()]
    }
}

impl IndexMut<Pid> for Ledger {
    #[inline]
    fn index_mut(&mut self, pid: Pid) -> &mut Record {
        &mut self.records[pid.index()]
    }
}

impl Ledger {
    pub(super) fn new(terms: Terms) -> Self {
        Self {
            terms,
            history: History::default(),
            never_formed: false,
            records: Vec::new(),
            by_node: Vec::new(),
            strangers: BTreeMap::new(),
            running: BTreeSet::new(),
            holders: BTreeMap::new(),
            promotions: Promotions::default(),
            clusters: clusters::Clusters::default(),
        }
    }

    /// `None` if no checker needs to hear of it.
    pub(super) fn apply<'a>(&mut self, observation: &'a Observation) -> Option<Change<'a>> {
        let Observation { at, seq, ref fact } = *observation;
        let Some(by) = fact.by().map(|by| self.intern(by)) else {
            match fact {
                Fact::Step { action, ignored: None } => self.step(at, seq, action),
                Fact::Spent { step } => self.history.spent(at, *step),
                _ => {}
            }
            return None;
        };
        match *fact {
            Fact::Start { ref seeds, founding, ref roles, .. } => {
                let initial = self.history.is_untouched();
                self[by].has_own_settings =
                    self.history.just_launched().is_some_and(|launch| !launch.settings.is_empty());
                let record = &mut self[by];
                (record.started, record.initial, record.founding) = (Some(at), initial, founding);
                (record.seeds, record.roles) = (seeds.clone(), roles.clone());
                self.running.insert(by);
                self.history.started(at, by);
                self.place_newcomer(at, by);
            }
            Fact::Member { member, status, .. } => return Some(self.member(at, by, member, status)),
            Fact::Reachability { member, reachable, .. } => {
                let member = self.intern(member);
                self.set_entry(by, member, self[by].sees(member).with_reachable(reachable));
                return (!reachable).then_some(Change::Unreachable { by, member });
            }
            Fact::Leader { leader, .. } => self[by].leader = leader.map(|leader| self.intern(leader)),
            Fact::Promote { member, decision, .. } => {
                let member = self.intern(member);
                return self.promote(at, seq, by, member, decision).map(|missed| Change::Promote {
                    by,
                    member,
                    missed,
                });
            }
            Fact::Work { item, action, fence, .. } => return self.work(at, by, item, action, fence),
            Fact::Refused { refusal, .. } => self.history.refused(by, refusal),
            Fact::Resume { .. } => {
                self[by].paused = false;
                return Some(Change::Resume(by));
            }
            Fact::Stop { ref ending, .. } => return Some(self.stop(at, by, ending)),
            Fact::Step { .. } | Fact::Spent { .. } | Fact::Frame { .. } => {}
        }
        None
    }

    fn step(&mut self, at: Time, seq: u64, action: &Action) {
        let latest = action.node().and_then(|node| self.latest_at(node));
        let running = latest.filter(|&pid| self[pid].is_running());
        match (action, running) {
            (Action::Leave { .. }, Some(pid)) => _ = self[pid].asked_to_leave.get_or_insert(at),
            (Action::Pause { .. }, Some(pid)) => self[pid].paused = true,
            (Action::Recover { .. }, Some(pid)) => self.forget_lost_promotions(pid),
            _ => {}
        }
        self.history.fired(at, seq, action, latest, running.is_some());
    }

    #[inline]
    fn member(&mut self, at: Time, by: Pid, member: Process, status: Status) -> Change<'static> {
        let member = self.intern(member);
        let entry = self[by].sees(member);
        self.set_entry(by, member, entry.with_status(status));
        if status == Status::Removed {
            self[member].removed_somewhere = true;
        } else {
            self.notice_listing(at, by, member, status);
        }
        Change::Member { by, member, before: entry.status(), status }
    }

    #[inline]
    fn set_entry(&mut self, by: Pid, member: Pid, entry: Entry) {
        let count = self.records.len();
        let view = &mut self[by].view;
        if view.len() <= member.index() {
            view.resize(count, Entry::default());
        }
        view[member.index()] = entry;
    }

    fn work(
        &mut self,
        at: Time,
        by: Pid,
        item: Item,
        action: WorkAction,
        fence: Option<Fence>,
    ) -> Option<Change<'static>> {
        self.notice_founder(at);
        match action {
            WorkAction::Acquire => {
                self.let_go(by, item);
                self[by].held.insert(item, Held { releasing: false });
                self.holders.entry(item).or_default().push(by);
                Some(Change::Acquire { by, item, fence })
            }
            WorkAction::Release => {
                self[by].held.get_mut(&item)?.releasing = true;
                None
            }
            WorkAction::Released | WorkAction::Revoke => {
                self.let_go(by, item).then_some(Change::LetGo { by, item, action })
            }
        }
    }

    fn let_go(&mut self, by: Pid, item: Item) -> bool {
        if self[by].held.remove(&item).is_none() {
            return false;
        }
        let holders = self.holders.entry(item).or_default();
        holders.retain(|&holder| holder != by);
        if holders.is_empty() {
            self.holders.remove(&item);
        }
        true
    }

    fn stop<'a>(&mut self, at: Time, by: Pid, ending: &'a Ending) -> Change<'a> {
        self.notice_founder(at);
        let held: Vec<Item> = self[by].held.keys().copied().collect();
        for &item in &held {
            self.let_go(by, item);
        }
        self.remember_invitations(by);
        self[by].view = Vec::new();
        self[by].ended = Some((at, ending.clone()));
        self.running.remove(&by);
        self.history.stopped(by);
        Change::Stop { by, ending, held }
    }

    pub(super) fn end_step(&mut self, at: Time) {
        self.notice_founder(at);
    }

    #[inline]
    pub(super) fn find(&self, process: Process) -> Option<Pid> {
        match self.by_node.get(process.address.index()) {
            Some(pids) => pids.iter().rev().copied().find(|&pid| self[pid].id == process),
            None => self.strangers.get(&process).copied(),
        }
    }

    #[inline]
    fn intern(&mut self, process: Process) -> Pid {
        self.find(process).unwrap_or_else(|| self.add(process))
    }

    #[cold]
    fn add(&mut self, process: Process) -> Pid {
        let (pid, node) = (Pid(self.records.len() as u32), process.address);
        self.records.push(Record::new(process, self.processes_at(node).len()));
        if node.0 > crate::Node::MAX_NUMBER {
            self.strangers.insert(process, pid);
        } else {
            self.by_node.resize(self.by_node.len().max(node.index() + 1), Vec::new());
            self.by_node[node.index()].push(pid);
        }
        pid
    }
}
