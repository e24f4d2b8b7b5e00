//! Holdings that serve nobody: attempts that are bound to fail, and releases that hang.

use std::collections::BTreeMap;
use std::time::Duration;

use quorate_core::{Item, Ratio};

use super::{Ledger, Pid};
use crate::scenario::Action;
use crate::{Node, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::judge) enum Trouble {
    Failing,
    Hung,
}

pub(in crate::judge) struct Mishap {
    pub(in crate::judge) trouble: Trouble,
    pub(in crate::judge) by: Pid,
    /// The start of the attempt, or the request to release.
    pub(in crate::judge) from: Time,
    /// [`Time::MAX`] while the item is still held.
    pub(in crate::judge) until: Time,
    /// It ended after the protocol had asked for the item back.
    pub(in crate::judge) was_released: bool,
}

/// By item, in order.
pub(super) type Mishaps = BTreeMap<Item, Vec<Mishap>>;

impl Ledger {
    pub(in crate::judge) fn mishaps(&self, item: Item) -> &[Mishap] {
        self.mishaps.get(&item).map_or(&[], Vec::as_slice)
    }

    /// Whether `action` keeps `item` from running on `node`. What lasts the grace between failures does run.
    pub(in crate::judge) fn keeps_from_running(&self, action: &Action, node: Node, item: Item) -> bool {
        action.stops_work_after().is_some_and(|after| after < self.terms.capabilities.grace())
            && action.work_fault().is_some_and(|fault| fault.is_on(node) && fault.names(&self.terms.item_name(item)))
    }

    /// `by` has just acquired `item`.
    pub(super) fn notice_doomed_attempt(&mut self, at: Time, by: Pid, item: Item) {
        let node = self[by].id.address;
        if self.history.failures_in_force(at).any(|action| self.keeps_from_running(action, node, item)) {
            self.begin_mishap(
                at,
                item,
                Mishap { trouble: Trouble::Failing, by, from: at, until: Time::MAX, was_released: false },
            );
        }
    }

    pub(super) fn notice_hang(&mut self, at: Time, by: Pid, item: Item) {
        let Some(from) = self[by].held.get(&item).and_then(|held| held.release_asked) else { return };
        self.end_mishap(at, by, item);
        self.begin_mishap(at, item, Mishap { trouble: Trouble::Hung, by, from, until: Time::MAX, was_released: false });
    }

    fn begin_mishap(&mut self, at: Time, item: Item, mishap: Mishap) {
        self.end_running(at, mishap.by, item);
        self[mishap.by].held.entry(item).and_modify(|held| held.is_useless = true);
        self.mishaps.entry(item).or_default().push(mishap);
    }

    pub(super) fn end_mishap(&mut self, at: Time, by: Pid, item: Item) {
        if let Some(was_released) =
            self[by].held.get(&item).filter(|held| held.is_useless).map(|held| held.release_asked.is_some())
            && let Some(mishap) = self.mishaps.get_mut(&item).and_then(|all| all.iter_mut().rfind(|it| it.by == by))
        {
            (mishap.until, mishap.was_released) = (at, was_released);
        }
    }

    /// Whether the release of `item` has used up its deadline, on the fastest clock that there has been.
    pub(super) fn is_overdue(&self, at: Time, by: Pid, item: Item) -> bool {
        let Some(asked) = self[by].held.get(&item).and_then(|held| held.release_asked) else { return false };
        let fastest = self.history.drifts(|_| true).map(|(_, rate, _)| rate).fold(Ratio::ONE, Ratio::max);
        let taken = at.since(asked).saturating_mul(fastest.millionths()) / Ratio::ONE.millionths();
        taken + Duration::from_millis(1) >= self.terms.capabilities.timing.release_deadline()
    }
}
