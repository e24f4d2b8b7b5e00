//! Where work should run: singletons on the oldest member, shards spread evenly with few moves.

use std::cmp::Reverse;

use crate::{Item, Profile, WorkPlan};

/// For each item, the index in `hosts` of its rightful owner. `hosts` may take work, and are oldest first.
///
/// `current` gives the host that has an item now. A shard stays there unless that host has more than its share.
pub(crate) fn balance(
    plan: &WorkPlan,
    hosts: &[&Profile],
    current: impl Fn(Item) -> Option<usize>,
) -> Vec<Option<usize>> {
    let mut owners = Vec::with_capacity(plan.len());
    for group in plan.groups() {
        let mut eligible = (0..hosts.len()).filter(|&host| group.admits(hosts[host]));
        if group.is_sharded() {
            let first = owners.len();
            owners.extend(group.items().map(&current));
            spread(&mut owners[first..], eligible.collect(), hosts.len());
        } else {
            owners.push(eligible.next());
        }
    }
    owners
}

fn spread(owners: &mut [Option<usize>], mut eligible: Vec<usize>, host_count: usize) {
    let mut load = vec![0_usize; host_count];
    for &host in owners.iter().flatten() {
        load[host] += 1;
    }
    // The odd shards go to those who already have the most, which saves a move each.
    eligible.sort_by_key(|&host| Reverse(load[host]));
    let mut room = vec![0_usize; host_count];
    for (rank, &host) in eligible.iter().enumerate() {
        room[host] = owners.len() / eligible.len() + usize::from(rank < owners.len() % eligible.len());
    }
    for owner in owners.iter_mut() {
        *owner = owner.filter(|&host| room[host] > 0).inspect(|&host| room[host] -= 1);
    }
    let mut vacancies = eligible.iter().flat_map(|&host| std::iter::repeat_n(host, room[host]));
    for owner in owners.iter_mut().filter(|owner| owner.is_none()) {
        *owner = vacancies.next();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn roles_limit_both_kinds_of_work() {
        let plan = WorkPlan::numbered(1, 2, Some("db")).unwrap();
        let (plain, db) = (Profile::default(), Profile::default().with_role("db").unwrap());
        assert_eq!(balance(&plan, &[&plain, &db, &db], |_| Some(0)), [Some(1), Some(1), Some(2)]);
        assert_eq!(balance(&plan, &[&plain], |_| Some(0)), [None; 3]);
    }

    proptest! {
        #[test]
        fn a_join_moves_only_the_newcomers_share(shards in 1u32..100, hosts in 1usize..12) {
            let (plan, profile) = (WorkPlan::numbered(0, shards, None).unwrap(), Profile::default());
            let before = balance(&plan, &vec![&profile; hosts], |_| None);
            let after = balance(&plan, &vec![&profile; hosts + 1], |item| before[item.index()]);
            let share = shards as usize / (hosts + 1);
            prop_assert_eq!(before.iter().zip(&after).filter(|(old, new)| old != new).count(), share);
            for host in 0..=hosts {
                let load = after.iter().filter(|&&owner| owner == Some(host)).count();
                prop_assert!(load == share || load == share + 1);
            }
        }
    }
}
