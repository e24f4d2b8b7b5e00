//! The rare paths that a hunt should reach.

use crate::parts::marks::marks;

marks! {
    TAKEOVER = "takeover",
    TAKEOVER_FINISHES_PROPOSAL = "takeover-finishes-proposal",
    TAKEOVER_OUTBID = "takeover-outbid",
    LEADER_STEPS_ASIDE = "leader-steps-aside",
    ROUND_REFUSED = "round-refused",
    SNAPSHOT_CATCH_UP = "snapshot-catch-up",
    WOKE_FROM_PAUSE = "woke-from-pause",
    DETOUR = "detour",
    EVICTION = "eviction",
    SUCCESSOR_EVICTS = "successor-evicts",
    OPERATOR_DOWN = "operator-down",
    CHANGE_WAITS_FOR_QUORUM = "change-waits-for-quorum",
    STALE_CHALLENGE = "stale-challenge",
    JOINER_TOLD_TO_STOP = "joiner-told-to-stop",
    LEAVE_WHILE_JOINING = "leave-while-joining",
    LEADER_HANDS_OVER = "leader-hands-over",
    FINAL_VIEW = "final-view",
    LEAVE_REVOKES_WORK = "leave-revokes-work",
    LEAVE_DEADLINE = "leave-deadline",
    LEASE_LAPSE = "lease-lapse",
    FAILOVER_WAIT = "failover-wait",
    RECOVERY = "recovery",
    RECOVERY_REFUSED = "recovery-refused",
}
