//! Many seeds: finding failures, and making them small.

mod campaign;
mod finding;
pub(crate) mod flags;
mod hunt;
mod junit;
mod merge;
mod progress;
mod shrink;
mod sweep;
mod test;
mod text;

use crate::exit::{Result, Status};
use crate::input::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run many seeds of a scenario on all cores
    Sweep(sweep::Args),
    /// Generate a cluster and its faults for each seed, and shrink what breaks
    Hunt(hunt::Args),
    /// Find the smallest scenario that still breaks the same invariant
    Shrink(shrink::Args),
    /// Check the expect blocks of files and folders
    Test(test::Args),
    /// Join the JSON results of shards into that of one sweep
    Merge(merge::Args),
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Status> {
        match self {
            Self::Sweep(args) => sweep::run(args, context),
            Self::Hunt(args) => hunt::run(args, context),
            Self::Shrink(args) => shrink::run(args, context),
            Self::Test(args) => test::run(args, context),
            Self::Merge(args) => merge::run(args, context),
        }
    }
}
