//! What `sweep` and `hunt` share: run the seeds, tell the result, and keep the failures.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use quorate_sim::RunError;
use quorate_sim::explore::{Cause, Shard, Subject, Summary, Sweep, SweepError};

use super::finding::Finding;
use super::{flags, junit, progress, text};
use crate::exit::{Error, Result, Status};
use crate::input::{Checks, Context, Options, flag};
use crate::output::{FailureFolder, OutputFile, ShellCommand, note, number, plain, print_json, say};
use crate::watchdog::long_runs::Abandonment;

const DEFAULT_SEEDS: Range<u64> = 0..1000;
/// How long the runs that are under way may go on once the time is up.
const OVERTIME: Duration = Duration::from_secs(2);
pub(super) const DEFAULT_OUT: &str = "reports/runs";

#[derive(clap::Args)]
pub(super) struct Flags {
    /// N for seeds 0..N, or A..B without B [default: 1000, or no end with --for]
    #[arg(long, value_name = "N", value_parser = flags::seeds, allow_negative_numbers = true)]
    seeds: Option<Range<u64>>,
    /// Stop after this much real time, such as 10m
    #[arg(long = "for", value_name = "TIME", value_parser = flag::duration)]
    time: Option<Duration>,
    /// Stop at the first seed that fails
    #[arg(long)]
    fail_fast: bool,
    /// Threads to use; the result is the same with any number [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = flags::jobs)]
    jobs: Option<NonZeroUsize>,
    /// Run only the Ith of N shares of the seeds, counting from 1; `merge` joins their --json results
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run each seed twice, and show the first event that differs
    #[arg(long)]
    check_determinism: bool,
    /// Write a JUnit report, with a test case for each invariant
    #[arg(long, value_name = "OUT.xml")]
    junit: Option<PathBuf>,
    /// The folder for the first failure of each invariant
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
}

pub(super) struct Campaign<'a> {
    pub(super) context: &'a Context,
    pub(super) options: &'a Options,
    pub(super) subject: Subject,
    /// How many runs to spend on shrinking each failure, if any.
    pub(super) shrink_budget: Option<u32>,
    /// The command that runs one seed again without a saved failure.
    pub(super) rerun: &'a dyn Fn(u64) -> ShellCommand,
}

