//! One file for each rule. All of them are methods of [`Node`](super::node::Node).

mod downing;
mod farewell;
mod gossip;
mod handshake;
mod join;
mod leader;
mod leave_peer;
mod liveness;
mod ownership;
mod write;

pub(super) use downing::Resolver;
pub(super) use handshake::Handshake;
pub(super) use ownership::Placement;
