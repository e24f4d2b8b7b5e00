//! From a description of a member to a running one.

mod address;
mod builder;
mod design;
mod error;
mod launch;

pub(crate) use address::{resolve, resolve_one};
pub use builder::Builder;
pub use design::Design;
pub use error::StartError;
