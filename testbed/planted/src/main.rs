//! Tests the hunt: puts bugs into a copy of the protocols, and sees whether `quorate hunt` catches them.

mod bugs;
mod catalogue;
mod copy;
mod guidance;
mod hunt;
mod mutants;
mod options;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use self::options::{Job, Options};

type Result<T> = std::result::Result<T, String>;

fn main() -> ExitCode {
    let Options { job, bugs, profile } = Options::parse();
    let passed = match job {
        None => catalogue::run(&bugs, &profile),
        Some(Job::Guidance(args)) => guidance::run(&args, &profile).map(|()| true),
        Some(Job::Mutants(args)) => mutants::run(&args, &profile).map(|()| true),
    };
    match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(3)
        }
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this package is in testbed/")
}
