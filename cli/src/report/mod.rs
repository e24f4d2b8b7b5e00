//! Pages and tables to attach to a ticket.

mod chart;
mod compare;
mod document;
mod markup;
mod table;
pub(crate) mod timeline;

use crate::exit::{Result, Status};
use crate::input::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Price the designs side by side on the same scenarios and seeds
    Compare(Box<compare::Args>),
    /// Fill a Markdown template with figures from comparisons, and check its claims
    Report(document::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Status> {
        match self {
            Self::Compare(args) => compare::run(*args, context),
            Self::Report(args) => document::run(&args, context),
        }
    }
}
