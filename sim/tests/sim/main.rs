//! The simulator and the designs, through the public API.

mod consensus;
mod explore;
mod lww;
mod scenario;
mod vector_clock;
mod world;
