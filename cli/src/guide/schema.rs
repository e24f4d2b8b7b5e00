use quorate_sim::scenario::SCHEMA;

use crate::exit::{Result, Status};
use crate::input::Context;
use crate::output::print_raw;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Accepted for scripts that always pass it: the schema is JSON anyway
    #[arg(long, hide = true)]
    json: bool,
}

pub(crate) fn run(_: Args, _: &Context) -> Result<Status> {
    print_raw(SCHEMA);
    Ok(Status::Sound)
}
