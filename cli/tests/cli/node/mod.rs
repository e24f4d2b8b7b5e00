//! `quorate node` as real processes on loopback. Tests wait for conditions, and assert no speeds.

mod checking;
mod faults;
mod figures;
mod fleet;
mod operating;
mod startup;
mod strangers;
mod trace;
