//! `lww` with a gate: leaders act only on records that a quorum has echoed.
