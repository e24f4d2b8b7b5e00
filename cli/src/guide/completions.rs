use clap::CommandFactory;
use clap_complete::Shell;

use crate::exit::{Result, Status};
use crate::input::Context;
use crate::output::print_raw;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    // Into memory first, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Command::command(), context.program_name(), &mut script);
    print_raw(&String::from_utf8_lossy(&script));
    Ok(Status::Sound)
}
