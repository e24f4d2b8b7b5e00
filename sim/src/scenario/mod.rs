//! What a run starts with, and what is done to it.

mod model;
mod step;

pub use model::{Chaos, Expectation, Network, Scenario, Settings, Work};
pub use step::{Action, Frames, Launch, Repeat, Step, StepKind, Trigger};
