//! `quorate compare`: designs side by side on the same scenarios and seeds.

mod choice;
mod formats;
mod gate;
mod lineup;
mod problems;
mod reading;
mod results;
mod sections;
mod study;

use std::path::{Path, PathBuf};

use quorate_sim::scenario::Builtin;

use crate::exit::{Error, Result, Status};
use crate::input::Context;
use crate::output::{OutputFile, diagnostic, note, plain, print_json};

pub(super) use reading::{Metric, Reading};
pub(super) use results::{Figures, Results, VERSION};
pub(super) use sections::invariant_table;
pub(super) use study::Plan;

const STDOUT: &str = "-";

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    plan: Plan,
    /// Exit with 1 if another variant is significantly worse than this one: a variant's name, or one more variant
    #[arg(long, value_name = "VARIANT")]
    baseline: Option<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    /// Write the result as Markdown, to a file or else to standard output
    #[arg(long, value_name = "OUT.md", num_args = 0..=1, default_missing_value = STDOUT)]
    markdown: Option<PathBuf>,
    /// Write the result as a page with charts, to a file or else to standard output
    #[arg(long, value_name = "OUT.html", num_args = 0..=1, default_missing_value = STDOUT)]
    html: Option<PathBuf>,
}

pub(crate) fn run(
    Args { mut plan, baseline, json, mut markdown, mut html }: Args,
    context: &Context,
) -> Result<Status> {
    // In `--markdown my.json`, the flag has taken a PATH for its own value.
    for path in [&mut markdown, &mut html].into_iter().flatten().filter(|path| names_scenarios(path)) {
        plan.paths.push(std::mem::replace(path, STDOUT.into()));
    }
    let printed = [&markdown, &html].into_iter().flatten().filter(|path| *path == STDOUT).count() + usize::from(json);
    let study = plan.study(context, baseline.as_deref())?;
    let markdown = markdown.as_deref().map(OutputFile::reserve).transpose()?;
    let html = html.as_deref().map(OutputFile::reserve).transpose()?;
    if printed > 1 || markdown.as_ref().zip(html.as_ref()).is_some_and(|(markdown, html)| markdown.collides_with(html))
    {
        return Err(Error::usage("two of --json, --markdown and --html would go to one place: give each its own file"));
    }

    let results = study.run()?;
    let (title, blocks) = (sections::title(&results), sections::blocks(&study, &results, plan.takes_the_basics()));
    if json {
        print_json(&results);
    } else if printed == 0 {
        formats::print(&title, &blocks);
    }
    markdown.map(|file| file.write(formats::as_markdown(&title, &blocks))).transpose()?;
    html.map(|file| file.write(formats::as_html(&title, &blocks))).transpose()?;
    let missing = results.missing_evidence(&plan.check);
    missing.iter().for_each(|sentence| diagnostic::error(sentence));
    let failed = results.gate.as_ref().filter(|gate| !gate.passed);
    if let Some(gate) = failed.filter(|_| json) {
        gate.commands(&study, &results).iter().for_each(|(label, command)| note!("{}: {command}", plain(label)));
    }
    Ok(Status::broken_if(failed.is_some() || !missing.is_empty()))
}

fn names_scenarios(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let is_json = path.extension().is_some_and(|extension| extension == "json" || extension == "jsonc");
    let is_builtin = Builtin::find(&name).is_some() || Builtin::all().iter().any(|builtin| builtin.group() == name);
    is_json || is_builtin || path.is_dir()
}
