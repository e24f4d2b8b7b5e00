//! An operator's commands to a running node: one request and one reply over a [`Channel`](crate::transport::Channel).

mod member_list;
mod message;
mod remote;
mod service;
#[cfg_attr(not(unix), path = "no_socket.rs")]
mod socket;
#[cfg(test)]
mod tests;

pub use member_list::{ListedMember, MemberList};
use message::{Reply, Request};
pub use remote::{Remote, RemoteError};
pub(crate) use service::serve;
pub(crate) use socket::listen_locally;
