//! Real members on a real network.

mod check;
#[cfg(feature = "net")]
mod down;
#[cfg(feature = "net")]
mod keygen;
#[cfg(feature = "net")]
mod leave;
#[cfg(feature = "net")]
mod members;
#[cfg(feature = "net")]
mod node;
#[cfg(feature = "net")]
mod recover;

use crate::exit::{Result, Status};
use crate::input::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run a real member
    #[cfg(feature = "net")]
    Node(node::Args),
    /// Print a new cluster key
    #[cfg(feature = "net")]
    Keygen(keygen::Args),
    /// Show a running member's view
    #[cfg(feature = "net")]
    Members(members::Args),
    /// Ask a running member to leave
    #[cfg(feature = "net")]
    Leave(leave::Args),
    /// Declare a member down
    #[cfg(feature = "net")]
    Down(down::Args),
    /// Accept the loss of quorum on a running member
    #[cfg(feature = "net")]
    Recover(recover::Args),
    /// Judge the event logs of real members
    Check(check::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Status> {
        match self {
            #[cfg(feature = "net")]
            Self::Node(args) => node::run(args, context),
            #[cfg(feature = "net")]
            Self::Keygen(args) => keygen::run(args, context),
            #[cfg(feature = "net")]
            Self::Members(args) => members::run(args, context),
            #[cfg(feature = "net")]
            Self::Leave(args) => leave::run(args, context),
            #[cfg(feature = "net")]
            Self::Down(args) => down::run(args, context),
            #[cfg(feature = "net")]
            Self::Recover(args) => recover::run(args, context),
            Self::Check(args) => check::run(args, context),
        }
    }
}
