//! What a run starts with, and what is done to it.
//!
//! A [`Scenario`] comes from a file ([`parse`](Scenario::parse)), from the library ([`builtin`](Scenario::builtin)) or
//! from code ([`new`](Scenario::new), then [`at`](Scenario::at)). These types will gain fields and variants, so make
//! each with its constructor or `Default`, and then set its fields:
//!
//! ```
//! use quorate_core::Ratio;
//! use quorate_sim::scenario::{Chaos, Scenario, StepKind};
//!
//! let mut chaos = Chaos::default();
//! chaos.faults = vec![StepKind::Partition, StepKind::Crash];
//!
//! let mut scenario = Scenario::new(5);
//! scenario.network.loss = Ratio::from_percent(2);
//! scenario.chaos = Some(chaos);
//! assert_eq!(Scenario::parse(scenario.to_json().as_bytes()), Ok(scenario));
//! ```

mod bandwidth;
mod builtin;
mod compose;
mod cue;
mod describe;
pub(crate) mod edit;
mod file;
pub mod limits;
mod model;
mod node_list;
mod place;
mod spelling;
mod step;
mod validate;
mod work;

pub use bandwidth::Bandwidth;
pub use builtin::{Builtin, SCHEMA};
pub use cue::{Act, ActKind, Cue};
pub use file::{ParseError, ScenarioText};
pub use model::{Amount, Bounds, Chaos, Disk, Expectation, Network, Scenario, Settings, Work};
pub(crate) use node_list::NodeList;
pub use place::Place;
pub use spelling::{parse_whole, unknown_name};
pub use step::{Action, Frames, Launch, Repeat, Step, StepKind, Trigger};
pub use validate::Invalid;
pub use work::{Declared, OwnWork, WorkFault};
