//! `lww` against the real actor-ts, and what its options and `seen-set` change.

mod actor_ts;
mod history;
mod options;
