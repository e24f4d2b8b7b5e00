//! Pages and tables to attach to a ticket.

mod compare;
pub(crate) mod timeline;

use crate::exit::{Result, Status};
use crate::input::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Price the designs side by side on the same scenarios and seeds
    Compare(compare::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Status> {
        match self {
            Self::Compare(args) => compare::run(args, context),
        }
    }
}
