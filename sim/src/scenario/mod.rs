//! What a run starts with, and what is done to it.

mod builtin;
mod compose;
mod describe;
mod file;
pub mod limits;
mod model;
mod node_list;
mod place;
mod spelling;
mod step;
mod validate;

pub use builtin::{Builtin, SCHEMA};
pub use file::{ParseError, Source};
pub use model::{Chaos, Expectation, Network, Scenario, Settings, Work};
pub(crate) use node_list::NodeList;
pub use place::Place;
pub use spelling::{parse_whole, unknown_name};
pub use step::{Action, Frames, Launch, Repeat, Step, StepKind, Trigger};
pub use validate::Invalid;
