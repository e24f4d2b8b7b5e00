//! Which promotions a promoter had not heard of.

use std::collections::BTreeSet;
use std::rc::Rc;

use quorate_core::Status;

use super::{Cluster, Ledger, Pid};
use crate::{Process, Time};

#[derive(Clone)]
pub(in crate::judge) struct Promotion {
    pub(in crate::judge) at: Time,
    pub(in crate::judge) by: Pid,
    pub(in crate::judge) member: Pid,
    /// Who regarded themselves as leader at that moment.
    pub(in crate::judge) leaders: Rc<[Pid]>,
    seq: u64,
}

#[derive(Default)]
pub(super) struct Promotions {
    /// Those whose member nobody has reported removed. A newcomer never hears of the others.
    live: Vec<Promotion>,
    announced: BTreeSet<(Option<Cluster>, u64, Process)>,
}

impl Promotions {
    /// `new` is the same member as `old`.
    pub(super) fn rename(&mut self, old: Pid, new: Pid) {
        self.live.iter_mut().filter(|promotion| promotion.member == old).for_each(|promotion| promotion.member = new);
    }
}

impl Ledger {
    /// The earlier promotions that `by` has missed, or `None` if this decision was announced before.
    pub(super) fn promote(
        &mut self,
        at: Time,
        seq: u64,
        by: Pid,
        member: Pid,
        decision: Option<u64>,
    ) -> Option<Vec<Promotion>> {
        self.notice_founder(at);
        let (home, id) = (self[by].home(), self[member].id);
        if decision.is_some_and(|decision| !self.promotions.announced.insert((home, decision, id))) {
            return None;
        }
        self.readmit(member);
        // The promotions of one step are one act, which is judged at its first.
        if let Some(same_act) = self.promotions.live.last().filter(|last| last.seq == seq).cloned() {
            self.promotions.live.push(Promotion { member, ..same_act });
            return Some(Vec::new());
        }
        let mut live = std::mem::take(&mut self.promotions.live);
        live.retain(|earlier| self[earlier.member].first_removed.is_none());
        let missed = live
            .iter()
            .filter(|earlier| self[earlier.by].home() == home && !self.knows_of(by, earlier))
            .cloned()
            .collect();
        let leaders = self.running().filter(|&pid| self.leads_itself(pid)).collect();
        live.push(Promotion { at, by, member, leaders, seq });
        self.promotions.live = live;
        Some(missed)
    }

    /// `recover` accepts the loss of whatever only the dead knew.
    pub(super) fn forget_lost_promotions(&mut self, survivor: Pid) {
        let mut live = std::mem::take(&mut self.promotions.live);
        live.retain(|promotion| {
            self[promotion.by].home() != self[survivor].home()
                || self.running().any(|pid| self.knows_of(pid, promotion))
        });
        self.promotions.live = live;
    }

    fn knows_of(&self, pid: Pid, promotion: &Promotion) -> bool {
        self[pid].sees(promotion.member).status() >= Some(Status::Up)
    }
}
