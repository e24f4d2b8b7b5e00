//! `test`: every `expect` block is a case, swept with its own design and settings.

mod case;
mod report;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;

use quorate_sim::scenario::Builtin;

use self::case::Case;
use self::report::Report;
use super::{flags, junit, progress};
use crate::exit::{Error, Result, Status};
use crate::input::{Context, Options, ScenarioFile};
use crate::output::OutputFile;
use crate::watchdog::long_runs::Abandonment;

#[derive(clap::Args)]
#[command(mut_arg("protocol", |arg| arg.help("Check only the blocks for this design, and those that name none")))]
pub(crate) struct Args {
    /// Files, folders, or the names of built-in scenarios and groups [default: all that are built in]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// N for seeds 0..N, or A..B without B
    #[arg(long, value_name = "N", value_parser = flags::seeds, default_value = "100", allow_negative_numbers = true)]
    seeds: Range<u64>,
    /// Stop at the first block that fails
    #[arg(long)]
    fail_fast: bool,
    /// Threads to use; the result is the same with any number [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = flags::jobs)]
    jobs: Option<NonZeroUsize>,
    /// Write a JUnit report, with a test case for each block
    #[arg(long, value_name = "OUT.xml")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let files = match &args.paths[..] {
        [] => Builtin::all().iter().map(|&builtin| ScenarioFile::builtin(builtin)).collect::<Result<_>>()?,
        paths => ScenarioFile::load_all(paths)?,
    };
    // All are set up first, so that a slip in the last file does not wait for the runs of the others.
    let overrides = args.options.overrides(context)?;
    let cases =
        files.iter().map(|file| Case::all_in(file, &overrides, &args.options, context)).collect::<Result<Vec<_>>>()?;
    let count = cases.iter().map(Vec::len).sum::<usize>() as u64;
    let which = overrides.design.map(|design| format!(" for {}", design.name())).unwrap_or_default();
    if let Some(name) = args.options.check.iter().find(|name| !cases.iter().flatten().any(|case| case.claims(name))) {
        return Err(Error::usage(format!(
            "--check: no `expect` block{which} claims {name}\nName it in `holds` or `violates`, or use `sweep --check {name}`."
        )));
    }
    if count == 0 {
        return Err(Error::usage(format!(
            "there is no `expect` block{which} to check\nAdd one, such as \"expect\": [{{\"holds\": \"all\"}}], or use `sweep`."
        )));
    }
    let junit = args.junit.as_deref().map(OutputFile::reserve).transpose()?;

    let bar = progress::bar(Some(count.saturating_mul(args.seeds.end - args.seeds.start)));
    let mut report = Report::new(&files, &args);
    let (mut result, _abandonment) = (Ok(()), Abandonment::begin());
    'files: for (file, cases) in files.iter().zip(&cases) {
        report.begin_file(file, cases.is_empty());
        for case in cases {
            match case.run(&args, context, &bar) {
                _ if progress::is_interrupted() => break 'files,
                Ok(checked) => bar.suspend(|| report.add(case, checked)),
                Err(error) => {
                    result = Err(report.add_unfinished(case, *error, context));
                    break 'files;
                }
            }
            if args.fail_fast && report.has_failures() {
                break 'files;
            }
        }
    }
    drop(bar);
    let (broken, suites) = report.finish(count);
    junit::write(junit, suites)?;
    result.map(|()| progress::status(broken))
}
