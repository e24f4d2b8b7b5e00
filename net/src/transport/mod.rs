//! Frames between nodes: Noise over TCP, with the manners of a datagram. A frame arrives whole or not at all, and
//! nobody waits for it.
//!
//! Frames flow one way on a connection, from the node that dialled. Only receipts come back.

mod channel;
mod gate;
mod handshake;
mod inbound;
mod link;
mod outbound;
mod rejection;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(crate) use channel::Channel;
pub(crate) use gate::accept_each;
pub(crate) use handshake::{DialError, Purpose, dial, respond};
pub(crate) use inbound::{Frame, Inbound};
pub(crate) use outbound::{Outbound, Parcel};
pub(crate) use rejection::{Broken, Rejection, Rejections};

/// The largest frame. It holds a view of 1,000 members with full profiles and 100,000 items.
const MAX_FRAME: usize = 8 << 20;
/// The most connections that a node keeps in each direction.
const MAX_PEERS: usize = 4096;
/// A dialler hangs up after this long with nothing to send. The other end waits twice as long.
const IDLE: Duration = Duration::from_secs(30);
