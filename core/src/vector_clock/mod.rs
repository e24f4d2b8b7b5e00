//! The `vector-clock` design: membership as Akka and Pekko Cluster do it.
//!
//! Members gossip one document, versioned by a vector clock, together with the set of members that have seen that
//! version. A leader acts only once everybody has, and a split-brain resolver decides which side of a split goes on.
//!
//! ```
//! use quorate_core::vector_clock::{Config, VectorClock};
//! use quorate_core::{Effects, Founding, Incarnation, Input, Inspect, MemberId, Now, Protocol, Start, Status};
//!
//! let id = MemberId::new("10.0.0.1:7946".parse::<std::net::SocketAddr>()?, Incarnation(7));
//! let mut start = Start::new(id);
//! start.founding = Founding::Alone;
//! let mut process = VectorClock::new(Config::default(), start, Now::default())?;
//! process.step(Now::default(), Input::Tick, &mut Effects::default());
//! assert_eq!(process.view().leader().map(|leader| leader.status), Some(Status::Up));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Smaller departures from Pekko
//!
//! The manual's page `docs/vector-clock.md` has the others.
//!
//! - The resolver's wait does not restart on an exit, or when a down or exiting member falls silent. Neither changes
//!   the split, and the delay can trip the instability rule.
//! - Accusations by down or exiting members never count. They are never withdrawn, and could give one version two
//!   leaders. Pekko counts the first kind in choosing the leader, and the second everywhere.
//! - A down member's document is not merged, unless the two have downed each other. A loser's last verdict would take
//!   the winners along after a heal.
//! - Only a removal drops a member, where Pekko's merge also drops a down or exiting one that one side lacks. That
//!   merge is not associative, and members come back.
//! - Deleting a removed member's clock entry can hide its last edit, so whoever merges such an edit bumps its own
//!   entry. Otherwise two versions could differ under equal clocks for ever.

mod bits;
mod config;
mod convergence;
mod document;
mod down;
mod events;
mod gossip;
mod heartbeat;
mod join;
mod leader_actions;
mod leader_choice;
mod leave;
mod marks;
mod membership;
mod message;
mod message_types;
mod process;
mod receive;
mod resolver;
mod ring;
#[cfg(test)]
mod tests;
mod work;

pub use config::{Config, Wait};
pub use message::Message;
pub use process::VectorClock;
