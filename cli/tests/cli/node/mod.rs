//! `quorate node` as real processes on loopback. Tests wait for conditions, and assert no speeds.

mod checking;
mod faults;
mod fleet;
mod operating;
mod startup;
mod strangers;
mod trace;

fn quorate() -> std::process::Command {
    std::process::Command::new(crate::support::PROGRAM)
}
