//! The types that travel between processes, and the arithmetic on them. Nothing here knows about a role.

mod ballot;
mod delta;
mod digest;
mod join;
mod message;
mod quorum;
mod view;
mod votes;
mod work;

pub(crate) use ballot::{Acceptor, Ballot, Vote};
pub(crate) use delta::{Delta, Handover, Suspicion};
pub(crate) use join::{Application, Challenge, ClusterState, JoinTerms, Seat, Unaffiliated};
pub use message::Message;
pub(crate) use message::{Amendment, Answer, Attachments, Body, Hop, Received, Round, ViewUpdate};
pub(crate) use quorum::Quorum;
pub(crate) use quorum::Tally;
#[cfg(test)]
pub(crate) use view::Tombstone;
pub(crate) use view::{AgreedView, ClusterId, Entry, Exit, MemberList, Version};
pub(crate) use votes::{Electorate, Votes};
pub(crate) use work::{Grant, PlanId, Release};
