//! Everything that commands print and save.

pub(crate) mod diagnostic;
mod failure;
mod file;
mod shell;
mod streams;
mod text;
mod words;

pub(crate) use diagnostic::warn;
pub(crate) use failure::{FailureFile, FailureFolder};
pub(crate) use file::{OutputFile, cannot_write, folder_of};
pub(crate) use shell::ShellCommand;
#[cfg(feature = "net")]
pub(crate) use streams::is_closed;
pub(crate) use streams::{delivered, note, print_json, print_json_text, print_raw, say, stderr_line, stdout_line};
pub(crate) use text::{paint, plain, style};
pub(crate) use words::{counted, design_label, number};
