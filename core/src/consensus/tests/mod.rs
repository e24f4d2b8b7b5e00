//! Tests that need the inside of a process or a frame. The simulator's tests judge the design from outside.

mod cluster;
mod hostile;
mod lease;
mod model;
mod quorum;
mod rules;
mod safeguards;
mod transcripts;
