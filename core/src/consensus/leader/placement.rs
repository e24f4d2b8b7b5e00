//! Which grants the next view changes. An item leaves its owner in two ways only: the owner reports it released, or
//! the owner is removed, and then the item is marked as orphaned.

use std::collections::{BTreeMap, BTreeSet};

use crate::consensus::frames::{AgreedView, Delta, Grant};
use crate::parts::placement::balance;
use crate::{Address, Item, Status, WorkPlan};

/// `delta` has its changes of members already. Failovers up to the epoch `waited_out` are over.
pub(super) fn regrant<A: Address>(
    plan: &WorkPlan,
    view: &AgreedView<A>,
    delta: &Delta<A>,
    released: &BTreeMap<Item, u64>,
    waited_out: u64,
) -> Vec<(Item, Grant<A>)> {
    if plan.is_empty() {
        return Vec::new();
    }
    let members = view.members.amended(&delta.removed, &delta.changed);
    let removed: BTreeSet<A> = delta.removed.iter().map(|(id, _)| id.address).collect();
    let mut hosts: Vec<_> = members.iter().filter(|entry| entry.status == Status::Up).collect();
    hosts.sort_by_key(|host| host.seniority());
    let index_of: BTreeMap<A, usize> = hosts.iter().enumerate().map(|(index, host)| (host.id.address, index)).collect();

    let profiles: Vec<_> = hosts.iter().map(|host| &host.profile).collect();
    let current = |item: Item| {
        let grant = view.grants.get(item.index()).filter(|grant| !grant.releasing)?;
        index_of.get(&grant.owner?).copied()
    };
    let targets = balance(plan, &profiles, current).into_iter().map(|host| Some(hosts[host?].id.address));

    let epoch = delta.version.epoch;
    let change = |item: Item, grant: &Grant<A>, target: Option<A>| {
        let moved = |orphaned| Some(Grant { owner: target, epoch, releasing: false, orphaned });
        // The wait follows the item through further moves, until it is known to be over.
        let inherited = if grant.orphaned > waited_out { grant.orphaned } else { 0 };
        match grant.owner {
            None => target.and_then(|_| moved(inherited)),
            Some(_) if released.contains_key(&item) => moved(inherited),
            Some(owner) if removed.contains(&owner) => moved(epoch),
            Some(owner) if grant.releasing || target == Some(owner) => None,
            // It lets go of everything at once, when it is exiting.
            Some(owner) if members.at(owner).is_some_and(|entry| entry.status == Status::Leaving) => None,
            Some(_) => Some(Grant { releasing: true, ..*grant }),
        }
    };
    let items = plan.items().zip(view.grants.iter()).zip(targets);
    items.filter_map(|((item, grant), target)| Some((item, change(item, grant, target)?))).collect()
}
