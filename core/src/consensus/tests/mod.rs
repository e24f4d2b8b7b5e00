//! Tests that need the inside of a process or a frame. The simulator's tests judge the design from outside.

// Two ways to run processes: step by step, and as nodes that live through faults.
mod cluster;
mod world;

mod availability;
mod founding;
mod hostile;
mod lease;
mod model;
mod plans;
mod quorum;
mod recovery;
mod rules;
mod safeguards;
mod transcripts;
