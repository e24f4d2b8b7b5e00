//! Real members on a real network.

mod check;
#[cfg(feature = "net")]
mod member;

use crate::exit::{Result, Status};
use crate::input::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    #[cfg(feature = "net")]
    #[command(flatten)]
    Member(member::Command),
    /// Judge the event logs of real members
    Check(check::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Status> {
        match self {
            #[cfg(feature = "net")]
            Self::Member(command) => command.run(),
            Self::Check(args) => check::run(args, context),
        }
    }
}
