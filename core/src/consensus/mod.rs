//! The `consensus` design: one history of views, each decided by a quorum of the one before.
//!
//! It needs no disk and no external store. Two leaders never both promote, and, while clock rates stay within
//! [`Config::max_drift`], two members never run one item. Without a quorum nothing changes, and work stops as its
//! lease runs out, until the quorum returns or the seeds found a successor. The [crate's front page](crate) has a complete driver.

// Each group imports only from the groups above it.

// What is agreed on and sent, and what every role needs during a step.
mod config;
mod context;
mod frames;
mod marks;
mod message_types;
mod seeds;

// What a member keeps whatever its role: its view, its vote, its lease and its work.
mod replica;

// The roles. Each owns its state and imports no other, except that a follower without a leader runs a candidate.
mod candidate;
mod departed;
mod enquiry;
mod follower;
mod joiner;
mod leader;
mod recovery;

// Which role takes an input, and how one role gives way to the next.
mod admitted;
mod node;

pub use config::Config;
pub use frames::Message;
pub use node::Consensus;

#[cfg(test)]
mod tests;
