//! One run, told in full: `run` and `replay`.

mod findings;
mod json;
mod record;
mod replay;
mod seed;
mod text;

pub(crate) use findings::FindingsJson;
pub(crate) use json::RunJson;
pub(crate) use text::{print_notes, print_report, verdict_lines};

use crate::exit::{Result, Status};
use crate::input::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run one seed of a scenario, and tell what happened
    Run(seed::Args),
    /// Run a saved failure again, and confirm its digest
    Replay(replay::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Status> {
        match self {
            Self::Run(args) => seed::run(args, context),
            Self::Replay(args) => replay::run(args, context),
        }
    }
}
