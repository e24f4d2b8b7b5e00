//! `quorate node` as real processes on loopback. Tests wait for conditions, and assert no speeds.

mod checking;
mod faults;
mod fleet;
mod healing;
mod operating;
mod startup;
mod strangers;
mod trace;
mod work;

fn quorate() -> std::process::Command {
    std::process::Command::new(crate::support::PROGRAM)
}
