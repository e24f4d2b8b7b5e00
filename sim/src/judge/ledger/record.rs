use std::collections::BTreeMap;

use quorate_core::{Founding, Item, Status};

use super::survival::Lineage;
use super::{Cluster, Deployment, Pid};
use crate::scenario::Declared;
use crate::{Ending, Node, Process, Time};

/// What one process says of another, in one byte: a cluster of 10,000 has a hundred million.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::judge) struct Entry(u8);

const STATUS: u8 = 0b111;
const UNREACHABLE: u8 = 0b1000;

impl Entry {
    /// `None` if it was never listed.
    #[inline]
    pub(in crate::judge) fn status(self) -> Option<Status> {
        Status::ALL.get(usize::from(self.0 & STATUS).wrapping_sub(1)).copied()
    }

    #[inline]
    pub(in crate::judge) fn is_listed(self) -> bool {
        self.status().is_some_and(|status| status != Status::Removed)
    }

    #[inline]
    pub(in crate::judge) fn is_reachable(self) -> bool {
        self.0 & UNREACHABLE == 0
    }

    #[inline]
    pub(in crate::judge) fn is_up_and_reachable(self) -> bool {
        self.0 == Status::Up as u8 + 1
    }

    /// Whether a quorum may depend on it.
    #[inline]
    pub(super) fn is_voter(self) -> bool {
        (Status::Up as u8 + 1..=Status::Exiting as u8 + 1).contains(&(self.0 & STATUS))
    }

    /// A member that is new to the view is reachable.
    #[inline]
    pub(super) fn with_status(self, status: Status) -> Self {
        let kept = if self.is_listed() && status != Status::Removed { self.0 & UNREACHABLE } else { 0 };
        Self(kept | (status as u8 + 1))
    }

    #[inline]
    pub(super) fn with_reachable(self, reachable: bool) -> Self {
        Self(self.0 & STATUS | if reachable { 0 } else { UNREACHABLE })
    }
}

#[derive(Default)]
pub(in crate::judge) struct Held {
    /// Where it counts as running, unless its holder is frozen.
    pub(super) running_in: Option<Deployment>,
    /// It is bound to fail soon, or its release has hung, so it serves nobody.
    pub(super) is_useless: bool,
    pub(super) release_asked: Option<Time>,
}

/// Everything that is known about one process.
#[repr(C, align(64))]
pub(in crate::judge) struct Record {
    // A report touches only these five fields of its member, so they share one line of the cache.
    /// Its cluster, and since when.
    pub(in crate::judge) cluster: Option<(Cluster, Time)>,
    /// When anyone first reported it up.
    pub(super) first_up: Option<Time>,
    /// How many other running processes list it, and since when none has.
    pub(super) listed_by: u32,
    pub(super) unlisted_since: Time,
    /// It has reported on a process other than itself.
    pub(super) knows_others: bool,

    pub(in crate::judge) id: Process,
    /// How many processes had the address before it.
    pub(in crate::judge) predecessors: usize,
    pub(in crate::judge) lineage: Lineage,
    /// `None` for one that others name, but that was never seen to start.
    pub(in crate::judge) started: Option<Time>,
    /// It started before any step had fired.
    pub(in crate::judge) initial: bool,
    /// The step that started it gave it settings of its own.
    pub(in crate::judge) has_own_settings: bool,
    pub(in crate::judge) ended: Option<(Time, Ending)>,
    pub(in crate::judge) seeds: Vec<Node>,
    pub(in crate::judge) founding: Founding,
    pub(in crate::judge) roles: Vec<String>,
    /// `None` if it declares all the work.
    pub(super) work: Option<Declared>,
    /// The cluster of its seeds when it started.
    pub(super) heading_for: Option<Cluster>,
    pub(in crate::judge) leader: Option<Pid>,
    pub(in crate::judge) paused: bool,
    pub(in crate::judge) asked_to_leave: Option<Time>,
    /// When an operator declared it down.
    pub(in crate::judge) downed: Option<Time>,
    /// When it first reported itself up.
    pub(in crate::judge) up_since: Option<Time>,
    pub(in crate::judge) first_removed: Option<Time>,
    /// The running processes that follow it, the voters in its view, and those of them that it can reach.
    pub(super) followers: u32,
    pub(super) voters: u32,
    pub(super) reachable_voters: u32,
    pub(in crate::judge) held: BTreeMap<Item, Held>,
    /// By process. It is dropped when the process ends.
    pub(super) view: Vec<Entry>,
}

impl Record {
    pub(super) fn new(id: Process, predecessors: usize) -> Self {
        Self {
            id,
            predecessors,
            lineage: Lineage::default(),
            started: None,
            initial: false,
            has_own_settings: false,
            ended: None,
            seeds: Vec::new(),
            founding: Founding::Never,
            roles: Vec::new(),
            work: None,
            cluster: None,
            heading_for: None,
            leader: None,
            paused: false,
            asked_to_leave: None,
            downed: None,
            first_up: None,
            up_since: None,
            first_removed: None,
            listed_by: 0,
            knows_others: false,
            unlisted_since: Time::MIN,
            followers: 0,
            voters: 0,
            reachable_voters: 0,
            held: BTreeMap::new(),
            view: Vec::new(),
        }
    }

    /// A paused process is running.
    #[inline]
    pub(in crate::judge) fn is_running(&self) -> bool {
        self.started.is_some() && self.ended.is_none()
    }

    #[inline]
    pub(in crate::judge) fn member_of(&self) -> Option<Cluster> {
        self.cluster.map(|(cluster, _)| cluster)
    }

    /// From when anyone reported it up, until it had been removed and no other running process listed it, or the
    /// next process of the same member had started.
    pub(in crate::judge) fn membership(&self) -> Option<(Time, Time)> {
        let removed = self.first_removed.filter(|_| self.listed_by == 0);
        let until = removed.map(|removed| removed.max(self.unlisted_since)).or(self.lineage.succeeded);
        Some((self.first_up?, until.unwrap_or(Time::MAX)))
    }

    /// Its cluster, or else the one that it set out to join.
    #[inline]
    pub(in crate::judge) fn home(&self) -> Option<Cluster> {
        self.member_of().or(self.heading_for)
    }

    #[inline]
    pub(in crate::judge) fn sees(&self, other: Pid) -> Entry {
        self.view.get(other.index()).copied().unwrap_or_default()
    }

    /// The members in its view.
    pub(in crate::judge) fn listed(&self) -> impl Iterator<Item = (Pid, Entry)> + '_ {
        (0..).map(Pid).zip(self.view.iter().copied()).filter(|(_, entry)| entry.is_listed())
    }
}
