//! How a command ends, and the exit status of each ending.

use std::fmt::Display;
use std::process::ExitCode;

use quorate_sim::RunError;
use quorate_sim::scenario::ParseError;

use crate::output::{self, diagnostic, note, plain};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What a command that ran to its end has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    /// Exit status 0.
    Sound,
    /// Exit status 1: an invariant or an expectation is broken.
    Broken,
    /// This exit status: Ctrl-C (130) or SIGTERM (143) came before anything was found broken.
    Interrupted(u8),
}

impl Status {
    pub(crate) fn broken_if(broken: bool) -> Self {
        if broken { Self::Broken } else { Self::Sound }
    }
}

/// Why a command could not do its job.
#[derive(Debug)]
pub(crate) enum Error {
    /// Exit status 2.
    Usage(String),
    /// Exit status 2.
    Arguments(clap::Error),
    /// Exit status 2.
    InFile { file: String, error: Box<ParseError> },
    /// Exit status 3: the tool or a bridged program failed.
    Tool(String),
}

impl Error {
    pub(crate) fn usage(message: impl Display) -> Self {
        Self::Usage(message.to_string())
    }

    pub(crate) fn tool(message: impl Display) -> Self {
        Self::Tool(message.to_string())
    }

    /// Adds the remedy for `cause` to `message`, if there is one.
    pub(crate) fn unfinished_run(message: impl Display, cause: &RunError) -> Self {
        match cause {
            RunError::TooManyEvents { .. } => Self::Tool(format!("{message}: raise it with --max-events")),
            _ => Self::tool(message),
        }
    }

    fn print(&self) {
        match self {
            Self::Usage(message) | Self::Tool(message) => diagnostic::error(message),
            Self::Arguments(error) => error.to_string().lines().for_each(|line| note!("{}", plain(line))),
            Self::InFile { file, error } => diagnostic::error_in_file(file, error),
        }
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        Self::unfinished_run(&error, &error)
    }
}

/// Prints the error, if there is one, and gives the exit status.
pub(crate) fn conclude(result: Result<Status>) -> ExitCode {
    let result = result.and_then(|status| output::delivered().map(|()| status));
    ExitCode::from(match result.inspect_err(Error::print) {
        Ok(Status::Sound) => 0,
        Ok(Status::Broken) => 1,
        Ok(Status::Interrupted(status)) => status,
        Err(Error::Usage(_) | Error::Arguments(_) | Error::InFile { .. }) => 2,
        Err(Error::Tool(_)) => 3,
    })
}
