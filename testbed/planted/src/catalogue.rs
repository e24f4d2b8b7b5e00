//! Hunts the planted bugs, and prints a table for each design.

use crate::Result;
use crate::bugs::{self, Bug, DESIGNS};
use crate::hunt::{Catch, Quorate, Suspect};
use crate::options::Bugs;

/// How many seeds show what each design breaks with no bug switched on.
const CONTROL_SEEDS: u64 = 1000;

/// True if every bug was caught.
pub(crate) fn run(Bugs { seeds, named }: &Bugs, profile: &str) -> Result<bool> {
    let quorate = Quorate::build("planted", &bugs::plant()?, profile)?;
    let (mut caught, mut hunted) = (0, 0);
    for design in DESIGNS {
        let chosen: Vec<&Bug> = match named.is_empty() {
            true => design.bugs().collect(),
            false => named.iter().filter(|(of, _)| of.name == design.name).map(|&(_, bug)| bug).collect(),
        };
        if chosen.is_empty() {
            continue;
        }
        let control_seeds = CONTROL_SEEDS.min(*seeds);
        let control = quorate.control(design.name, control_seeds)?;
        println!("## `{}`\n\nWith no bug, {control_seeds} seeds break {}.\n", design.name, describe(&control));
        println!("| bug | seeds | caught by |\n|---|--:|---|");
        for bug in chosen {
            let catch = quorate.catch(&Suspect::of(design, bug), 0..*seeds)?.catch;
            println!("{}", row(bug, catch.as_ref(), *seeds));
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
        None => format!("over {limit} | **survived**, though its rule is: {}", bug.rule),
    };
    format!("| `{}`{settings} | {result} |", bug.name)
}
