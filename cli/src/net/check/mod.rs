//! `quorate check`: the simulator's invariants, on the logs of real nodes.

mod evidence;
mod report;

use std::path::PathBuf;

use quorate_sim::Verdict;
use quorate_sim::scenario::Settings;

use evidence::Evidence;

use crate::exit::{Error, Result, Status};
use crate::input::{Checks, Context, flag};
use crate::output::print_json;

/// `--settled` asks for the end checks, and this one is judged only if all their premises hold.
const END_CHECK: &str = "convergence";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What each `node --json` printed, and any logs of `step` lines that say what was done; `-` is standard input
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// The cluster was at rest when the logs were collected: judge the end checks, such as convergence, too
    #[arg(long)]
    settled: bool,
    /// The design that the nodes ran, if their logs do not say
    #[arg(long, short, value_name = "NAME")]
    protocol: Option<String>,
    /// A setting that the nodes had, if their logs do not say (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = flag::setting)]
    set: Vec<(String, String)>,
    /// Let only these invariants decide the exit status; one that is never judged fails
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = flag::name)]
    check: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Status> {
    let Evidence { logs, mut setups } = Evidence::read(&args.logs)?;
    let design = match (&args.protocol, &setups.keys().map(String::as_str).collect::<Vec<_>>()[..]) {
        (Some(text), _) => context.design_from_flag(text)?,
        (None, []) => context.default_design().clone(),
        (None, [name]) => context.design_named(name).map_err(Error::usage)?.clone(),
        (None, names) => return Err(Error::usage(format!("the logs mix the designs {}", names.join(" and ")))),
    };
    let checks = Checks::of(&args.check, &design)?;
    let mut settings: Settings = setups.remove(design.name()).unwrap_or_default();
    settings.extend(args.set);

    let logs = if args.settled { logs.settled() } else { logs };
    let judgement = logs.judge(&design, &settings).map_err(Error::usage)?;
    let failed = judgement.verdicts.iter().filter(|(name, verdict)| checks.fail_on(name, verdict));
    let failed: Vec<_> = failed.map(|(name, _)| *name).collect();
    let unsettled = judgement.verdicts.iter().find_map(|(name, verdict)| match verdict {
        Verdict::NotJudged(reason) if args.settled && *name == END_CHECK && checks.decides(name) => {
            Some(reason.as_str())
        }
        _ => None,
    });
    if args.json {
        print_json(&report::json(&judgement, design.name()));
    } else {
        report::print(&judgement, design.name(), &checks, &failed, unsettled);
    }
    Ok(Status::broken_if(!failed.is_empty() || !judgement.gaps.is_empty() || unsettled.is_some()))
}
