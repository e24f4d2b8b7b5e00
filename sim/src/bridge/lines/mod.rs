//! Version 1 of the lines, as both ends write and read them.
//!
//! Every number that Quorate writes stays below 2^53, and wider values are strings, so JavaScript reads them whole.
//! Requests may gain fields. Answers are read strictly, so that a misspelt field is an error and not a silent default.

mod answer;
mod effect;
mod request;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub(super) use answer::{Configured, Hello, SettingLine, SettingType, Stepped};
pub(super) use effect::{Bounds, EffectLine, SendLine};
pub(super) use request::{At, Request, StartLine, Values, Watching, WorkLine};

pub(super) const VERSION: u32 = 1;

/// A request with the `id` that its answer must repeat.
#[derive(Serialize, Deserialize)]
pub(super) struct Numbered<T> {
    pub(super) id: u64,
    #[serde(flatten)]
    pub(super) content: T,
}

/// A line from the program.
pub(super) trait Answer<'a>: Deserialize<'a> {
    fn id(&self) -> u64;
}

/// Reads the answer to the request `id`, or says what is wrong with it.
pub(super) fn read<'a, A: Answer<'a>>(line: &'a [u8], id: u64) -> Result<A, String> {
    if !line.trim_ascii_start().starts_with(b"{") {
        return Err("it is not a JSON object (logs belong on standard error)".to_owned());
    }
    let answer: A = serde_json::from_slice(line).map_err(explain)?;
    match answer.id() {
        answered if answered == id => Ok(answer),
        answered => Err(format!("its `id` is {answered}, and each request gets exactly one line with its own `id`")),
    }
}

/// Without the line number, which is always 1.
fn explain(error: serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}
