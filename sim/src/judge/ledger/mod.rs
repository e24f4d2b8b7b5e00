//! Every process's view and holdings, rebuilt from the observation stream.

mod clusters;
mod declarations;
mod history;
mod leadership;
mod mishaps;
mod ownership;
mod promotions;
mod queries;
mod record;
mod survival;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

use quorate_core::{Fence, Item, Refusal, Status};

use self::promotions::Promotions;
use self::record::Held;
use super::RunTerms;
use crate::roster::Roster;
use crate::scenario::Action;
use crate::{Ending, Fact, Observation, Process, Time, WorkAction};

pub(super) use clusters::{Cluster, Deployment};
pub(super) use history::{Fired, History};
pub(super) use mishaps::{Mishap, Trouble};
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
pub(super) enum LedgerChange<'a> {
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
    /// An item that was held is released, is revoked or fails.
    LetGo {
        by: Pid,
        item: Item,
        action: WorkAction,
        /// It was to be released, and the deadline for that had come.
        was_overdue: bool,
    },
    /// It no longer regards itself as leader.
    Deposed(Pid),
    View {
        by: Pid,
        number: u64,
        digest: u64,
    },
    Refused {
        by: Pid,
        refusal: Refusal,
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
    pub(super) terms: RunTerms,
    pub(super) history: History,
    pub(super) never_formed: bool,
    records: Vec<Record>,
    roster: Roster<Pid>,
    running: BTreeSet<Pid>,
    holders: BTreeMap<Item, Vec<Pid>>,
    promotions: Promotions,
    clusters: clusters::Clusters,
    ownership: ownership::Ownership,
    mishaps: mishaps::Mishaps,
    leadership: leadership::Leadership,
    removals: survival::Removals,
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
    pub(super) fn new(terms: RunTerms) -> Self {
        Self {
            terms,
            history: History::default(),
            never_formed: false,
            records: Vec::new(),
            roster: Roster::default(),
            running: BTreeSet::new(),
            holders: BTreeMap::new(),
            promotions: Promotions::default(),
            clusters: clusters::Clusters::default(),
            ownership: ownership::Ownership::default(),
            mishaps: mishaps::Mishaps::new(),
            leadership: leadership::Leadership::default(),
            removals: survival::Removals::new(),
        }
    }

    /// `None` if no checker needs to hear of it.
    #[inline]
    pub(super) fn apply<'a>(&mut self, observation: &'a Observation) -> Option<LedgerChange<'a>> {
        let Fact::Member { by, member, status } = observation.fact else { return self.apply_other(observation) };
        let by = self.intern(by);
        self.member(observation.at, by, member, status)
    }

    #[inline(never)]
    fn apply_other<'a>(&mut self, observation: &'a Observation) -> Option<LedgerChange<'a>> {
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
            Fact::Start { ref seeds, founding, ref roles, work, .. } => {
                let predecessor = self.latest_at(self[by].id.address);
                let by = self.starter(at, self[by].id);
                let initial = self.history.is_untouched();
                let node = self[by].id.address;
                self[by].has_own_settings = match self.history.just_launched().filter(|launch| launch.node == node) {
                    Some(launch) => !launch.settings.is_empty(),
                    None => predecessor.is_some_and(|predecessor| self[predecessor].has_own_settings),
                };
                let record = &mut self[by];
                (record.started, record.initial, record.founding) = (Some(at), initial, founding);
                (record.seeds, record.roles, record.work) = (seeds.clone(), roles.clone(), work);
                self.running.insert(by);
                if self[by].cluster.is_none() {
                    self.place_newcomer(at, by);
                }
            }
            Fact::Reachability { member, reachable, .. } => {
                let member = self.intern(member);
                self.set_entry(at, by, member, self[by].sees(member).with_reachable(reachable));
                return (!reachable).then_some(LedgerChange::Unreachable { by, member });
            }
            Fact::Leader { leader, .. } => {
                let leader = leader.map(|leader| self.intern(leader));
                return self.follow(by, leader).then_some(LedgerChange::Deposed(by));
            }
            Fact::View { number, digest, .. } => {
                self.notice_founder(at);
                return Some(LedgerChange::View { by, number, digest });
            }
            Fact::Promote { member, decision, .. } => {
                let member = self.intern(member);
                return self.promote(at, seq, by, member, decision).map(|missed| LedgerChange::Promote {
                    by,
                    member,
                    missed,
                });
            }
            Fact::Work { item, action, fence, .. } => return self.work(at, by, item, action, fence),
            Fact::Refused { refusal, .. } => {
                self.history.refused(by, refusal);
                return Some(LedgerChange::Refused { by, refusal });
            }
            Fact::Resume { .. } => {
                self[by].paused = false;
                self.held_by(by).into_iter().for_each(|item| self.begin_running(at, by, item));
                return Some(LedgerChange::Resume(by));
            }
            Fact::Stop { ref ending, .. } => return Some(self.stop(at, by, ending)),
            Fact::Event { .. } | Fact::Command { .. } | Fact::Answer { .. } | Fact::Unsynced { .. } => {}
            Fact::Member { .. } | Fact::Step { .. } | Fact::Spent { .. } | Fact::Frame { .. } | Fact::Log { .. } => {}
        }
        None
    }

    fn step(&mut self, at: Time, seq: u64, action: &Action) {
        let latest = action.node().and_then(|node| self.latest_at(node));
        let running = latest.filter(|&pid| self[pid].is_running());
        match (action, running) {
            (Action::Leave { .. }, Some(pid)) => _ = self[pid].asked_to_leave.get_or_insert(at),
            (Action::Down { .. }, Some(pid)) => _ = self[pid].downed.get_or_insert(at),
            (&Action::Pause { lasting, .. }, Some(pid)) => {
                self[pid].paused = true;
                // A design is meant to sit a shorter pause out.
                if lasting >= self.terms.capabilities.timing.down_after {
                    self.held_by(pid).into_iter().for_each(|item| self.end_running(at, pid, item));
                }
            }
            // What clients ask is no fault, and excuses nothing.
            (Action::Command { .. }, _) => return,
            (Action::Wipe { .. }, _) => latest.into_iter().for_each(|pid| self[pid].lineage.was_wiped = true),
            (Action::Recover { .. }, Some(pid)) => self.forget_lost_promotions(pid),
            _ => {}
        }
        self.history.fired(at, seq, action, latest);
    }

    #[inline]
    fn member(&mut self, at: Time, by: Pid, member: Process, status: Status) -> Option<LedgerChange<'static>> {
        let member = self.intern(member);
        let reuses_names = self.terms.capabilities.durable_members && !self.terms.capabilities.incarnations;
        let is_old_news = reuses_names && self.take_old_news(at, by, member, status);
        if is_old_news && status == Status::Removed {
            return None;
        }
        let entry = self[by].sees(member);
        self.set_entry(at, by, member, entry.with_status(status));
        if entry.with_status(status).is_voter() {
            self[member].first_up.get_or_insert(at);
            if by == member {
                self[member].up_since.get_or_insert(at);
            }
        }
        if status == Status::Removed {
            self[member].first_removed.get_or_insert(at);
        } else {
            self.notice_listing(at, by, member, status);
        }
        let before = entry.status().filter(|_| !is_old_news);
        (!is_old_news || status < Status::Down).then_some(LedgerChange::Member { by, member, before, status })
    }

    #[inline(always)]
    fn set_entry(&mut self, at: Time, by: Pid, member: Pid, entry: Entry) {
        let count = self.records.len().max(self.terms.initial_nodes as usize);
        let view = &mut self[by].view;
        if view.len() <= member.index() {
            view.resize(count, Entry::default());
        }
        let before = std::mem::replace(&mut view[member.index()], entry);
        let record = &mut self[by];
        record.knows_others |= by != member;
        let answers = |entry: Entry| u32::from(entry.is_voter() && entry.is_reachable());
        record.voters = record.voters + u32::from(entry.is_voter()) - u32::from(before.is_voter());
        record.reachable_voters = record.reachable_voters + answers(entry) - answers(before);
        if by != member && entry.is_listed() != before.is_listed() {
            self.count_listing(at, member, entry.is_listed());
        }
    }

    #[inline]
    fn count_listing(&mut self, at: Time, member: Pid, is_listed: bool) {
        let record = &mut self[member];
        if is_listed {
            record.listed_by += 1;
        } else {
            (record.listed_by, record.unlisted_since) = (record.listed_by - 1, at);
        }
    }

    fn held_by(&self, pid: Pid) -> Vec<Item> {
        self[pid].held.keys().copied().collect()
    }

    fn work(
        &mut self,
        at: Time,
        by: Pid,
        item: Item,
        action: WorkAction,
        fence: Option<Fence>,
    ) -> Option<LedgerChange<'static>> {
        self.notice_founder(at);
        match action {
            WorkAction::Acquire => {
                self.let_go(at, by, item);
                self[by].held.insert(item, Held::default());
                self.notice_doomed_attempt(at, by, item);
                self.begin_running(at, by, item);
                self.count_move(at, by, item);
                self.holders.entry(item).or_default().push(by);
                Some(LedgerChange::Acquire { by, item, fence })
            }
            WorkAction::Release => {
                self[by].held.get_mut(&item)?.release_asked.get_or_insert(at);
                None
            }
            WorkAction::Hung => {
                self.notice_hang(at, by, item);
                None
            }
            WorkAction::Released | WorkAction::Revoke | WorkAction::Failed => {
                let was_overdue = action == WorkAction::Revoke && self.is_overdue(at, by, item);
                let was_held = self.let_go(at, by, item);
                self.ownership.revocations += u64::from(was_held && action == WorkAction::Revoke && at >= Time::ZERO);
                was_held.then_some(LedgerChange::LetGo { by, item, action, was_overdue })
            }
        }
    }

    fn let_go(&mut self, at: Time, by: Pid, item: Item) -> bool {
        self.end_running(at, by, item);
        self.end_mishap(at, by, item);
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

    fn stop<'a>(&mut self, at: Time, by: Pid, ending: &'a Ending) -> LedgerChange<'a> {
        self.notice_founder(at);
        let held = self.held_by(by);
        for &item in &held {
            self.let_go(at, by, item);
        }
        self.remember_invitations(by);
        self.follow(by, None);
        for (member, entry) in (0..).map(Pid).zip(std::mem::take(&mut self[by].view)) {
            if entry.is_listed() && member != by {
                self.count_listing(at, member, false);
            }
        }
        self[by].ended = Some((at, ending.clone()));
        self.running.remove(&by);
        LedgerChange::Stop { by, ending, held }
    }

    pub(super) fn end_step(&mut self, at: Time) {
        self.notice_founder(at);
        self.notice_vacancy(at);
    }

    #[inline]
    pub(super) fn find(&self, process: Process) -> Option<Pid> {
        self.roster.find(process)
    }

    #[inline]
    fn intern(&mut self, process: Process) -> Pid {
        self.find(process).unwrap_or_else(|| self.add(process))
    }

    #[cold]
    fn add(&mut self, process: Process) -> Pid {
        let (pid, node) = (Pid(self.records.len() as u32), process.address);
        self.records.push(Record::new(process, self.processes_at(node).len()));
        self.roster.add(process, pid);
        pid
    }
}
