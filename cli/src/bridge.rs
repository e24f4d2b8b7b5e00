//! Both ends of the bridge on the command line: `--protocol exec:COMMAND`, and `serve`.

use std::env;
use std::io::{self, ErrorKind};

use quorate_sim::Design;
use quorate_sim::bridge::{Program, Server};
use quorate_sim::scenario::unknown_name;

use crate::exit::{Error, Result, Status};
use crate::input::flag;

const TIMEOUT_VARIABLE: &str = "QUORATE_BRIDGE_TIMEOUT";

/// Starts `command`, which must come from the command line.
pub(crate) fn start(command: &str) -> Result<Design> {
    if command.is_empty() {
        return Err(Error::usage("--protocol: `exec:` needs a command, such as 'exec:node main.js'"));
    }
    let timeout = match env::var_os(TIMEOUT_VARIABLE).filter(|text| !text.is_empty()) {
        Some(text) => flag::duration(&text.to_string_lossy())
            .and_then(|timeout| if timeout.is_zero() { Err("it must be above 0".to_owned()) } else { Ok(timeout) })
            .map_err(|cause| Error::usage(format!("{TIMEOUT_VARIABLE}: {cause}")))?,
        None => Program::DEFAULT_TIMEOUT,
    };
    Program::new(command).with_timeout(timeout).start().map_err(Error::tool)
}

#[derive(clap::Args)]
pub(crate) struct ServeArgs {
    /// The built-in design to serve
    #[arg(long, short, value_name = "NAME", default_value = "consensus", value_parser = flag::name)]
    protocol: String,
}

pub(crate) fn serve(ServeArgs { protocol }: ServeArgs) -> Result<Status> {
    let server = Server::builtin(&protocol).ok_or_else(|| {
        let cause = unknown_name("built-in design", &protocol, Design::builtins().iter().map(Design::name));
        Error::usage(format!("--protocol: {cause}"))
    })?;
    match server.serve(io::stdin().lock(), io::stdout().lock()) {
        Err(error) if error.kind() == ErrorKind::InvalidData => Err(Error::usage(format!("standard input: {error}"))),
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::tool(error)),
        _ => Ok(Status::Sound),
    }
}
