//! What only the `quorate` command line needs. It is no part of the API, and may change in any release.

pub use crate::measure::comparison::{Comparison, ComparisonError, Variant};
pub use crate::scenario::file::Source;
pub use crate::scenario::place::Place;
pub use crate::scenario::spelling::{parse_whole, unknown_name};
pub use crate::story::narrator::Narrator;
pub use crate::trace::logs::{Judgement, LogError, Logs};
