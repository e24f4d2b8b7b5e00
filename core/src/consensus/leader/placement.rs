//! Which grants the next view changes. An item leaves its owner in two ways only: the owner reports it released, or
//! the owner is removed, and then the item waits for what may be left of its lease.
//!
//! An item that waits has no owner. An heir that died meanwhile would cost another whole wait.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::balance::{Loads, Occasion, Trust};
use crate::consensus::Config;
use crate::consensus::frames::{AgreedView, Entry, Grant, MemberList, Release};
use crate::consensus::replica::lease::Failovers;
use crate::{Address, Group, Instant, Item, MemberId, Ratio, Status};

const DECLINES_AT_ONCE: usize = 3;

/// A member that may be given work.
pub(super) struct Host<'a, A> {
    pub(super) entry: &'a Entry<A>,
    pub(super) trust: Trust,
    /// It should lose the work that it has.
    pub(super) is_failing: bool,
}

/// What the leader knows as it places work.
pub(super) struct Placement<'a, A> {
    pub(super) view: &'a AgreedView<A>,
    /// The members of the next view.
    pub(super) members: &'a MemberList<A>,
    /// Oldest first.
    pub(super) hosts: Vec<Host<'a, A>>,
    pub(super) released: &'a BTreeMap<Item, Release>,
    /// The members that the next view removes, each with the moment after which none of its stamps is confirmed.
    pub(super) removed: BTreeMap<A, Instant>,
    pub(super) pardoned: BTreeSet<MemberId<A>>,
    /// Every item needs a new fence.
    pub(super) regrants_all: bool,
    pub(super) failovers: &'a Failovers,
    pub(super) config: &'a Config,
    pub(super) now: Instant,
    /// Every host that is not unfit has been heard from since then.
    pub(super) all_heard_at: Option<Instant>,
}

