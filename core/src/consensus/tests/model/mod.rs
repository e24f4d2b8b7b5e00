//! Model checks of the real state machine.

// Every order of frames, within a bound, over a second or two.
mod agreement;

// Every timing of faults, within a bound, over whole leases.
mod ownership;
mod scenarios;
mod weakenings;
