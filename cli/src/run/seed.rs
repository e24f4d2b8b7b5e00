use std::path::PathBuf;

use super::record::Recording;
use crate::exit::{Result, Status};
use crate::input::{Context, Options, ScenarioFile, flag};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A scenario file, - for standard input, or the name of a built-in scenario
    file: PathBuf,
    /// The seed [default: that of a saved failure, or else 0]
    #[arg(long, value_name = "N", value_parser = flag::seed, allow_negative_numbers = true)]
    seed: Option<u64>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    recording: Recording,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let file = ScenarioFile::load(&args.file)?;
    let setup = args.options.setup(context, &file)?;
    let seed = args.seed.or(file.scenario.seed).unwrap_or(0);
    let played = args.recording.play(&setup.simulation, seed)?;
    let status = played.print(&setup, args.options.json, None);
    if status == Status::Broken {
        played.print_command(context.run_command(&file, &setup.simulation, &args.options, seed), args.options.json);
    }
    Ok(status)
}
