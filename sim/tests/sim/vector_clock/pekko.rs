//! The cases after Pekko's multi-node specs end as those specs say.

use quorate_core::Status;
use quorate_sim::{Node, NodeState};

use super::{builtin, outcomes, running};

/// `up` and `joining` are the members that every running node lists, and the lowest up one leads.
fn ends_with(name: &str, survivors: &[u32], up: &[u32], joining: &[u32]) {
    let listed = |nodes: &[u32], status| nodes.iter().map(|&node| (Node(node), status)).collect::<Vec<_>>();
    let members = [listed(up, Status::Up), listed(joining, Status::Joining)].concat();
    for outcome in outcomes(builtin(name), 200) {
        assert_eq!(running(&outcome), survivors, "{name}, seed {}", outcome.seed);
        for state in outcome.nodes.values() {
            if let NodeState::Running(view) = state {
                assert_eq!(
                    (&view.members[..], view.leader),
                    (&members[..], Some(Node(up[0]))),
                    "{name}, seed {}",
                    outcome.seed
                );
            }
        }
    }
}

#[test]
fn leavers_are_removed_with_no_downing() {
    ends_with("pekko-leave", &[1, 3], &[1, 3], &[]);
    ends_with("pekko-leader-leave", &[2, 3], &[2, 3], &[]);
}

#[test]
fn an_unreachable_member_keeps_a_newcomer_joining() {
    ends_with("pekko-join-blocked", &[1, 2, 4], &[1, 2, 3], &[4]);
}

#[test]
fn weakly_up_members_of_both_sides_are_up_after_the_heal() {
    ends_with("pekko-weakly-up-healed", &[1, 2, 3, 4, 5], &[1, 2, 3, 4, 5], &[]);
}

#[test]
fn each_strategy_keeps_the_side_that_pekko_keeps() {
    ends_with("pekko-keep-majority", &[5, 6, 7, 8, 9], &[5, 6, 7, 8, 9], &[]);
    ends_with("pekko-static-quorum", &[1, 2, 3, 4, 5], &[1, 2, 3, 4, 5], &[]);
    ends_with("pekko-lease-majority", &[1], &[1], &[]);
    ends_with("pekko-down-all", &[], &[], &[]);
}
