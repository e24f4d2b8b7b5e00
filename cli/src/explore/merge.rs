use std::path::{Path, PathBuf};

use quorate_sim::explore::{MergeError, Summary};
use quorate_sim::scenario::{Builtin, limits};

use super::finding::Finding;
use super::{hunt, junit, text};
use crate::exit::{Error, Result, Status};
use crate::input::{Context, read_input};
use crate::output::{OutputFile, ShellCommand, note, plain, print_json};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What `sweep` or `hunt` printed with --shard and --json, one file for each shard, in any order
    #[arg(required = true, value_name = "PART")]
    parts: Vec<PathBuf>,
    /// Write a JUnit report, with a test case for each invariant
    #[arg(long, value_name = "OUT.xml")]
    junit: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let junit = args.junit.as_deref().map(OutputFile::reserve).transpose()?;
    let parts = args.parts.iter().map(|path| load(path)).collect::<Result<Vec<_>>>()?;
    let summary = Summary::merge(&parts).map_err(|error| refusal(&error, &args.parts))?;
    if args.json {
        print_json(&summary);
        summary.missing_evidence().iter().for_each(|missing| note!("{}", plain(missing)));
    } else {
        text::print_summary(&summary, None);
    }
    let finding = |(invariant, seed): (&str, u64)| Finding {
        invariant: invariant.to_owned(),
        seed,
        lines: summary.invariant(invariant).and_then(|tally| tally.first_violation.clone()).into_iter().collect(),
        command: rerun(context, &summary, seed).map(|command| command.flag("--check", invariant)),
    };
    let findings: Vec<Finding> = text::broken(&summary).map(finding).collect();
    findings.iter().for_each(|finding| finding.print(args.json));
    junit::write(junit, [junit::sweep_suite(&summary, &findings)])?;
    Ok(Status::broken_if(!summary.passed()))
}

fn load(path: &Path) -> Result<Summary> {
    let bytes = read_input(path, limits::FILE_BYTES >> 20)?;
    Summary::from_json(bytes).map_err(|cause| Error::usage(format!("{}: {cause}", path.display())))
}

fn refusal(error: &MergeError, paths: &[PathBuf]) -> Error {
    let path = |part: &usize| paths[*part].display();
    Error::usage(match error {
        MergeError::Mismatched { part, difference, .. } => {
            format!("{} is from another sweep than {}: its {difference}", path(part), path(&0))
        }
        MergeError::Repeated { part, other, .. } => format!("{error}: in {} and in {}", path(other), path(part)),
        MergeError::Incomplete { part, .. } => {
            format!("{}: {error}\nRun it to its end, without --for or --fail-fast.", path(part))
        }
        _ => error.to_string(),
    })
}

/// None for a design that is not built in: text from a file must never become a command that starts a program.
fn rerun(context: &Context, summary: &Summary, seed: u64) -> Option<ShellCommand> {
    let protocol = context.design_named(summary.protocol()).ok()?.name();
    if let Some((nodes, faults)) = summary.hunt() {
        let (fixed_settings, unguided) = (summary.has_fixed_settings(), summary.is_unguided());
        let scope = hunt::Scope { nodes, faults: faults.join(","), fixed_settings, unguided };
        return Some(hunt::one_seed(context, protocol, summary.settings(), &scope, seed));
    }
    // A result holds no path, so a scenario is taken to be built in, or in a file of its name.
    let name = summary.scenario()?;
    let file = if Builtin::find(name).is_some() { name.to_owned() } else { format!("{name}.json") };
    let command = context.command("run").path(Path::new(&file)).flag("--protocol", protocol);
    Some(command.settings(summary.settings()).flag("--seed", seed))
}
