use std::path::{Path, PathBuf};

use quorate_sim::explore::{Shrinker, Shrunk};
use quorate_sim::story::Story;
use quorate_sim::{Outcome, Simulation};

use super::campaign::DEFAULT_OUT;
use super::{flags, progress, text};
use crate::exit::{Error, Result, Status};
use crate::input::{Checks, Context, Options, ScenarioFile, Setup, flag};
use crate::output::{FailureFile, FailureFolder, counted, note, plain, print_json, say};
use crate::run::{RunJson, print_report};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A scenario file or saved failure, - for standard input, or the name of a built-in scenario
    file: PathBuf,
    /// The seed that fails; its first violation is kept, or the first among --check [default: that of a saved failure, or else 0]
    #[arg(long, value_name = "N", value_parser = flag::seed, allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Where to save the result, or - for standard output [default: a new file in reports/runs]
    #[arg(long, value_name = "OUT.json")]
    out: Option<PathBuf>,
    /// The most runs to spend
    #[arg(long, value_name = "RUNS", value_parser = flags::budget, default_value_t = Shrinker::DEFAULT_BUDGET)]
    budget: u32,
    #[command(flatten)]
    options: Options,
}

enum Destination {
    File(FailureFile),
    Folder(FailureFolder),
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let (file, json) = (ScenarioFile::load(&args.file)?, args.options.json);
    let Setup { simulation, checks } = args.options.setup(context, &file)?;
    let destination = match &args.out {
        Some(path) => Destination::File(FailureFile::reserve(path)?),
        None => Destination::Folder(FailureFolder::reserve(Path::new(DEFAULT_OUT))?),
    };
    let seed = args.seed.or(file.scenario.seed).unwrap_or(0);
    let outcome = simulation.run(seed)?;
    let Some(invariant) = outcome.violations.iter().map(|it| it.invariant).find(|name| checks.decides(name)) else {
        return Ok(nothing_to_shrink(&simulation, &outcome, &checks, json));
    };
    let flaky = || Error::tool(format!("{invariant} held when seed {seed} ran again: try --check-determinism"));
    let shrunk = search(&simulation, seed, invariant, args.budget)?.ok_or_else(flaky)?;
    let path = match destination {
        Destination::File(file) => file.save(&shrunk.simulation, &shrunk.outcome)?,
        Destination::Folder(folder) => folder.save(&shrunk.simulation, &shrunk.outcome, invariant)?,
    };

    let (shrinkage, runs) = (text::shrinkage(&shrunk), counted(shrunk.runs.into(), "run"));
    let replay = context.command("replay").path(&path).protocol_if_exec(&args.options);
    let ending = format!("{shrinkage} in {runs}, still breaking {}.", plain(invariant));
    if path == Path::new("-") {
        note!("{ending}");
    } else if json {
        print_json(&RunJson::of(&shrunk.simulation, &shrunk.outcome));
        note!("{ending}\nReproduce with:\n  {replay}");
    } else {
        let (story, outcome) = Story::of(&shrunk.simulation, shrunk.outcome.seed)?;
        print_report(&shrunk.simulation, &outcome, &story, &checks);
        say!("\n{ending}\nReproduce with:\n  {replay}");
    }
    Ok(Status::Broken)
}

fn nothing_to_shrink(simulation: &Simulation, outcome: &Outcome, checks: &Checks, json: bool) -> Status {
    if json {
        print_json(&RunJson::of(simulation, outcome));
    }
    let what = if checks.names().is_empty() { "nothing" } else { "nothing in --check" };
    let design = plain(simulation.design().name());
    note!("Seed {} breaks {what} under {design}, so nothing was shrunk or saved.", outcome.seed);
    note!("`sweep` looks for a seed that does.");
    Status::broken_if(checks.fail(outcome))
}

/// Shrinks with a progress bar. Ctrl-C keeps the smallest so far.
pub(super) fn search(simulation: &Simulation, seed: u64, invariant: &str, budget: u32) -> Result<Option<Shrunk>> {
    let bar = progress::bar(None);
    let shrunk = Shrinker::new(invariant).with_budget(budget).watch(simulation, seed, |best| {
        let steps = counted(best.simulation.scenario().steps.len() as u64, "step");
        bar.set_position(best.runs.into());
        bar.set_message(format!("shrinking {}: {steps}", plain(invariant)));
        progress::stop_if(false)
    });
    Ok(shrunk?)
}
