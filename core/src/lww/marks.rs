//! The rare paths that coverage counts.

use crate::parts::custody::{LEASE_LAPSED, LEASE_TAKEN};
use crate::parts::marks::marks;

marks! {
    GHOST_STORED = "ghost-stored",
    VERSION_TOO_FAR_AHEAD = "version-too-far-ahead",
    VERSION_TIE = "version-tie",
    TOMBSTONE_REPLACED = "tombstone-replaced",
    UNREACHABLE_LIFTED = "unreachable-lifted",
    DOWNED_ITSELF = "downed-itself",
    TIE_PUT_TO_LEASE = "tie-put-to-lease",
    LEAVE_CONTRADICTED = "leave-contradicted",
    LEAVE_WITHOUT_LEADER = "leave-without-leader",
    LEAVE_OVERDUE = "leave-overdue",
    ; also LEASE_LAPSED, LEASE_TAKEN
}
