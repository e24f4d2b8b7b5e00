use crate::exit::{Error, Result, Status};
use crate::input::Context;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_args: Args, _context: &Context) -> Result<Status> {
    Err(Error::tool("`down` is not built yet"))
}
