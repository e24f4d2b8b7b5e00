//! When nodes with the same seeds found a cluster, and when they must not.

use quorate_core::Status;
use quorate_sim::{Node, Time};

use super::{SECOND, runs_of};

#[test]
fn a_dead_seed_holds_a_cold_start_up_until_it_is_back() {
    for run in runs_of("dead-seed-comes-back", 20) {
        let (founded, founder) = run.reports(Node(1), Status::Up).next().unwrap();
        assert_eq!(founder, Node(1));
        assert!((Time::ZERO + 40 * SECOND..Time::ZERO + 41 * SECOND).contains(&founded));
    }
}

#[test]
fn seeds_that_all_restart_find_their_way_back_to_a_cluster_that_needs_none_of_them() {
    for run in runs_of("seeds-restart-and-found-again", 20).chain(runs_of("seeds-restart-join-only", 20)) {
        assert!(run.reports(Node(2), Status::Up).any(|(at, by)| by == Node(4) && at < Time::ZERO + 15 * SECOND));
        assert_eq!((run.members_of(1), run.members_of(4)), (vec![1, 2, 3, 4, 5], vec![1, 2, 3, 4, 5]));
    }
}
