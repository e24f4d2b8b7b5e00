//! Cluster membership on tokio and real sockets: an agreed view, a graceful leave, and singletons and shards that are
//! handed over. It runs the state machines of `quorate-core`, the same code that Quorate's simulator judges.
//!
//! ```no_run
//! use quorate_net::{Cluster, Key, WorkPlan};
//!
//! # async fn serve(_: &quorate_net::Work) {}
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let cluster = Cluster::builder("a.example:7946")
//!     .seeds(["a.example:7946", "b.example:7946", "c.example:7946"])
//!     .key(Key::from_file("cluster.key")?)
//!     .work(WorkPlan::default().with_singleton("scheduler", None)?.with_shards("carts", 64, None)?)
//!     .start()
//!     .await?;
//! while let Some(work) = cluster.next_work().await {
//!     tokio::spawn(async move {
//!         tokio::select! {
//!             biased;
//!             _ = work.ended() => {}
//!             _ = serve(&work) => {}
//!         }
//!     });
//! }
//! # Ok(())
//! # }
//! ```
//!
//! [`Cluster`] is the handle on a member, [`Work`] the right to run one item, and [`Remote`] an operator's way in.

mod clock;
mod cluster;
mod control;
mod driver;
mod events;
mod exit;
#[cfg(feature = "http")]
mod http;
mod key;
mod metrics;
mod node;
mod seeds;
mod setup;
mod transport;
mod work;

use std::net::SocketAddr;

pub use cluster::Cluster;
pub use control::{Remote, RemoteError, Roster, RosterEntry, RosterItems, RosterWait};
pub use events::{Change, Event, Events, Lagged, WorkAction};
pub use exit::Exit;
pub use key::{Key, KeyError};
/// The release of the core that this crate runs, for the rest of its types, such as those inside a [`Design`].
pub use quorate_core;
pub use quorate_core::settings::Configure;
pub use quorate_core::{
    ConfigError, Fence, Incarnation, Item, ItemState, Profile, ProfileTooLarge, Refusal, Status, WorkPlan,
    WorkPlanError,
};
pub use setup::{Builder, Design, StartError};
pub use work::{Work, WorkEnd};

/// One process: its advertised address and its incarnation.
pub type MemberId = quorate_core::MemberId<SocketAddr>;
/// One line of a [`View`].
pub type Member = quorate_core::Member<SocketAddr>;
/// The cluster as one node sees it.
pub type View = quorate_core::View<SocketAddr>;
/// Why a node cannot run work yet.
pub type Wait = quorate_core::Wait<SocketAddr>;

/// Compiles the manual's examples. The file is a link to `docs/`, which `cargo package` follows.
#[cfg(doctest)]
#[doc = include_str!("../embedding.md")]
struct Manual;
