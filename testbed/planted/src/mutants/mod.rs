//! Bugs that nobody chose: a random sample of what cargo-mutants would do to `consensus`, left to the hunt alone.

mod graft;
mod list;

use self::list::Mutant;
use crate::Result;
use crate::hunt::{Catch, Quorate, Suspect};

/// A mutant can make a run endless. No sound run of a hunt takes a tenth as many events.
const FLAGS: &[&str] = &["--max-events", "5000000"];

#[derive(clap::Args)]
pub(crate) struct Args {
    /// How many mutants to hunt
    #[arg(long, default_value_t = 60)]
    count: usize,
    /// Which random sample to take
    #[arg(long, default_value_t = 1)]
    sample: u64,
    /// Give up on a mutant after this many seeds
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
}

pub(crate) fn run(&Args { count, sample, seeds }: &Args, profile: &str) -> Result<()> {
    let mutants = graft::first_that_build(list::shuffled(sample)?, count)?;
    let quorate = Quorate::build("mutants", &graft::changes(&mutants)?.0, profile)?;
    let suspect = |name| Suspect { design: "consensus", name, settings: &[], flags: FLAGS };
    let control = quorate.hunt(&suspect("control"), 0..seeds)?;
    let (mut killed, mut survived) = (0, 0);
    println!("| mutant | fate |\n|---|---|");
    for Mutant { switch, description, .. } in &mutants {
        let fate = match quorate.catch(&suspect(switch), 0..seeds) {
            Ok(search) => match search.catch {
                Some(Catch { seed, invariants }) => Ok(format!("killed in seed {seed} by {}", invariants.join(", "))),
                None => Err(search.summary["stats"] != control["stats"]),
            },
            Err(error) => Ok(format!("killed: {}", error.lines().next().unwrap_or_default())),
        };
        killed += usize::from(fate.is_ok());
        survived += usize::from(fate == Err(true));
        let spared = |changes| if changes { "**survived**" } else { "changed no run" }.to_owned();
        println!("| {switch} `{}` | {} |", description.replace('|', "\\|"), fate.unwrap_or_else(spared));
    }
    println!("\nOf {} mutants, {} changed a run, and the hunt killed {killed}.", mutants.len(), killed + survived);
    Ok(())
}
