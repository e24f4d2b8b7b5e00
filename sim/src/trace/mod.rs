//! Observations as JSON Lines: written for a simulated run, and read back from the logs of real nodes.

mod line;
mod logs;
mod timeline;
mod writer;

pub use logs::{Judgement, LogError, Logs};
pub use writer::Writer;
