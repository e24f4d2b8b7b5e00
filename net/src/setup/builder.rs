use std::path::PathBuf;

use quorate_core::consensus::Consensus;
use quorate_core::settings::Configure;
use quorate_core::vector_clock::VectorClock;
use quorate_core::{LaunchOptions, Profile, WorkPlan};

use super::{Design, StartError};
use crate::events::{self, Feed};
use crate::{Cluster, Events, Key};

/// Describes a member before it starts. [`Cluster::builder`] makes one.
#[derive(Debug)]
#[must_use = "nothing runs until `start`"]
pub struct Builder {
    pub(super) listen: String,
    pub(super) advertise: Option<String>,
    pub(super) seeds: Vec<String>,
    pub(super) launch: LaunchOptions,
    pub(super) key: Option<Key>,
    pub(super) accepted_keys: Vec<Key>,
    pub(super) insecure: bool,
    pub(super) design: Design,
    pub(super) work: WorkPlan,
    pub(super) profile: Profile,
    pub(super) generation: Option<u64>,
    #[cfg(feature = "http")]
    pub(super) http: Option<String>,
    pub(super) control_socket: Option<PathBuf>,
    pub(super) feed: Feed,
}

impl Builder {
    pub(crate) fn new(listen: String) -> Self {
        Self {
            listen,
            advertise: None,
            seeds: Vec::new(),
            launch: LaunchOptions::default(),
            key: None,
            accepted_keys: Vec::new(),
            insecure: false,
            design: Design::default(),
            work: WorkPlan::default(),
            profile: Profile::default(),
            generation: None,
            #[cfg(feature = "http")]
            http: None,
            control_socket: None,
            feed: events::feed(),
        }
    }

    /// The `HOST:PORT` at which others reach this node, if not where it listens. Port 0 means the bound port.
    pub fn advertise(self, address: impl ToString) -> Self {
        Self { advertise: Some(address.to_string()), ..self }
    }

    /// Whom to ask for admission, as `HOST:PORT`. Names are resolved again and again, so their addresses may change.
    ///
    /// Give every node the same seeds, three for choice. They found a cluster once they all run and none belongs to one,
    /// and it lives for as long as one of them is a member. A node with no seeds is its own only seed, unless its port is
    /// 0: then it founds a cluster at once, which outlives it. A second call replaces the list.
    pub fn seeds(self, seeds: impl IntoIterator<Item: ToString>) -> Self {
        Self { seeds: seeds.into_iter().map(|seed| seed.to_string().trim().to_owned()).collect(), ..self }
    }

    /// Founds no cluster until the seeds resolve to `count` addresses. Set it when one name stands for all the seeds.
    pub fn min_seeds(mut self, count: usize) -> Self {
        self.launch.min_seeds = count;
        self
    }

    /// Never founds a cluster. On a seed this keeps the others from it too, so a lost quorum needs [`Cluster::recover`].
    pub fn join_only(mut self, join_only: bool) -> Self {
        self.launch.join_only = join_only;
        self
    }

    /// The cluster's key. Without one, the node listens only on loopback.
    pub fn key(self, key: Key) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Also lets in peers and operators that have `key`, so that a cluster can change its key by rolling restarts.
    pub fn also_accept(mut self, key: Key) -> Self {
        self.accepted_keys.push(key);
        self
    }

    /// Lets a node without a key listen on any address. Whoever can reach it can then join or wreck the cluster.
    pub fn insecure(self, insecure: bool) -> Self {
        Self { insecure, ..self }
    }

    /// The design and its settings, if not `consensus` with its defaults.
    pub fn design(self, design: Design) -> Self {
        Self { design, ..self }
    }

    /// The singletons and shards that this member can run. Under `vector-clock`, every member must declare the same.
    pub fn work(self, work: WorkPlan) -> Self {
        Self { work, ..self }
    }

    /// This member's roles, and metadata such as the address of its service.
    pub fn profile(self, profile: Profile) -> Self {
        Self { profile, ..self }
    }

    /// The least generation of a cluster that this node helps to found, in place of Unix time in milliseconds.
    pub fn generation(self, generation: u64) -> Self {
        Self { generation: Some(generation), ..self }
    }

    /// After being removed or downed, joins again as a new incarnation instead of stopping.
    pub fn rejoin(mut self, rejoin: bool) -> Self {
        self.launch.rejoin = rejoin;
        self
    }

    /// Serves `/metrics`, `/ready` and `/live` on `HOST:PORT`, with no authentication.
    #[cfg(feature = "http")]
    pub fn http(self, address: impl ToString) -> Self {
        Self { http: Some(address.to_string()), ..self }
    }

    /// Takes commands from [`Remote::local`](crate::Remote::local) on a Unix socket that only this user can open.
    pub fn control_socket(self, path: impl Into<PathBuf>) -> Self {
        Self { control_socket: Some(path.into()), ..self }
    }

    /// The node's events from its very first, which [`Cluster::events`] may come too late for.
    pub fn events(&self) -> Events {
        Events::new(&self.feed)
    }

    /// Binds the ports and runs the node on the current tokio runtime. It does not wait for [`Cluster::up`].
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime that has I/O and timers enabled.
    pub async fn start(self) -> Result<Cluster, StartError> {
        self.design.validate()?;
        match self.design.clone() {
            Design::Consensus(config) => self.launch::<Consensus<_>>(config).await,
            Design::VectorClock(config) => self.launch::<VectorClock<_>>(config).await,
        }
    }
}
