//! From arguments and files to a simulation.

mod checks;
mod context;
mod file;
pub(crate) mod flag;
mod options;
mod overrides;
mod read;
mod reproduce;

pub(crate) use checks::Checks;
pub(crate) use context::{Context, exec_command};
pub(crate) use file::ScenarioFile;
pub(crate) use options::{Options, Setup};
pub(crate) use overrides::Overrides;
pub(crate) use read::{read_bounded, read_input};