impl Campaign<'_> {
    pub(super) fn run(&self, flags: &Flags) -> Result<Status> {
        let sweep = self.plan(flags)?;
        let folder = FailureFolder::reserve(&flags.out)?;
        let junit = flags.junit.as_deref().map(OutputFile::reserve).transpose()?;

        let (summary, halt) = match watch(&sweep, flags) {
            Ok(summary) => (summary, None),
            // Ctrl-C reaches a bridged program too, whose end is then no news.
            Err(error) if progress::is_interrupted() => (*error.so_far, None),
            Err(SweepError { seed, cause: Cause::Run(RunError::Stopped { progress, .. }), so_far, .. }) => {
                note!("The time was up, so seed {seed} was given up with {progress}.");
                if so_far.runs() == 0 {
                    note!("No run ends that soon: allow more time, or use fewer nodes or a shorter `settle`.");
                }
                (*so_far, None)
            }
            Err(error) => (*error.so_far, Some((error.seed, error.cause))),
        };
        let json = self.options.json;
        if json {
            print_json(&summary);
        } else if summary.runs() > 0 {
            text::print_summary(&summary, stop_reason(&summary, flags, halt.is_some()));
            if flags.check_determinism && halt.is_none() {
                say!("Every seed ran twice, and the same way both times.");
            }
        } else if halt.is_none() {
            say!("No seed ran{}.", if summary.is_complete() { ": this shard has none" } else { " to its end" });
        }

        let missing = if summary.runs() > 0 { summary.missing_evidence() } else { Vec::new() };
        missing.iter().filter(|_| json).for_each(|missing| note!("{}", plain(missing)));
        let unjudged = summary.never_judged().find_map(|name| summary.invariant(name)?.not_judged_seed);
        if let Some(seed) = unjudged.or(missing.first().map(|_| summary.seeds().start)) {
            let text = format!("Reproduce with:\n  {}", (self.rerun)(seed));
            if json { note!("{text}") } else { say!("{text}") }
        }

        let mut findings = Vec::new();
        for (invariant, seed) in text::broken(&summary) {
            let finding = Finding::keep(self, &folder, invariant, seed)?;
            finding.print(json);
            findings.push(finding);
        }
        let mut suite = junit::sweep_suite(&summary, &findings);
        let result = match halt {
            // A shard with no seeds has done its share, and `merge` judges the whole.
            None if summary.runs() == 0 && summary.is_complete() => Ok(Status::Sound),
            None => Ok(progress::status(summary.failed() > 0 || (!summary.passed() && !progress::is_interrupted()))),
            Some((seed, Cause::Diverged(divergence))) => {
                let finding = Finding::of_divergence(seed, &divergence, (self.rerun)(seed).arg("--check-determinism"));
                finding.print(json);
                suite.add_test_case(junit::failed(
                    &finding.invariant,
                    "two runs differ",
                    &finding.lines,
                    finding.command.as_ref(),
                ));
                Ok(Status::Broken)
            }
            Some((seed, cause)) => {
                suite.add_test_case(junit::error(&format!("seed {seed}"), &cause, &(self.rerun)(seed)));
                Err(unfinished(seed, cause, &(self.rerun)(seed)))
            }
        };
        junit::write(junit, [junit::of_shard(suite, summary.shard())])?;
        result
    }

    fn plan(&self, flags: &Flags) -> Result<Sweep> {
        let checks = Checks::of(&self.options.check, self.subject.design())?;
        let seeds = flags.seeds.clone().unwrap_or(if flags.time.is_some() { 0..flags::NO_END } else { DEFAULT_SEEDS });
        let sweep = Sweep::new(self.subject.clone(), seeds).with_checks(checks.names().iter().copied());
        let mut sweep = sweep.with_shard(flags.shard.unwrap_or_default());
        if let Some(jobs) = flags.jobs {
            sweep = sweep.with_jobs(jobs);
        }
        Ok(if flags.check_determinism { sweep.with_determinism_check() } else { sweep })
    }
}

fn watch(sweep: &Sweep, flags: &Flags) -> std::result::Result<Summary, SweepError> {
    let has_end = flags.time.is_none() && flags.seeds.as_ref().is_none_or(|seeds| seeds.end < flags::NO_END);
    let (bar, started, mut failed) = (progress::bar(has_end.then(|| sweep.planned_runs())), Instant::now(), 0);
    let abandonment = Abandonment::begin();
    flags.time.into_iter().for_each(|time| abandonment.after(time.saturating_add(OVERTIME)));
    sweep.watch(|_, summary| {
        bar.inc(1);
        if summary.failed() > failed && !bar.is_hidden() {
            failed = summary.failed();
            bar.set_message(format!("{} failed", number(failed)));
        }
        let out_of_time = flags.time.is_some_and(|time| started.elapsed() >= time);
        let flow = progress::stop_if(out_of_time || (flags.fail_fast && summary.failed() > 0));
        // The results of the other threads are no longer wanted.
        flow.map_break(|()| abandonment.after(Duration::ZERO))
    })
}

fn stop_reason(summary: &Summary, flags: &Flags, halted: bool) -> Option<&'static str> {
    match () {
        () if summary.is_complete() => None,
        () if halted => Some("until a seed gave no result"),
        () if progress::is_interrupted() => Some("until interrupted"),
        () if flags.fail_fast && summary.failed() > 0 => Some("until the first failure"),
        () => Some("until the time was up"),
    }
}

/// The error for a seed that gave no outcome.
pub(super) fn unfinished(seed: u64, cause: Cause, rerun: &ShellCommand) -> Error {
    match cause {
        Cause::Run(error) => match Error::from(error) {
            Error::Tool(message) => Error::Tool(format!("seed {seed}: {message}\nReproduce with:\n  {rerun}")),
            other => other,
        },
        other => Error::usage(format!("seed {seed}: {other}")),
    }
}
