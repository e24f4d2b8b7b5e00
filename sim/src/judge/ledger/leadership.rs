//! Whether anyone leads: a process that regards itself as leader, and that half of its members follow and answer.

use std::collections::BTreeSet;

use super::{Ledger, Pid};
use crate::Time;

pub(super) struct Leadership {
    claimants: BTreeSet<Pid>,
    vacant_since: Option<Time>,
}

impl Default for Leadership {
    fn default() -> Self {
        Self { claimants: BTreeSet::new(), vacant_since: Some(Time::ZERO) }
    }
}

impl Ledger {
    /// True if `by` no longer leads itself.
    pub(super) fn follow(&mut self, by: Pid, leader: Option<Pid>) -> bool {
        if let Some(before) = std::mem::replace(&mut self[by].leader, leader) {
            self[before].followers -= 1;
        }
        if let Some(leader) = leader {
            self[leader].followers += 1;
        }
        if leader == Some(by) {
            self.leadership.claimants.insert(by);
            return false;
        }
        self.leadership.claimants.remove(&by)
    }

    pub(super) fn notice_vacancy(&mut self, at: Time) {
        let leads = |&pid: &Pid| self[pid].followers.min(self[pid].reachable_voters) * 2 >= self[pid].voters.max(1);
        let is_vacant = !self.leadership.claimants.iter().any(leads);
        self.leadership.vacant_since = is_vacant.then(|| self.leadership.vacant_since.unwrap_or(at.max(Time::ZERO)));
    }

    pub(super) fn leaderless_since(&self) -> Option<Time> {
        let first_start = self.deployments().map(|deployment| self.began(deployment)).min()?;
        self.terms.need_leader().ok().and(self.leadership.vacant_since).map(|since| since.max(first_start))
    }
}
