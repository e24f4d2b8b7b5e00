//! A seeded simulator that proves or breaks cluster membership protocols.

pub mod explore;
mod node;
mod observation;
mod outcome;
pub mod scenario;
mod time;

pub use node::Node;
pub use observation::{Ending, Fact, Observation, Observer, Process, WorkAction};
pub use outcome::{FinalView, NodeState, Outcome, Stats, Verdict, Violation};
pub use scenario::Scenario;
pub use time::Time;
