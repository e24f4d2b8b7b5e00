use std::path::PathBuf;

use super::campaign::{Campaign, Flags};
use crate::exit::{Result, Status};
use crate::input::{Context, Options, ScenarioFile};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A scenario file, - for standard input, or the name of a built-in scenario
    file: PathBuf,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let (file, options) = (ScenarioFile::load(&args.file)?, &args.options);
    let simulation = options.setup(context, &file)?.simulation;
    let rerun = &|seed| context.run_command(&file, &simulation, options, seed);
    Campaign { context, options, subject: simulation.clone().into(), shrink_budget: None, rerun }.run(&args.flags)
}
