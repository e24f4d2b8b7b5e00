//! Each view is decided by a quorum of the one before.
