use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Data, Ratio, Timing};

/// What a protocol offers under one configuration. What it does not offer is not judged.
///
/// The default offers nothing:
///
/// ```
/// let mut capabilities = quorate_core::Capabilities::default();
/// capabilities.graceful_leave = true;
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// It acts on [`Founding::Agreed`](crate::Founding::Agreed), so a hunt also starts all its nodes with one list of seeds.
    pub agreed_founding: bool,
    /// It reports [`Event::Leader`](crate::Event::Leader) and [`Event::Promoted`](crate::Event::Promoted).
    pub leader: bool,
    /// It acts on [`Command::Leave`](crate::Command::Leave).
    pub graceful_leave: bool,
    /// It places work.
    pub work: bool,
    /// It acts on [`Command::Failed`](crate::Command::Failed) and [`Command::Decline`](crate::Command::Decline).
    pub work_failures: bool,
    /// Its members may declare different work, and an item runs only on those that declare it.
    pub mixed_work: bool,
    /// It moves shards until no member has two more than another.
    pub even_shards: bool,
    /// Its grants carry fences.
    pub fences: bool,
    /// Its events carry the incarnations that the driver supplied. If not, only their addresses count.
    pub incarnations: bool,
    /// It talks to the lease store, so a hunt aims faults there too.
    pub lease_store: bool,
    /// It uses its machine's [disk](crate::DiskRequest), so a hunt aims faults there too.
    pub disk: bool,
    /// A member survives its restart: each process on a machine gets the incarnation of the last, until the disk is
    /// wiped or a process stops by itself. Without `incarnations`, an address is always the same member.
    pub durable_members: bool,
    /// The commands of its own that it acts on, which a hunt gives it too.
    pub commands: Vec<OwnCommand>,
    /// What it runs on, and so what it gets in a hunt and in any scenario that names no transport.
    pub transport: Transport,
    /// Its thresholds.
    pub timing: Timing,
    /// Where ownership rests on leases, how far a clock's rate may be from true.
    pub max_drift: Option<Ratio>,
    /// Where ownership rests on leases, the shortest outage that may make one lapse.
    pub lease_slack: Option<Duration>,
    /// The most that its own settings, such as leases and margins, add to getting over a fault. If it does not say,
    /// that is taken to be six times `down_after`.
    pub recovery_wait: Option<Duration>,
}

/// What a network promises of the frames from one node to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Transport {
    /// Nothing: they may be lost, repeated and out of order.
    #[default]
    Udp,
    /// They arrive once and in order, and are lost only when the connection breaks. Both ends then get
    /// [`Input::Disconnected`](crate::Input::Disconnected) before any later frame passes.
    Tcp,
}

impl Transport {
    /// Every transport.
    pub const ALL: &[Self] = &[Self::Udp, Self::Tcp];

    /// The name used in files and output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Udp => "udp",
            Self::Tcp => "tcp",
        }
    }
}

/// A command that a protocol defines, such as a client's write. It arrives as [`Command::Own`](crate::Command::Own).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OwnCommand {
    /// In lower case with hyphens.
    pub name: String,
    /// The data that a hunt chooses from, the simplest first. With none, its commands have no data.
    pub samples: Vec<Data>,
}

impl OwnCommand {
    /// A command with no samples.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), samples: Vec::new() }
    }

    /// This command with one more sample.
    pub fn with_sample(mut self, data: impl Into<Data>) -> Self {
        self.samples.push(data.into());
        self
    }
}

impl Capabilities {
    /// How long it may take to get over a fault: two evictions, ten heartbeats and its `recovery_wait`, in whole seconds.
    pub fn grace(&self) -> Duration {
        let Timing { heartbeat, down_after, .. } = self.timing;
        let wait = self.recovery_wait.unwrap_or(down_after.saturating_mul(6));
        let exact = down_after.saturating_mul(2).saturating_add(heartbeat.saturating_mul(10)).saturating_add(wait);
        // Far beyond any run, and small enough to multiply.
        const LONGEST: u128 = 100 * 365 * 86_400;
        Duration::from_secs(exact.as_micros().div_ceil(1_000_000).min(LONGEST) as u64)
    }
}

/// What a frame is for, so that one fault means the same to every design.
///
/// A frame with several purposes takes the first of these that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FrameKind {
    /// Asks for admission, or answers that.
    Join,
    /// Announces a leave.
    Leave,
    /// Acknowledges a leave.
    LeaveAck,
    /// Moves work, or talks to the lease store.
    Work,
    /// Carries views, or votes on them.
    Gossip,
    /// Shows that the sender is alive.
    Heartbeat,
}

impl FrameKind {
    /// Every kind.
    pub const ALL: &[Self] = &[Self::Join, Self::Leave, Self::LeaveAck, Self::Work, Self::Gossip, Self::Heartbeat];

    /// Their names, in the same order.
    pub const NAMES: &[&str] = &["join", "leave", "leave-ack", "work", "gossip", "heartbeat"];

    /// The name used in files and output.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

impl Display for FrameKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
