//! An operator's commands to a running node: one request and one reply over a [`Channel`](crate::transport::Channel).

mod message;
mod remote;
mod roster;
mod service;
#[cfg_attr(not(unix), path = "no_socket.rs")]
mod socket;
#[cfg(test)]
mod tests;

use message::{Reply, Request};
pub use remote::{Remote, RemoteError};
pub use roster::{Roster, RosterEntry, RosterItems, RosterWait};
pub(crate) use service::serve;
pub(crate) use socket::listen_locally;
