//! Who should run each item of one singleton or shard group: the least loaded of the members that are trusted most.

use std::collections::BTreeSet;

use crate::{Address, MemberId};

/// How far a member has shown that it can run work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// It has passed its probation.
    Proven,
    /// It is new, holds a lease, and nothing is known against it.
    Untried,
    /// It has no lease yet, or has failed and not yet made up for it.
    Doubtful,
    /// It has missed a round or cannot keep its lease, so it would probably run nothing.
    Unfit,
}

/// Why an item needs a host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    /// Its owner is leaving. An untried host will do, since in a rollout that is the owner's replacement, and the item
    /// would only have to move again.
    HandOver,
    /// Its owner has died. Those who have declined it get another turn before a doubtful host, which may be that owner
    /// in a crash loop.
    Failover,
    Move,
}

/// The members that may run a group's items, each by its position in order of age.
pub(super) struct Loads<A> {
    hosts: Vec<(MemberId<A>, Trust)>,
    loads: Vec<usize>,
    /// For each level of trust, the load and position of its hosts.
    by_load: [BTreeSet<(usize, usize)>; 4],
}

impl<A: Address> Loads<A> {
    pub(super) fn new(hosts: Vec<(MemberId<A>, Trust)>, loads: Vec<usize>) -> Self {
        let level =
            |trust| (0..hosts.len()).filter(|&host| hosts[host].1 == trust).map(|host| (loads[host], host)).collect();
        Self { by_load: [Trust::Proven, Trust::Untried, Trust::Doubtful, Trust::Unfit].map(level), hosts, loads }
    }

    pub(super) fn host(&self, host: usize) -> (MemberId<A>, Trust) {
        self.hosts[host]
    }

    pub(super) fn best(&self, declined_by: &[MemberId<A>], occasion: Occasion) -> Option<usize> {
        let least_loaded = |trust: Trust| {
            let is_willing = |&&(_, host): &&(usize, usize)| !declined_by.contains(&self.hosts[host].0);
            let rank = if trust == Trust::Untried && occasion == Occasion::HandOver { Trust::Proven } else { trust };
            self.by_load[trust as usize].iter().find(is_willing).map(|&(load, host)| (rank, load, host))
        };
        let willing = |trusts: &[Trust]| trusts.iter().filter_map(|&it| least_loaded(it)).min().map(|(.., host)| host);
        // Those who have declined it take turns.
        let decliners = || declined_by.iter().filter_map(|&id| self.hosts.iter().position(|&(host, _)| host == id));
        let in_turn = || decliners().find(|&host| self.hosts[host].1 != Trust::Unfit);
        willing(&[Trust::Proven, Trust::Untried])
            .or_else(|| in_turn().filter(|_| occasion == Occasion::Failover))
            .or_else(|| willing(&[Trust::Doubtful]))
            .or_else(in_turn)
            .or_else(|| willing(&[Trust::Unfit]))
            .or_else(|| decliners().next())
    }

    /// The best host, whose load grows unless it has declined the item before.
    pub(super) fn assign(&mut self, declined_by: &[MemberId<A>], occasion: Occasion) -> Option<usize> {
        let host = self.best(declined_by, occasion)?;
        self.set(host, self.loads[host] + usize::from(!declined_by.contains(&self.hosts[host].0)));
        Some(host)
    }

    pub(super) fn take(&mut self, host: usize) {
        self.set(host, self.loads[host] - 1);
    }

    fn set(&mut self, host: usize, load: usize) {
        let level = &mut self.by_load[self.hosts[host].1 as usize];
        level.remove(&(std::mem::replace(&mut self.loads[host], load), host));
        level.insert((load, host));
    }

    /// The items to move so that no proven host has two fewer than another host. `kept` has each host's movable items.
    pub(super) fn surplus<I>(mut self, mut kept: Vec<Vec<I>>, suits: impl Fn(&I, MemberId<A>) -> bool) -> Vec<I> {
        let givers = (0..kept.len()).filter(|&host| !kept[host].is_empty());
        let mut givers: BTreeSet<(usize, usize)> = givers.map(|host| (self.loads[host], host)).collect();
        let mut takers = std::mem::take(&mut self.by_load[Trust::Proven as usize]);
        let mut moved = Vec::new();
        while let (Some(&(most, giver)), Some(&(least, taker))) = (givers.last(), takers.first())
            && most > least + 1
        {
            takers.pop_first();
            let Some(index) = kept[giver].iter().rposition(|item| suits(item, self.hosts[taker].0)) else { continue };
            moved.push(kept[giver].remove(index));
            takers.insert((least + 1, taker));
            givers.pop_last();
            if !kept[giver].is_empty() {
                givers.insert((most - 1, giver));
            }
        }
        moved
    }
}
