//! The published `raft` crate, unchanged, as a Quorate protocol.
#![cfg(feature = "raft")]

mod adapter;
mod config;
mod invariants;
mod packet;
mod replica;
mod state;
mod steward;
mod wal;

use quorate_core::Effects;
use quorate_sim::{Design, Node};

use crate::adapter::Adapter;
use crate::invariants::{NoLostWrite, OneLeaderATerm};

type Out = Effects<Node, packet::Packet>;

/// The event of a node that has won an election, with its `cluster` and `term`.
const ELECTED: &str = "elected";
/// The event of a leader that has applied an entry of its own term. It also has the ids of all `writes` so far.
const SERVING: &str = "serving";
/// The command of a client. Its id is the value, and its answer has the `cluster` and the `term` of its entry.
const WRITE: &str = "write";

/// A replicated set of writes, whose members join, leave and are evicted through the log. Then the same with each bug.
pub fn designs() -> [Design; 3] {
    [
        Design::of::<Adapter<true, true>>("raft", "The raft crate, with a log on disk, changing members and writes."),
        Design::of::<Adapter<false, true>>("raft-unsaved-vote", "raft with a bug: it saves its term but not its vote."),
        Design::of::<Adapter<true, false>>("raft-early-answer", "raft with a bug: it answers before the sync."),
    ]
    .map(|design| design.with_invariant(OneLeaderATerm::default).with_invariant(NoLostWrite::default))
}
