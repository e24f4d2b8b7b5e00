//! Quorate's whole command line, with `pulse` as the default design.

fn main() -> std::process::ExitCode {
    quorate::main([pulse::design()])
}
