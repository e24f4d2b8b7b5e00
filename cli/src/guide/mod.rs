//! Finding your way: what is built in, what it means, and how to begin.

mod completions;
mod explain;
mod init;
mod layout;
mod list;
mod scenario;
mod schema;
mod topic;

use crate::exit::{Result, Status};
use crate::input::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write a scenario to start from
    Init(init::Args),
    /// List the built-in scenarios, designs, invariants and settings
    List(list::Args),
    /// Describe a scenario, a design, an invariant or a setting
    Explain(explain::Args),
    /// Print the JSON Schema of scenario files
    Schema(schema::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Status> {
        match self {
            Self::Init(args) => init::run(args, context),
            Self::List(args) => list::run(args, context),
            Self::Explain(args) => explain::run(args, context),
            Self::Schema(args) => schema::run(args, context),
            Self::Completions(args) => completions::run(args, context),
        }
    }
}
