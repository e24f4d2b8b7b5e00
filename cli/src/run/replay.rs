use std::path::PathBuf;

use quorate_core::settings::normalize_name;
use quorate_sim::scenario::Place;

use super::record::Recording;
use crate::exit::{Result, Status};
use crate::input::{Context, Options, ScenarioFile, Setup};
use crate::output::{paint, say, style, warn};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A failure that sweep, hunt or shrink saved, or - for standard input
    failure: PathBuf,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    recording: Recording,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let file = ScenarioFile::load(&args.failure)?;
    let (Some(seed), Some(saved)) = (file.scenario.seed, file.scenario.digest.as_deref()) else {
        let missing = if file.scenario.seed.is_none() { "seed" } else { "digest" };
        return Err(
            file.error_at(&Place::root(), format!("this has no `{missing}`, so it is not a saved failure: use `run`"))
        );
    };
    let setup = args.options.setup(context, &file)?;
    let played = args.recording.play(&setup.simulation, seed)?;
    let (digest, json) = (&played.outcome.digest, args.options.json);
    let status = played.print(&setup, json, Some(saved).filter(|saved| saved != digest));
    if saved != digest {
        let cause = likely_cause(&file, &setup, &args.options);
        let message =
            format!("The saved run no longer reproduces: its digest was {saved} and is now {digest}. {cause}");
        if json { warn(message) } else { say!("\n{}", paint(style::NOTICE, message)) }
    } else if !json {
        say!("\n{}", paint(style::GOOD, "Reproduced: the digest matches the saved one."));
    }
    if status == Status::Broken {
        played.print_command(context.run_command(&file, &setup.simulation, &args.options, seed), json);
    }
    Ok(status)
}

fn likely_cause(file: &ScenarioFile, setup: &Setup, options: &Options) -> String {
    let (saved, now, version) = (&file.scenario, setup.simulation.scenario(), env!("CARGO_PKG_VERSION"));
    if saved.settings != now.settings
        || (options.protocol.is_some() && saved.protocol != now.protocol.as_deref().map(normalize_name))
    {
        return "The flags changed its design or settings.".to_owned();
    }
    match &saved.quorate_version {
        Some(old) if old != version => format!("Quorate {old} saved it, and this is {version}."),
        _ => "Either the file or the protocol has changed, or the protocol is not deterministic.".to_owned(),
    }
}
