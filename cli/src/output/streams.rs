//! Results go to standard output and all else to standard error. Colour is stripped unless they are terminals.

use std::fmt::{self, Write as _};
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::Serialize;

use super::text::steers_terminals;
use crate::exit::{Error, Result};

/// The first failure to print. A command goes on after it, so that its files are saved and its exit status is right.
static FAILURE: OnceLock<io::Error> = OnceLock::new();

static STDOUT_IS_CLAIMED: AtomicBool = AtomicBool::new(false);

/// Prints a line of results.
macro_rules! say {
    () => { $crate::output::stdout_line(format_args!("")) };
    ($($format:tt)+) => { $crate::output::stdout_line(format_args!($($format)+)) };
}

/// Prints a line that is not a result.
macro_rules! note {
    ($($format:tt)+) => { $crate::output::stderr_line(format_args!($($format)+)) };
}

pub(crate) use {note, say};

/// Gives standard output to a file. Results in words, which would spoil that file, then go to standard error.
pub(super) fn claim_stdout() {
    STDOUT_IS_CLAIMED.store(true, Relaxed);
}

pub(crate) fn stdout_line(line: fmt::Arguments) {
    if STDOUT_IS_CLAIMED.load(Relaxed) {
        return stderr_line(line);
    }
    deliver(anstream::stdout(), &format!("{line}\n"));
}

pub(crate) fn stderr_line(line: fmt::Arguments) {
    // There is nowhere left to report this failure.
    anstream::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

/// Prints a document exactly as it is.
pub(crate) fn print_raw(text: &str) {
    deliver(io::stdout(), text);
}

pub(crate) fn print_json(value: &impl Serialize) {
    print_json_text(&serde_json::to_string_pretty(value).expect("every key is text"));
}

pub(crate) fn print_json_text(json: &str) {
    let mut safe = String::with_capacity(json.len() + 1);
    // JSON escapes only the ASCII controls. The others can only be inside strings, where an escape means the same.
    for character in json.trim_end().chars() {
        if character != '\n' && steers_terminals(character) {
            write!(safe, "\\u{:04x}", u32::from(character)).expect("it is a string");
        } else {
            safe.push(character);
        }
    }
    print_raw(&(safe + "\n"));
}

fn deliver(mut stream: impl Write, text: &str) {
    if !is_closed()
        && let Err(error) = stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
    {
        FAILURE.get_or_init(|| error);
    }
}

/// Whether nothing more can be printed.
pub(crate) fn is_closed() -> bool {
    FAILURE.get().is_some()
}

/// An error if results were lost, unless it was because their reader had seen enough.
pub(crate) fn delivered() -> Result<()> {
    match FAILURE.get() {
        Some(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::tool(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}
