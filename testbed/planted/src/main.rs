//! Tests the hunt: plants bugs in a copy of the protocols, and fails unless `quorate hunt` catches each.

mod bugs;
mod copy;
mod hunt;
mod options;

use std::path::Path;
use std::process::ExitCode;

use self::bugs::{Bug, DESIGNS};
use self::hunt::{Catch, Quorate};
use self::options::{Options, USAGE};

type Result<T> = std::result::Result<T, String>;

/// How many seeds show what each design breaks with no bug switched on.
const CONTROL_SEEDS: u64 = 1000;

fn main() -> ExitCode {
    let options = match Options::parse(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned())) {
        Ok(Some(options)) => options,
        Ok(None) => {
            println!("{USAGE}");
            return ExitCode::SUCCESS;
        }
        Err(error) => {
            eprintln!("error: {error}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    };
    match run(&options) {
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

/// Prints a table for each design. True if every bug was caught.
fn run(options: &Options) -> Result<bool> {
    let folder = repository().join("target").join("planted");
    let quorate = Quorate::new(copy::build(repository(), &folder, &options.profile)?, folder);
    let (mut caught, mut hunted) = (0, 0);
    for design in DESIGNS {
        let bugs = options.choose(design);
        if bugs.is_empty() {
            continue;
        }
        let seeds = CONTROL_SEEDS.min(options.seeds);
        let control = quorate.control(design, seeds)?;
        println!("### `{}`\n\nWith no bug, {seeds} seeds break {}.\n", design.name, describe(&control));
        println!("| bug | the rule that it breaks | seeds | caught by |\n|---|---|--:|---|");
        for bug in bugs {
            let catch = quorate.catch(design, bug, options.seeds)?;
            println!("{}", row(bug, catch.as_ref(), options.seeds));
            caught += usize::from(catch.is_some());
            hunted += 1;
        }
        println!();
    }
    println!("Caught {caught} of {hunted}.");
    Ok(caught == hunted)
}

fn describe(broken: &[(String, u64)]) -> String {
    let counts: Vec<_> = broken.iter().map(|(invariant, runs)| format!("`{invariant}` in {runs}")).collect();
    if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") }
}

fn row(bug: &Bug, catch: Option<&Catch>, limit: u64) -> String {
    let settings: String = bug.settings.iter().map(|setting| format!(" (with `{setting}`)")).collect();
    let result = match catch {
        Some(Catch { seed, invariants }) => format!("{} | `{}`", seed + 1, invariants.join("`, `")),
        None => format!("over {limit} | **survived**"),
    };
    format!("| `{}`{settings} | {} | {result} |", bug.name, bug.rule)
}
