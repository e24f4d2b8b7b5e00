//! The rare paths that coverage counts.

use crate::parts::custody::{LEASE_LAPSED, LEASE_TAKEN};

pub(super) const GHOST_STORED: &str = "ghost-stored";
pub(super) const VERSION_TOO_FAR_AHEAD: &str = "version-too-far-ahead";
pub(super) const VERSION_TIE: &str = "version-tie";
pub(super) const TOMBSTONE_REPLACED: &str = "tombstone-replaced";
pub(super) const UNREACHABLE_LIFTED: &str = "unreachable-lifted";
pub(super) const DOWNED_ITSELF: &str = "downed-itself";
pub(super) const TIE_PUT_TO_LEASE: &str = "tie-put-to-lease";
pub(super) const LEAVE_CONTRADICTED: &str = "leave-contradicted";
pub(super) const LEAVE_WITHOUT_LEADER: &str = "leave-without-leader";
pub(super) const LEAVE_OVERDUE: &str = "leave-overdue";

pub(crate) const ALL: &[&str] = &[
    GHOST_STORED,
    VERSION_TOO_FAR_AHEAD,
    VERSION_TIE,
    TOMBSTONE_REPLACED,
    UNREACHABLE_LIFTED,
    DOWNED_ITSELF,
    TIE_PUT_TO_LEASE,
    LEAVE_CONTRADICTED,
    LEAVE_WITHOUT_LEADER,
    LEAVE_OVERDUE,
    LEASE_LAPSED,
    LEASE_TAKEN,
];
