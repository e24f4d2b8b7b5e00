//! The types that travel between processes, and the arithmetic on them. Nothing here knows about a role.

mod ballot;
mod delta;
mod digest;
mod join;
mod message;
mod quorum;
mod view;
mod votes;

pub(crate) use ballot::{Acceptor, Ballot, Vote};
pub(crate) use delta::Delta;
pub(crate) use join::{Application, Challenge, JoinTerms};
pub use message::Message;
pub(crate) use message::{Attachments, Body, Hop, Received, Round, ViewUpdate};
pub(crate) use quorum::{Quorum, Tally};
pub(crate) use view::{AgreedView, ClusterId, Entry, Exit, Grant, Version};
#[cfg(test)]
pub(crate) use view::{MemberList, Tombstone};
pub(crate) use votes::{Electorate, Votes};
