//! Properties of placement, from any spread of shards over members of any trust.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::balance::Trust;
use super::placement::{Host, Placement};
use crate::consensus::Config;
use crate::consensus::frames::{AgreedView, Entry, Grant, MemberList, Release, Seat};
use crate::consensus::replica::lease::Failovers;
use crate::{Incarnation, Instant, Item, MemberId, Profile, Ratio, WorkPlan};

const MOST_HOSTS: u8 = 6;

fn id(address: u8) -> MemberId<u8> {
    MemberId::new(address, Incarnation(1))
}

fn grant(owner: Option<u8>, declined_by: impl IntoIterator<Item = u8>) -> Grant<u8> {
    Grant { owner, declined_by: declined_by.into_iter().map(id).collect(), ..Grant::unowned(1, Ratio::ZERO) }
}

/// Decides views until nothing changes, with each release done at once. Returns the owners and the number of releases.
fn settle(trusts: &[Trust], failing: Option<u8>, grants: Vec<Grant<u8>>) -> (Vec<u8>, usize) {
    let plan = WorkPlan::numbered(0, grants.len() as u32, None).unwrap();
    let mut view = AgreedView::founded(id(0), Profile::default(), Seat::Member, plan, 1);
    let founder = view.members.at(0).unwrap();
    view.members =
        MemberList::new((0..trusts.len() as u8).map(|n| Entry { id: id(n), ..founder.clone() }).collect(), false);
    Arc::make_mut(&mut view.work).grants = grants;
    let (mut released, mut releases) = (BTreeMap::new(), 0);
    let now = Instant::ZERO + Config::default().lease * 10;
    for _ in 0..20 {
        let hosts = view.members.iter().zip(trusts);
        let hosts = hosts.map(|(entry, &trust)| Host { entry, trust, is_failing: Some(entry.id.address) == failing });
        let placement = Placement {
            view: &view,
            members: &view.members,
            hosts: hosts.collect(),
            released: &released,
            removed: BTreeMap::new(),
            pardoned: BTreeSet::new(),
            regrants_all: false,
            failovers: &Failovers::default(),
            config: &Config::default(),
            now,
            all_heard_at: Some(now),
        };
        let changes = placement.changes();
        if changes.is_empty() {
            return (
                view.work.grants.iter().map(|grant| grant.owner.expect("every item is placed")).collect(),
                releases,
            );
        }
        let asked_back = changes.iter().filter(|(_, grant)| grant.releasing);
        released = asked_back
            .map(|&(item, Grant { epoch, .. })| (item, Release { item, epoch, declined: false }))
            .collect::<BTreeMap<Item, _>>();
        releases += released.len();
        view.version.epoch += 1;
        changes.into_iter().for_each(|(item, grant)| Arc::make_mut(&mut view.work).grants[item.index()] = grant);
    }
    panic!("placement does not come to rest: {view:?}");
}

fn loads(owners: impl IntoIterator<Item = u8>, hosts: usize) -> Vec<usize> {
    let mut loads = vec![0; hosts];
    owners.into_iter().for_each(|owner| loads[usize::from(owner)] += 1);
    loads
}

fn any_trusts() -> impl Strategy<Value = Vec<Trust>> {
    vec(select(vec![Trust::Proven, Trust::Proven, Trust::Untried, Trust::Doubtful]), usize::from(MOST_HOSTS))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn shards_become_even_in_the_fewest_moves(hosts in 1..=MOST_HOSTS, owners in vec(prop::option::of(0..MOST_HOSTS), 1..40)) {
        let owners: Vec<_> = owners.into_iter().map(|owner| owner.map(|owner| owner % hosts)).collect();
        let (hosts, grants) = (usize::from(hosts), owners.iter().map(|&owner| grant(owner, [])).collect());
        let (settled, releases) = settle(&vec![Trust::Proven; hosts], None, grants);
        let (share, extra) = (owners.len() / hosts, owners.len() % hosts);
        prop_assert!(loads(settled, hosts).iter().all(|load| (share..=share + 1).contains(load)));

        let before = loads(owners.into_iter().flatten(), hosts);
        let above_share: usize = before.iter().map(|load| load.saturating_sub(share)).sum();
        prop_assert_eq!(releases, above_share - extra.min(before.iter().filter(|&&load| load > share).count()));
    }

    #[test]
    fn an_unowned_shard_goes_to_the_most_trusted_member_that_has_not_declined_it_unless_that_is_doubtful(
        trusts in any_trusts(),
        declined in vec(prop::collection::btree_set(0..MOST_HOSTS, 0..4), 1..20),
    ) {
        let (owners, _) = settle(&trusts, None, declined.iter().map(|by| grant(None, by.clone())).collect());
        for (owner, declined_by) in owners.into_iter().zip(declined) {
            let willing = (0..MOST_HOSTS).filter(|host| !declined_by.contains(host));
            let best = willing.map(|host| trusts[usize::from(host)]).min();
            if let (Some(Trust::Doubtful), Some(&next_in_turn)) = (best, declined_by.first()) {
                prop_assert_eq!(owner, next_in_turn);
            } else {
                prop_assert!(!declined_by.contains(&owner));
                prop_assert_eq!(Some(trusts[usize::from(owner)]), best);
            }
        }
    }

    #[test]
    fn placement_comes_to_rest_and_a_failing_member_keeps_nothing_beside_a_fit_one(
        mut trusts in any_trusts(),
        items in vec((0..MOST_HOSTS, prop::collection::btree_set(0..MOST_HOSTS, 0..=6)), 1..30),
    ) {
        trusts[0] = Trust::Unfit;
        let grants = items.iter().map(|(owner, declined_by)| grant(Some(*owner), declined_by.clone())).collect();
        let (owners, _) = settle(&trusts, Some(0), grants);
        for (owner, (first_owner, declined_by)) in owners.into_iter().zip(items) {
            let is_better = trusts[usize::from(owner)] == Trust::Proven && !declined_by.contains(&owner);
            prop_assert!(owner != 0 && (owner == first_owner || first_owner == 0 || is_better));
        }
    }
}
