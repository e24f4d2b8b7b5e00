//! Quorate's whole command line, with `foca` as the default design.

fn main() -> std::process::ExitCode {
    quorate::main([quorate_foca::design()])
}
