//! The rare paths that sweeps count.

use crate::parts::custody::{LEASE_LAPSED, LEASE_TAKEN};
use crate::parts::marks::marks;

marks! {
    CONCURRENT_MERGE = "concurrent-merge",
    ADOPTED_EDITS = "removed-members-edits-adopted",
    DOWN_SENDER_IGNORED = "down-sender-ignored",
    TOLD_OF_REMOVAL = "told-of-removal",
    TOMBSTONES_PRUNED = "tombstones-pruned",
    OWN_PAUSE_EXCUSED = "own-pause-excused",
    FOUNDED_BY_AGREEMENT = "founded-by-agreement",
    STALE_TICKET = "stale-join-ticket",
    RESTART_DOWNS_PREDECESSOR = "restart-downs-predecessor",
    TWO_INCARNATIONS = "two-incarnations-listed",
    ORPHAN_REJOINS = "orphaned-joiner-asks-again",
    WEAKLY_UP = "weakly-up",
    LEAVE_REPEATED = "leave-repeated",
    LEAVE_REVOKED = "leave-revoked-work",
    LEAVE_DEADLINE = "leave-deadline",
    SILENT_LEAVER_REMOVED = "silent-leaver-removed",
    LAST_MEMBER_LEFT = "last-member-left",
    MARGIN_WAITED = "removal-margin-waited",
    SPLIT_WON = "split-won",
    SPLIT_LOST = "split-lost",
    SPLIT_DOWNS_ALL = "split-downs-all",
    SECOND_CHECK_FAILED = "second-check-failed",
    INDIRECTLY_CONNECTED = "indirectly-connected",
    UNSTABLE = "down-all-when-unstable",
    DOWNING_LEASE_WON = "downing-lease-won",
    DOWNING_LEASE_LOST = "downing-lease-lost",
    ; also LEASE_LAPSED, LEASE_TAKEN
}
