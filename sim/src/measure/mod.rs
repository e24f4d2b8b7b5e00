//! What a design costs: metrics over the observation stream, and designs side by side on the same runs.
//!
//! ```
//! use quorate_sim::measure::{Comparison, Variant};
//! use quorate_sim::{Design, Scenario};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let lww = Variant::new(Design::builtin("lww").unwrap());
//! let handshake = lww.clone().named("handshake").with_setting("leave", "handshake");
//! let scenario = Scenario::builtin("lost-leave-frame").unwrap();
//!
//! let mut comparison = Comparison::new([lww, handshake], 0..10);
//! comparison.add(|variant| variant.simulation(scenario.clone()))?;
//! let [before, after] = &comparison.run(|| {})?[0][..] else { unreachable!() };
//!
//! assert!(before.breakage("clean-leave").unwrap().violated > 0);
//! assert_eq!(after.breakage("clean-leave").unwrap().violated, 0);
//! # Ok(())
//! # }
//! ```

mod breakage;
mod comparison;
mod measures;
mod membership;
mod meter;
mod ownership;
mod roster;
mod traffic;
mod waits;

pub use breakage::Breakage;
pub use comparison::{Comparison, ComparisonError, Variant};
pub use measures::Measures;
pub use meter::Meter;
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
