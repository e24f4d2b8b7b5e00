//! An operator's commands to a running node: one request and one reply over a [`Channel`](crate::transport::Channel).

mod remote;
mod roster;
mod service;
#[cfg_attr(not(unix), path = "no_socket.rs")]
mod socket;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};

pub use remote::{Remote, RemoteError};
pub use roster::{Roster, RosterEntry};
pub(crate) use service::serve;
pub(crate) use socket::listen_locally;

use crate::Exit;

// The order of variants and fields is part of the wire format, here and in what they hold.

#[derive(Debug, Serialize, Deserialize)]
enum Request {
    Members,
    Leave,
    Down(SocketAddr),
    Recover,
}

#[derive(Debug, Serialize, Deserialize)]
enum Reply {
    Members(Roster),
    Stopped(Exit),
    Accepted,
    Refused(String),
}
