//! Quorate's whole command line, with `raft` as the default design.

fn main() -> std::process::ExitCode {
    quorate::main(quorate_raft::designs())
}
