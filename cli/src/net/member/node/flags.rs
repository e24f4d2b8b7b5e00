use std::path::{Path, PathBuf};
use std::time::Duration;

use quorate_net::{Builder, Cluster, ConfigError, Configure, Design, Key, Profile, WorkPlan};
use quorate_sim::scenario::{parse_whole, unknown_name};
use tracing::level_filters::LevelFilter;

use crate::exit::{Error, Result};
use crate::input::flag;
use crate::net::member::DEFAULT_ADDRESS;

#[derive(clap::Args)]
#[command(after_help = "SIGTERM or Ctrl-C leaves gracefully, and a second one stops at once.\n\
    Exit status: 0 left, 1 removed, downed or out of time to leave, 2 bad input or refused, 130 stopped at once.")]
pub(crate) struct Args {
    /// Where to listen for members and commands
    #[arg(long, value_name = "HOST:PORT", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// Where the others reach this node, if not where it listens
    #[arg(long, value_name = "HOST:PORT")]
    advertise: Option<String>,
    /// Whom to ask for admission; give every node the same three [default: this node alone]
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    seeds: Vec<String>,
    /// Found no cluster until the seeds resolve to this many addresses
    #[arg(long, value_name = "N", default_value = "0", value_parser = amount, hide_default_value = true)]
    min_seeds: u32,
    /// Never found a cluster; on a seed, this keeps the other seeds from it too
    #[arg(long)]
    join_only: bool,
    /// After being removed, join again as a new incarnation instead of exiting
    #[arg(long)]
    rejoin: bool,
    /// The cluster's key, from `keygen`; without one, the node listens only on loopback
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Also let in members that have this key, while the cluster changes its key
    #[arg(long, value_name = "FILE", requires = "key_file")]
    accept_key_file: Option<PathBuf>,
    /// Listen on any address without a key, so that whoever can reach the node can wreck the cluster
    #[arg(long, conflicts_with = "key_file")]
    insecure: bool,
    /// The design: consensus or vector-clock
    #[arg(long, short, value_name = "NAME", default_value = "consensus", value_parser = flag::name)]
    pub(super) protocol: String,
    /// Change one of the design's settings (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = flag::setting)]
    set: Vec<(String, String)>,
    /// How many singletons this node declares
    #[arg(long, value_name = "N", default_value = "0", value_parser = amount)]
    pub(super) singletons: u32,
    /// How many shards this node declares
    #[arg(long, value_name = "N", default_value = "0", value_parser = amount)]
    pub(super) shards: u32,
    /// Place work only on members with this role
    #[arg(long, value_name = "ROLE")]
    pub(super) work_role: Option<String>,
    /// How long this node takes to release an item
    #[arg(long, value_name = "DURATION", default_value = "0s", value_parser = flag::duration)]
    pub(super) handoff: Duration,
    /// Fail at each item after holding it for this long, to rehearse failing work
    #[arg(long, value_name = "DURATION", value_parser = flag::duration)]
    pub(super) fail_after: Option<Duration>,
    /// A role of this node (repeatable)
    #[arg(long = "role", value_name = "ROLE")]
    pub(super) roles: Vec<String>,
    /// Metadata for this node to publish (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    meta: Vec<(String, String)>,
    /// The least generation of a cluster that this node helps to found [default: Unix time in milliseconds]
    #[arg(long, value_name = "N", value_parser = parse_whole)]
    generation: Option<u64>,
    /// Serve /metrics, /ready and /live here
    #[arg(long, value_name = "HOST:PORT")]
    http: Option<String>,
    /// Take commands from this user on a Unix socket; a node without a key always has one
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// What to log on standard error: off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub(super) log: LevelFilter,
    /// Print events on standard output as trace lines, for `check`
    #[arg(long)]
    pub(super) json: bool,
}

fn amount(text: &str) -> std::result::Result<u32, String> {
    parse_whole(text)?.try_into().map_err(|_| "it is too large".to_owned())
}

fn pair(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn read_key(path: &Path) -> Result<Key> {
    Key::from_file(path).map_err(Error::usage)
}

impl Args {
    pub(super) fn design(&self) -> Result<Design> {
        let mut design = match self.protocol.as_str() {
            "consensus" => Design::Consensus(Default::default()),
            "vector-clock" => Design::VectorClock(Default::default()),
            other => {
                return Err(Error::usage(format!(
                    "--protocol: a real node runs consensus or vector-clock, not `{other}`"
                )));
            }
        };
        for (name, value) in &self.set {
            let cause = match design.set(name, value) {
                Ok(()) => continue,
                Err(ConfigError::UnknownSetting(_)) => {
                    unknown_name("setting", name, design.settings().iter().map(|setting| setting.name()))
                }
                Err(error) => error.to_string(),
            };
            return Err(Error::usage(format!("--set: {cause}")));
        }
        Ok(design)
    }

    pub(super) fn work(&self) -> Result<WorkPlan> {
        WorkPlan::numbered(self.singletons, self.shards, self.work_role.as_deref()).map_err(Error::usage)
    }

    fn profile(&self) -> Result<Profile> {
        let profile = self.roles.iter().try_fold(Profile::default(), Profile::with_role).map_err(Error::usage)?;
        self.meta
            .iter()
            .try_fold(profile, |profile, (key, value)| profile.with_metadata(key, value))
            .map_err(Error::usage)
    }

    /// The node's seeds. An empty variable in a script must not turn a joiner into a founder.
    fn seeds(&self) -> Result<Vec<&String>> {
        let seeds: Vec<_> = self.seeds.iter().filter(|seed| !seed.trim().is_empty()).collect();
        if seeds.is_empty() && !self.seeds.is_empty() {
            return Err(Error::usage("--seeds names no seed; to found a cluster alone, leave it out"));
        }
        Ok(seeds)
    }

    pub(super) fn builder(&self) -> Result<Builder> {
        let mut builder = Cluster::builder(&self.listen)
            .seeds(self.seeds()?)
            .min_seeds(self.min_seeds as usize)
            .join_only(self.join_only)
            .rejoin(self.rejoin)
            .insecure(self.insecure)
            .design(self.design()?)
            .work(self.work()?)
            .profile(self.profile()?);
        if let Some(path) = &self.key_file {
            builder = builder.key(read_key(path)?);
        }
        if let Some(path) = &self.accept_key_file {
            builder = builder.also_accept(read_key(path)?);
        }
        builder = self.advertise.iter().fold(builder, Builder::advertise);
        builder = self.http.iter().fold(builder, Builder::http);
        builder = self.generation.into_iter().fold(builder, Builder::generation);
        Ok(self.socket.clone().or_else(|| self.default_socket()).into_iter().fold(builder, Builder::control_socket))
    }

    #[cfg(unix)]
    fn default_socket(&self) -> Option<PathBuf> {
        use crate::net::member::{resolve, socket};
        if self.key_file.is_some() {
            return None;
        }
        // The node itself says what is wrong with the address.
        let path = socket::prepare(resolve(&self.listen).ok()?);
        path.inspect_err(|error| tracing::warn!("this node takes no commands, as it has no socket: {error}")).ok()
    }

    #[cfg(not(unix))]
    fn default_socket(&self) -> Option<PathBuf> {
        None
    }
}
