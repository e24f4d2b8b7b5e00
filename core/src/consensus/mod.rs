//! The `consensus` design: one history of views, each decided by a quorum of the one before.
//!
//! It needs no disk and no external store. Two leaders never both promote, and, while clock rates stay within
//! [`Config::max_drift`], two members never run one item. Without a quorum nothing changes, and work stops as its
//! lease runs out. The [crate's front page](crate) has a complete driver.

// What is agreed on, and how it travels.
mod delta;
mod message;
mod quorum;
mod relay;
mod view;

// One process: its settings, its life before and after admission, and what it tells its embedder.
mod config;
mod context;
mod joining;
mod marks;
mod node;
mod replica;
mod report;

// How views are decided and learned.
mod ballots;
mod catch_up;
mod following;
mod leader;
mod precedence;
mod recovery;
mod rounds;
mod takeover;
mod voting;

// What goes into the next view.
mod admission;
mod agenda;
mod eviction;
mod leaving;
mod placement;
mod removal;
mod requests;

// When an owner may run its work.
mod lease;
mod work;

pub use config::Config;
pub use message::Message;
pub use node::Consensus;

#[cfg(test)]
mod tests;
