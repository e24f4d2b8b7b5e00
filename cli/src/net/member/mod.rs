//! The commands that run a member, and those that talk to one.

mod keygen;
mod node;
mod remote;
mod roster;
#[cfg(unix)]
mod socket;

use crate::exit::{Error, Result, Status};

const DEFAULT_ADDRESS: &str = "127.0.0.1:7946";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run a real member
    Node(Box<node::Args>),
    /// Print a new cluster key
    Keygen(keygen::Args),
    /// Show a running member's view
    Members(remote::Target),
    /// Make a running member hand its work over and leave
    Leave(remote::Target),
    /// Declare a member dead
    Down(remote::DownArgs),
    /// Go on with the survivors after the quorum is gone for good
    ///
    /// This is for when not all the seeds can be started, since they would heal the cluster by themselves. First make
    /// sure that the missing members are stopped. If they still run, there will be two clusters.
    Recover(remote::Target),
    /// Raise the generation of a running cluster's fences
    ///
    /// This is for when a store has seen a higher fence than the cluster gives. Every item is handed over once.
    RaiseGeneration(remote::RaiseArgs),
}

impl Command {
    pub(crate) fn run(self) -> Result<Status> {
        match self {
            Self::Node(args) => node::run(&args),
            Self::Keygen(args) => keygen::run(args),
            Self::Members(target) => block_on(remote::members(target)),
            Self::Leave(target) => block_on(remote::leave(target)),
            Self::Down(args) => block_on(remote::down(args)),
            Self::Recover(target) => block_on(remote::recover(target)),
            Self::RaiseGeneration(args) => block_on(remote::raise_generation(args)),
        }
    }
}

fn block_on<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::tool)?;
    let result = runtime.block_on(command);
    // A name lookup cannot be cancelled, and must not hold up the exit.
    runtime.shutdown_background();
    result
}

/// The address that a node picks for `HOST:PORT`.
fn resolve(text: &str) -> std::io::Result<std::net::SocketAddr> {
    let addresses = std::net::ToSocketAddrs::to_socket_addrs(text.trim())?;
    addresses.min().ok_or_else(|| std::io::Error::other("the name has no address"))
}
