//! Quorate's command line as a library, so that every command also works on a protocol of your own.
//!
//! [`main`] is all of its API. The default feature `net` adds the commands that run and talk to a real member;
//! without it, tokio is not built.

mod bridge;
mod exit;
mod explore;
mod guide;
mod input;
mod net;
mod output;
mod report;
mod run;
mod watchdog;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use quorate_sim::Design;

use crate::exit::{Error, Result, Status};
use crate::input::Context;

/// Runs the command in this process's arguments, and gives its exit status.
///
/// `designs` join the built-in ones, and the first of them becomes the default. One with a built-in design's name takes
/// its place.
///
/// Call it once, as the whole of your `main`: it uses the standard streams, and may take over Ctrl-C and SIGTERM.
///
/// ```no_run
/// # type MyProtocol = quorate_core::lww::Lww<quorate_sim::Node>;
/// use quorate_sim::Design;
///
/// fn main() -> std::process::ExitCode {
///     quorate::main([Design::of::<MyProtocol>("mine", "Our own membership protocol.")])
/// }
/// ```
pub fn main(designs: impl IntoIterator<Item = Design>) -> ExitCode {
    let context = Context::new(designs.into_iter().collect());
    let result = panic::catch_unwind(AssertUnwindSafe(|| dispatch(&context)));
    exit::conclude(
        result.unwrap_or_else(|_| Err(Error::tool("Quorate itself failed: please report the message above"))),
    )
}

const AFTER_HELP: &str = "\
Start with:
  quorate run dual-leaders --protocol lww

Exit status: 0 nothing broken, 1 an invariant or expectation broken, 2 bad input or usage, 3 the tool failed.";

/// Run, break and compare cluster membership designs in a seeded simulator.
#[derive(Parser)]
#[command(name = "quorate", version, after_help = AFTER_HELP)]
enum Command {
    #[command(flatten)]
    Run(run::Command),
    #[command(flatten)]
    Explore(explore::Command),
    #[command(flatten)]
    Report(report::Command),
    #[command(flatten)]
    Net(net::Command),
    /// Serve a built-in design on standard input and output, as a program for --protocol exec:COMMAND
    Serve(bridge::ServeArgs),
    #[command(flatten)]
    Guide(guide::Command),
}

fn dispatch(context: &Context) -> Result<Status> {
    let command = match Command::command().try_get_matches().and_then(|matches| Command::from_arg_matches(&matches)) {
        Ok(command) => command,
        Err(error) if error.use_stderr() => return Err(Error::Arguments(error)),
        Err(help) => {
            output::say!("{}", help.render().ansi().to_string().trim_end());
            return Ok(Status::Sound);
        }
    };
    match command {
        Command::Run(command) => command.run(context),
        Command::Explore(command) => command.run(context),
        Command::Report(command) => command.run(context),
        Command::Net(command) => command.run(context),
        Command::Serve(args) => bridge::serve(args),
        Command::Guide(command) => command.run(context),
    }
}
