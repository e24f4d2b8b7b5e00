//! Many runs instead of one: generate scenarios, sweep seeds, and shrink what breaks.
//!
//! ```
//! use quorate_sim::Design;
//! use quorate_sim::explore::{Hunt, Shrinker, Sweep};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let hunt = Hunt::new(&Design::builtin("lww").unwrap(), Default::default())?;
//! let summary = Sweep::new(hunt.clone(), 0..20).run()?;
//!
//! let first = summary.invariant("single-owner").and_then(|tally| tally.first_seed).unwrap();
//! let shrunk = Shrinker::new("single-owner").shrink(&hunt.simulation(first)?, first)?.unwrap();
//! assert!(shrunk.outcome.violates("single-owner"));
//! println!("{}", shrunk.simulation.scenario().to_json());
//! # Ok(())
//! # }
//! ```

mod expect;
mod guide;
mod hunt;
mod shrink;
#[cfg(feature = "proptest")]
mod strategy;
mod sweep;

pub use expect::{Audit, Unmet};
pub use hunt::Hunt;
pub use shrink::{Shrinker, Shrunk};
pub use sweep::{
    BadEndings, Cause, Divergence, MergeError, Shard, Subject, Summary, Sweep, SweepError, Tally, Totals,
    check_determinism,
};
