//! The `quorate` binary, driven as people and scripts drive it.

mod bad_input;
#[cfg(unix)]
mod bridge;
mod compare;
mod evidence;
mod explore;
mod gate;
mod guide;
#[cfg(all(unix, feature = "net"))]
mod node;
mod output_files;
mod report;
mod run;
mod schema;
mod support;
