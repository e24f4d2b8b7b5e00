//! Observations as JSON Lines, the format of `quorate run --trace` and of a real node's log.

mod line;
pub(crate) mod logs;
mod timeline;
mod writer;

pub use writer::Writer;
