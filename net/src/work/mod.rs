//! Singletons and shards on their way between the protocol and the application.

mod guard;
mod registry;
#[cfg(test)]
mod tests;

pub use guard::{Work, WorkEnd};
pub(crate) use registry::{Return, WorkRegistry};
