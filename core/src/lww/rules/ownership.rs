//! Work follows from the local view. A new owner does not wait for the old one, unless that one is leaving.

use std::collections::BTreeSet;

use crate::lww::gate::Gate;
use crate::lww::node::{Node, Out};
use crate::lww::record::State;
use crate::lww::table::Table;
use crate::parts::holdings::Hold;
use crate::{Address, Item, WorkPlan};

#[derive(Clone, Debug)]
pub(in crate::lww) struct Placement<A> {
    plan: WorkPlan,
    /// By item.
    owners: Vec<Option<A>>,
    singletons_stale: bool,
}

impl<A: Address> Placement<A> {
    pub(in crate::lww) fn new(plan: WorkPlan) -> Self {
        Self { owners: vec![None; plan.len()], plan, singletons_stale: false }
    }

    pub(in crate::lww) fn owners(&self) -> impl Iterator<Item = Option<A>> {
        self.owners.iter().copied()
    }

    pub(super) fn reexamine_singletons(&mut self) {
        self.singletons_stale = true;
    }

    /// Another member's coming up is no occasion, so a newcomer with a singleton's role can end up as a second host.
    pub(super) fn note_change(&mut self, own: bool, old: Option<State>, new: Option<State>) {
        let came_up = own && new == Some(State::Up);
        let departs = [old, new].into_iter().flatten().any(State::is_departing);
        self.singletons_stale |= came_up || departs || new.is_none_or(State::is_tombstone);
    }

    /// With `wait_for_leavers`, a leaver's items stay its own until it is removed.
    fn update(&mut self, table: &Table<A>, wait_for_leavers: bool) {
        let stays = |owner: Option<A>| {
            wait_for_leavers && owner.and_then(|owner| table.state(owner)).is_some_and(State::is_departing)
        };
        let singletons_stale = std::mem::take(&mut self.singletons_stale);
        for group in self.plan.groups().iter().filter(|group| group.is_sharded() || singletons_stale) {
            let hosting =
                table.entries().filter(|(_, entry)| entry.hosting).filter_map(|(_, entry)| entry.record.as_ref());
            let eligible = hosting.filter(|record| group.admits(&record.profile));
            let hosts: Vec<A> = if group.is_sharded() {
                eligible.map(|record| record.address).collect()
            } else {
                eligible.filter(|record| record.state == State::Up).map(|record| record.address).take(1).collect()
            };
            for (number, item) in group.items().enumerate() {
                let owner = &mut self.owners[item.index()];
                if !stays(*owner) {
                    *owner = number.checked_rem(hosts.len()).map(|index| hosts[index]);
                }
            }
        }
    }
}

impl<A: Address, G: Gate<A>> Node<A, G> {
    pub(super) fn place_work(&mut self, out: &mut Out<A>) {
        if self.placement.plan.is_empty() {
            return;
        }
        self.placement.update(&self.table, self.shakes_hands());
        match self.table.own().state {
            State::Up => self.follow_placement(out),
            State::Leaving => {
                let holdings = self.custody.holdings();
                let running: BTreeSet<Item> =
                    holdings.items().filter(|&item| holdings.get(item) == Some(Hold::Running)).collect();
                self.custody.release_if(|item| !running.contains(&item), out);
            }
            _ => self.custody.release_if(|_| true, out),
        }
    }

    /// Giving work up is always safe, so only taking it waits at the gate.
    fn follow_placement(&mut self, out: &mut Out<A>) {
        let own = self.table.own_address();
        let Placement { plan, owners, .. } = &self.placement;
        self.custody.release_if(|item| owners[item.index()] != Some(own), out);
        let may_take_singletons = self.may_decide_on(own);
        let may_take_shards = !self.gate.doubts().any(|doubt| self.bears_on_rank(doubt));
        let open =
            plan.groups().iter().filter(|group| if group.is_sharded() { may_take_shards } else { may_take_singletons });
        for item in open.flat_map(|group| group.items()).filter(|item| owners[item.index()] == Some(own)) {
            self.custody.claim(item, None, self.now.monotonic, out);
        }
    }
}
