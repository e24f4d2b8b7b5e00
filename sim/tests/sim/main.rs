//! The simulator and the designs, through the public API.

#[cfg(unix)]
mod bridge;
mod consensus;
mod explore;
mod lww;
mod measure;
mod scenario;
mod story;
mod testing;
mod vector_clock;
mod world;
