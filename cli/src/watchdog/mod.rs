//! Work that takes long says so, and can be stopped without losing what it has found.

pub(crate) mod long_runs;
pub(crate) mod signals;
