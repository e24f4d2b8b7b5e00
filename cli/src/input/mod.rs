//! From arguments and files to a simulation.

mod checks;
mod context;
mod file;
pub(crate) mod flag;
mod options;
mod overrides;
mod reproduce;

pub(crate) use checks::Checks;
pub(crate) use context::Context;
pub(crate) use file::{ScenarioFile, read_bounded};
pub(crate) use options::{Options, Setup};
pub(crate) use overrides::Overrides;
