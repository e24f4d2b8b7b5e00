//! What a design costs: how long its changes take, how long work goes unowned, and what it sends.
//!
//! ```
//! use quorate_sim::measure::Measures;
//! use quorate_sim::{Design, Scenario, Simulation};
//!
//! let simulation = Simulation::new(Scenario::builtin("member-crash").unwrap(), &Design::default())?;
//! let mut sum = Measures::default();
//! for seed in 0..10 {
//!     sum.merge(&Measures::of(&simulation, seed)?);
//! }
//! assert_eq!((sum.crash_removal.finished(), sum.failed), (10, 0));
//! println!("a crashed member is removed in {:?}", sum.crash_removal.percentile(50));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod breakage;
mod comparison;
mod measures;
mod membership;
mod meter;
mod ownership;
mod pairing;
mod traffic;
mod views;
mod waits;

pub use breakage::Breakage;
pub use comparison::{Comparison, ComparisonError, RunId, Variant};
pub use measures::Measures;
pub use pairing::{Difference, Pairing};
pub use traffic::Traffic;
pub use waits::Waits;

/// Puts `value` in `set`, or takes it out.
fn include<T: Ord>(set: &mut std::collections::BTreeSet<T>, value: T, belongs: bool) {
    if belongs {
        set.insert(value);
    } else {
        set.remove(&value);
    }
}