impl<A: Address> Placement<'_, A> {
    pub(super) fn changes(&self) -> Vec<(Item, Grant<A>)> {
        let table = &self.view.work;
        let plans: BTreeMap<_, _> = table.plans.iter().map(|(id, plan)| (*id, plan.groups_by_name())).collect();
        let mut changes = Vec::new();
        for group in table.items.groups() {
            let may_run = |host: &&Host<'_, A>| {
                let declared = plans.get(&host.entry.plan).and_then(|groups| groups.get(group.name()));
                declared.is_some_and(|declared| declared.admits(&host.entry.profile))
            };
            let mut grants = self.tidied_grants(group);
            if !self.stays_put(group, &grants) {
                self.place(&mut grants, &self.hosts.iter().filter(may_run).collect::<Vec<_>>());
            }
            changes.extend(grants.into_iter().filter(|(item, grant)| table.grant(*item) != Some(grant)));
        }
        changes
    }

    /// The group's grants without what no longer matters. A member that joins later cannot tell that a wait is over.
    fn tidied_grants(&self, group: &Group) -> Vec<(Item, Grant<A>)> {
        let tidy = |item: Item| {
            let mut grant = self.view.work.grant(item)?.clone();
            grant.declined_by.retain(|&member| self.members.contains(member) && !self.pardoned.contains(&member));
            if self.has_waited(&grant) {
                grant.wait = Ratio::ZERO;
            }
            Some((item, grant))
        };
        group.items().filter_map(tidy).collect()
    }

    fn has_waited(&self, grant: &Grant<A>) -> bool {
        self.failovers.was_over_by(grant, self.all_heard_at, self.config)
    }

    /// Spares a cluster with many singletons from weighing every host for each of them.
    fn stays_put(&self, group: &Group, grants: &[(Item, Grant<A>)]) -> bool {
        let [(item, grant)] = grants else { return false };
        let is_sound = |host: &Host<'_, A>| Some(host.entry.id.address) == grant.owner && !host.is_failing;
        !(group.is_sharded() || self.regrants_all || grant.releasing || self.is_free(*item, grant))
            && self.hosts.iter().any(is_sound)
    }

    fn is_free(&self, item: Item, grant: &Grant<A>) -> bool {
        grant.owner.is_none_or(|owner| self.released.contains_key(&item) || self.removed.contains_key(&owner))
    }

    fn occasion(&self, grant: &Grant<A>) -> Occasion {
        let is_leaving = |owner: A| self.view.members.at(owner).is_some_and(|entry| entry.status >= Status::Leaving);
        if grant.owner.is_some_and(is_leaving) { Occasion::HandOver } else { Occasion::Move }
    }

    fn place(&self, grants: &mut [(Item, Grant<A>)], hosts: &[&Host<'_, A>]) {
        let index_of: BTreeMap<A, usize> = (0..hosts.len()).map(|host| (hosts[host].entry.id.address, host)).collect();
        let (mut free, mut moving, mut kept) = (Vec::new(), Vec::new(), vec![Vec::new(); hosts.len()]);
        for (index, (item, grant)) in grants.iter().enumerate() {
            match grant.owner.and_then(|owner| index_of.get(&owner)) {
                _ if self.is_free(*item, grant) => free.push(index),
                Some(&host) if !(grant.releasing || self.regrants_all) => kept[host].push(index),
                _ => moving.push(index),
            }
        }
        let trusts = hosts.iter().map(|host| (host.entry.id, host.trust)).collect();
        // An item that goes round those who have declined it is no load, or each turn would move a healthy item too.
        let weighs = |host: usize, index: usize| !grants[index].1.declined_by.contains(&hosts[host].entry.id);
        let load = |host: usize| kept[host].iter().filter(|&&index| weighs(host, index)).count();
        let mut loads = Loads::new(trusts, (0..hosts.len()).map(load).collect());

        for host in (0..hosts.len()).filter(|&host| hosts[host].is_failing) {
            let has_better_host = |&mut index: &mut usize| {
                loads
                    .best(&grants[index].1.declined_by, Occasion::Move)
                    .is_some_and(|best| loads.host(best).1 < Trust::Unfit)
            };
            let rescued: Vec<usize> = kept[host].extract_if(.., has_better_host).collect();
            rescued.iter().filter(|&&index| weighs(host, index)).for_each(|_| loads.take(host));
            moving.extend(rescued);
        }
        for index in free {
            let (item, grant) = &mut grants[index];
            self.regrant(*item, grant, &mut loads);
        }
        for index in moving {
            let grant = &mut grants[index].1;
            // It counts for its likely heir already, or more would be moved to fill the same gap.
            loads.assign(&grant.declined_by, self.occasion(grant));
            // A leaver lets go of everything at once, when it is exiting.
            let owner = grant.owner.and_then(|owner| self.members.at(owner));
            grant.releasing |= self.regrants_all || owner.is_none_or(|owner| owner.status != Status::Leaving);
        }
        for index in loads.surplus(kept, |&index, taker| !grants[index].1.declined_by.contains(&taker)) {
            grants[index].1.releasing = true;
        }
    }

    /// Gives an item that nobody holds to the best host, if there is one and no earlier owner can still be running it.
    fn regrant(&self, item: Item, grant: &mut Grant<A>, loads: &mut Loads<A>) {
        let release = self.released.get(&item);
        if release.is_some_and(|release| release.declined)
            && let Some(owner) = grant.owner.and_then(|owner| self.view.members.at(owner))
        {
            grant.declined_by.retain(|&member| member != owner.id);
            grant.declined_by.push(owner.id);
        }
        let horizon = grant.owner.and_then(|owner| self.removed.get(&owner)).filter(|_| release.is_none());
        let wait = horizon.map_or(Duration::ZERO, |&at| (at + self.config.failover_wait()).since(self.now));
        // While it waits, it counts for its likely heir.
        let occasion = if release.is_some() { self.occasion(grant) } else { Occasion::Failover };
        let heir = loads.assign(&grant.declined_by, occasion);
        let heir = heir.filter(|_| wait.is_zero() && (grant.owner.is_some() || self.has_waited(grant)));
        if heir.is_none() && grant.owner.is_none() {
            return;
        }
        // An item that member after member declines must not cost a view at every round trip.
        let pace =
            if grant.declined_by.len() > DECLINES_AT_ONCE { self.config.timing.heartbeat * 2 } else { Duration::ZERO };
        grant.wait = Ratio::share(wait.max(pace), self.config.failover_wait());
        grant.owner = heir.map(|heir| loads.host(heir).0.address);
        (grant.epoch, grant.releasing) = (self.view.epoch().saturating_add(1), false);
    }
}
