use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::ops::RangeInclusive;
use std::time::Duration;

use quorate_core::settings::format_duration;
use quorate_core::{Capabilities, Ratio, Transport};

use super::{Bandwidth, Step, StepKind, limits};
use crate::Node;

/// A design's settings as text, by their plain names.
pub type Settings = BTreeMap<String, String>;

/// A cluster, and the faults and commands that it goes through. A saved failure also has a seed and a digest.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scenario {
    /// What output calls it.
    pub name: String,
    /// A sentence on what it shows.
    pub about: String,
    /// How many nodes, from n1, form the cluster before time zero.
    pub nodes: u32,
    /// The seeds that every node is given, as by `quorate node --seeds`. With none, n1 founds the cluster outright.
    pub seeds: Vec<Node>,
    /// Whether a node that was removed or downed joins again, as with `--rejoin`. It needs `seeds`.
    pub rejoin: bool,
    /// The design that it asks for. It is only ever looked up by name.
    pub protocol: Option<String>,
    /// The settings of every process.
    pub settings: Settings,
    /// The network, apart from faults.
    pub network: Network,
    /// The disks, apart from faults.
    pub disk: Disk,
    /// The singletons and shards.
    pub work: Work,
    /// The roles of the nodes that have any.
    pub roles: BTreeMap<Node, Vec<String>>,
    /// How soon a node that stopped without being asked to is restarted.
    pub supervise: Option<Duration>,
    /// What happens. Steps with the same time run in this order.
    pub steps: Vec<Step>,
    /// Steps that each seed adds.
    pub chaos: Option<Chaos>,
    /// How long the run goes on after the last step or window ends, if not [the default](Self::settle_for).
    pub settle: Option<Duration>,
    /// What each design is known to do.
    pub expect: Vec<Expectation>,
    /// The seed of a saved failure.
    pub seed: Option<u64>,
    /// The digest of a saved failure.
    pub digest: Option<String>,
    /// The release that saved the failure.
    pub quorate_version: Option<String>,
}

impl Scenario {
    /// The least that a run goes on for, unless it has a `settle`.
    pub const DEFAULT_SETTLE: Duration = Duration::from_secs(90);

    /// `nodes` nodes, no work and no steps.
    pub fn new(nodes: u32) -> Self {
        Self {
            name: "unnamed".to_owned(),
            about: String::new(),
            nodes,
            seeds: Vec::new(),
            rejoin: false,
            protocol: None,
            settings: Settings::new(),
            network: Network::default(),
            disk: Disk::default(),
            work: Work::default(),
            roles: BTreeMap::new(),
            supervise: None,
            steps: Vec::new(),
            chaos: None,
            settle: None,
            expect: Vec::new(),
            seed: None,
            digest: None,
            quorate_version: None,
        }
    }

    /// Its `settle`, or else long enough for a design with these `capabilities` to finish a leave and come to rest.
    pub fn settle_for(&self, capabilities: &Capabilities) -> Duration {
        let needed = || capabilities.grace().saturating_add(capabilities.timing.leave_deadline);
        // The steps need room within the limit too.
        self.settle.unwrap_or_else(|| needed().clamp(Self::DEFAULT_SETTLE, limits::SIMULATED / 2))
    }

    /// The nodes that form the cluster.
    pub fn initial_nodes(&self) -> impl Iterator<Item = Node> + use<> {
        (1..=self.nodes).map(Node)
    }
}

/// Its file, so that what a failing assertion or property prints can be run.
impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_json().trim_end())
    }
}

