//! A seeded simulator that proves or breaks cluster membership protocols.
//!
//! A [`Scenario`] says what is done to a cluster, and a [`Design`] is the protocol that it runs: a built-in one, or any
//! [`quorate_core::Protocol`] whose address is [`Node`]. Together they make a [`Simulation`], which turns a seed into
//! an [`Outcome`] with a [`Verdict`] on each invariant.
//!
//! ```
//! use quorate_sim::{Design, Scenario, Simulation};
//!
//! let scenario = Scenario::builtin("dual-leaders").unwrap();
//! let status_quo = Simulation::new(scenario.clone(), &Design::builtin("lww").unwrap())?;
//! assert!(status_quo.run(3)?.violates("single-promoter"));
//!
//! let consensus = Simulation::new(scenario, &Design::default())?;
//! assert_eq!(consensus.run(3)?.violations, []);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | test a protocol in a `#[test]` | [`testing::Test`] |
//! | pause, step or copy a run | [`Run`] |
//! | add an invariant | [`Invariant`] |
//! | read or build a scenario | [`scenario`] |
//! | sweep seeds, generate scenarios or shrink a failure | [`explore`] |
//! | see a run | [`story::Story`], [`trace::Writer`] or an [`Observer`] of your own |
//! | price a design | [`measure::Measures`] |
//! | run a protocol in another process | [`bridge`] |
//!
//! The default feature `proptest` adds `testing::Test::cases` and `explore::Hunt::strategy`, for proptest 1.
//!
//! # Compatibility
//!
//! What these pages show keeps working in later releases. The wording of messages may change, and so may the values of
//! the `DEFAULT_` constants and the scenario that a hunt or a `chaos` block makes of a seed. A release may add
//! invariants.

pub mod bridge;
mod design;
mod error;
mod excerpt;
pub mod explore;
mod generate;
mod judge;
pub mod measure;
mod node;
mod observation;
mod outcome;
mod panics;
mod progress;
mod reach;
mod roster;
mod run;
pub mod scenario;
mod simulation;
pub mod story;
pub mod testing;
mod time;
pub mod trace;
mod world;

pub use design::{Design, SettingInfo};
pub use error::{ReadError, RunError};
pub use judge::{Invariant, InvariantInfo};
pub use node::Node;
pub use observation::{Ending, Fact, Observation, Observer, Process, WorkAction};
pub use outcome::{Availability, FinalView, NodeState, Outcome, Stats, Verdict, Violation};
pub use progress::Progress;
pub use run::Run;
#[doc(inline)]
pub use scenario::Scenario;
pub use simulation::{SetupError, Simulation};
pub use time::Time;
