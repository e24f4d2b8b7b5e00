//! Observations as JSON Lines, the format of `quorate run --trace` and of a real node's log.

mod gaps;
mod line;
mod logs;
mod reader;
mod timeline;
mod writer;

pub use line::{Content, Line};
pub use logs::{Judgement, LogError, Logs};
pub use writer::Writer;