/// How frames travel. Loss and duplication begin at time zero.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Network {
    /// Drawn uniformly for each frame.
    pub latency: RangeInclusive<Duration>,
    /// The chance that a frame is lost. Over TCP it is sent again, which holds up those behind it.
    pub loss: Ratio,
    /// The chance that a frame arrives twice. Over TCP none does.
    pub duplicate: Ratio,
    /// `None` is the one that the protocol declares.
    pub transport: Option<Transport>,
    /// What each machine can send, and as much again what it can receive. `None` is no limit.
    pub bandwidth: Option<Bandwidth>,
    /// How long a machine is busy with each frame that it sends or receives.
    pub frame_cost: Duration,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            latency: Duration::from_millis(1)..=Duration::from_millis(5),
            loss: Ratio::ZERO,
            duplicate: Ratio::ZERO,
            transport: None,
            bandwidth: None,
            frame_cost: Duration::ZERO,
        }
    }
}

impl Network {
    /// Whether it is like TCP, for a protocol with these capabilities.
    pub(crate) fn is_tcp(&self, capabilities: &Capabilities) -> bool {
        self.transport.unwrap_or(capabilities.transport) == Transport::Tcp
    }

    /// The default network, but with the same transport, so that nothing happens on it that this one rules out.
    pub(crate) fn plain(&self) -> Self {
        Self { transport: self.transport, ..Self::default() }
    }
}

/// How every machine's disk behaves, for a protocol that uses one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disk {
    /// Drawn uniformly for each request. None is served before an earlier one.
    pub latency: RangeInclusive<Duration>,
}

impl Default for Disk {
    fn default() -> Self {
        Self { latency: Duration::from_millis(1)..=Duration::from_millis(10) }
    }
}

/// The work of the simulated application.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// How many singletons.
    pub singletons: u32,
    /// How many shards.
    pub shards: u32,
    /// How long it takes to release an item.
    pub handoff: Duration,
    /// The role that all items are bound to.
    pub role: Option<String>,
}

/// Random steps, different for each seed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Chaos {
    /// The kinds to draw from. Empty means all.
    pub faults: Vec<StepKind>,
    /// How many to add.
    pub steps: u32,
    /// They start within this time from time zero.
    pub lasting: Duration,
}

impl Default for Chaos {
    fn default() -> Self {
        Self { faults: Vec::new(), steps: 8, lasting: Duration::from_secs(60) }
    }
}

/// What one design, with some settings, does in a scenario over many seeds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expectation {
    /// The design, if not the scenario's own.
    pub protocol: Option<String>,
    /// On top of the scenario's settings.
    pub settings: Settings,
    /// Invariants broken in at least one seed.
    pub violates: Vec<String>,
    /// Invariants judged in at least one seed and broken in none.
    pub holds: Vec<String>,
    /// `"holds": "all"`: nothing is broken, apart from what `violates` names.
    pub holds_all: bool,
    /// Nodes that end up in one agreed view in every seed.
    pub running: Vec<Node>,
    /// Nodes that end up in no view in every seed.
    pub gone: Vec<Node>,
    /// Bounds that every seed keeps.
    pub at_most: Bounds,
    /// Bounds that some seed goes beyond.
    pub exceeds: Bounds,
    /// Why the design behaves so.
    pub about: String,
}

/// Limits on a run's [`Availability`](crate::Availability).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bounds {
    /// On the longest that any item is unowned at a stretch.
    pub longest_unowned: Option<Duration>,
    /// On the most that any one item is unowned in all.
    pub total_unowned: Option<Duration>,
    /// On how often items are revoked.
    pub revocations: Option<u64>,
    /// On how often items change owner.
    pub moves: Option<u64>,
}

impl Bounds {
    /// Those that are set, by their names in a file.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Amount)> + use<> {
        let all = [
            ("longest-unowned", self.longest_unowned.map(Amount::Time)),
            ("total-unowned", self.total_unowned.map(Amount::Time)),
            ("revocations", self.revocations.map(Amount::Count)),
            ("moves", self.moves.map(Amount::Count)),
        ];
        all.into_iter().filter_map(|(name, amount)| Some((name, amount?)))
    }
}

/// The value of one of the [`Bounds`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Amount {
    /// A length of time.
    Time(Duration),
    /// A number of occasions.
    Count(u64),
}

impl Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(length) => f.write_str(&format_duration(*length)),
            Self::Count(count) => write!(f, "{count}"),
        }
    }
}
