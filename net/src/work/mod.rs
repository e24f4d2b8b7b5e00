//! Singletons and shards on their way between the protocol and the application.

mod desk;
mod guard;
#[cfg(test)]
mod tests;

pub(crate) use desk::Desk;
pub use guard::{Work, WorkEnd};
