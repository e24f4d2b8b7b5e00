//! The simulator's end: it starts the program, and runs the world against it.

#[cfg_attr(not(unix), path = "child_unsupported.rs")]
mod child;
mod connection;
mod declaration;
mod driver;
mod remote;
mod reported;

use std::time::Duration;

pub(super) use self::declaration::Declaration;
use self::driver::Bridged;
use crate::Design;

/// A shell command that speaks the bridge's lines.
///
/// It runs with your rights, so never take the command from a file that someone sent you.
#[derive(Clone, Debug)]
pub struct Program {
    command: String,
    timeout: Duration,
}

/// A program could not be started, or did not answer as it must. The text quotes the line and its standard error.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ProgramError(String);

impl Program {
    /// How long one answer may take, unless [`with_timeout`](Self::with_timeout) says otherwise.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

    /// `command` is for `sh -c`. Nothing runs yet.
    pub fn new(command: impl Into<String>) -> Self {
        Self { command: command.into(), timeout: Self::DEFAULT_TIMEOUT }
    }

    /// Waits this long for each answer, the first included.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Starts the program and asks what it is. The design is called `exec:` and the name that the program gives.
    ///
    /// Runs that go on at the same time each get a process, which later runs use again. The processes and their own
    /// children end with the last clone of the design, or with this process, however that ends. A failure in a run is a
    /// [`RunError::Driver`](crate::RunError::Driver).
    pub fn start(self) -> Result<Design, ProgramError> {
        let bridged = Bridged::start(self)?;
        let Declaration { name, about, invariants, .. } = bridged.declaration();
        let (name, about, invariants) = (format!("exec:{name}"), about.clone(), invariants.clone());
        let design = Design::with_driver(&name, &about, bridged);
        Ok(invariants.into_iter().fold(design, |design, invariant| design.with_invariant(move || invariant)))
    }
}

impl Design {
    /// The protocol that the shell command `command` serves. See [`Program::start`].
    pub fn exec(command: &str) -> Result<Self, ProgramError> {
        Program::new(command).start()
    }
}

/// Why no line came.
enum Silence {
    Closed,
    TimedOut,
    TooLong { limit: usize },
}

/// What a process leaves behind.
struct Remains {
    /// `None` if it had to be killed.
    status: Option<std::process::ExitStatus>,
    stderr: String,
}
