//! The command line.

use clap::{Parser, Subcommand, value_parser};

use crate::bugs::{self, Bug, Design};
use crate::{guidance, mutants};

/// Hunts each planted bug. Exits with 1 if one survives, and with 3 if the build or a hunt fails
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Options {
    #[command(subcommand)]
    pub(crate) job: Option<Job>,
    #[command(flatten)]
    pub(crate) bugs: Bugs,
    /// The cargo profile for the copy
    #[arg(long, default_value = "release", global = true)]
    pub(crate) profile: String,
}

#[derive(Subcommand)]
pub(crate) enum Job {
    /// The CPU time to the first find, with and without the guide
    Guidance(guidance::Args),
    /// Hunts random mutants of `consensus`. It needs cargo-mutants
    Mutants(mutants::Args),
}

#[derive(clap::Args)]
pub(crate) struct Bugs {
    /// Give up on a bug after this many seeds
    #[arg(long, default_value_t = 50_000, value_parser = value_parser!(u64).range(1..))]
    pub(crate) seeds: u64,
    /// Hunt only these; docs/planted-bugs.md lists them
    #[arg(value_name = "BUG", value_parser = bug)]
    pub(crate) named: Vec<(&'static Design, &'static Bug)>,
}

fn bug(name: &str) -> Result<(&'static Design, &'static Bug), String> {
    bugs::all().find(|(_, bug)| bug.name == name).ok_or_else(|| "no planted bug has that name".to_owned())
}
