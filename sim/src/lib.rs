//! A seeded simulator that proves or breaks cluster membership protocols.

pub mod bridge;
mod design;
pub mod explore;
mod judge;
pub mod measure;
mod node;
mod observation;
mod outcome;
mod reach;
pub mod scenario;
mod simulation;
pub mod story;
pub mod testing;
mod time;
pub mod trace;
mod world;

pub use design::{Design, SettingInfo};
pub use judge::{Invariant, InvariantInfo};
pub use node::Node;
pub use observation::{Ending, Fact, Observation, Observer, Process, WorkAction};
pub use outcome::{FinalView, NodeState, Outcome, Stats, Verdict, Violation};
pub use scenario::Scenario;
pub use simulation::{RunError, SetupError, Simulation};
pub use time::Time;
