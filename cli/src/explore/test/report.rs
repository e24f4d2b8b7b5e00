//! The results of `test` as they come in: a line for each case, then JSON or a conclusion, and JUnit suites.

use quick_junit::{TestCase, TestSuite};
use quorate_core::settings::normalize_name;
use quorate_sim::explore::SweepError;
use serde_json::{Value, json};

use super::Args;
use super::case::{Case, Checked};
use crate::exit::Error;
use crate::explore::text::bad_endings;
use crate::explore::{campaign, junit};
use crate::input::{Context, ScenarioFile};
use crate::output::{ShellCommand, counted, note, paint, plain, print_json, say, style};

pub(super) struct Report<'a> {
    args: &'a Args,
    name_width: usize,
    cases: Vec<Value>,
    suites: Vec<TestSuite>,
    failed: u64,
    skipped_files: u64,
    /// What shows the first failure, which may have scrolled away by the end.
    first_command: Option<ShellCommand>,
    /// What `--check` names and no run has judged yet.
    unjudged: Vec<String>,
}

impl<'a> Report<'a> {
    pub(super) fn new(files: &[ScenarioFile], args: &'a Args) -> Self {
        let name_width = files.iter().map(|file| file.label().chars().count()).max().unwrap_or(0).min(60);
        let unjudged = args.options.check.clone();
        Self {
            args,
            name_width,
            cases: Vec::new(),
            suites: Vec::new(),
            failed: 0,
            skipped_files: 0,
            first_command: None,
            unjudged,
        }
    }

    pub(super) fn has_failures(&self) -> bool {
        self.failed > 0
    }

    pub(super) fn begin_file(&mut self, file: &ScenarioFile, skipped: bool) {
        self.suites.push(junit::suite(&file.scenario.name));
        if skipped {
            self.skipped_files += 1;
            self.record(junit::skipped("expect", "there is no block to check"));
        }
    }

    pub(super) fn add(&mut self, case: &Case, Checked { summary, unmet }: Checked) {
        for (name, _) in
            summary.invariants().filter(|(name, tally)| tally.held + tally.violated > 0 && case.claims(name))
        {
            self.unjudged.retain(|asked| *asked != normalize_name(name));
        }
        self.failed += u64::from(!unmet.is_empty());
        self.first_command = self.first_command.take().or_else(|| Some(unmet.first()?.1.clone()));
        self.cases.push(json!({
            "scenario": summary.scenario(),
            "protocol": summary.protocol(),
            "settings": summary.settings(),
            "runs": summary.runs(),
            "bad_endings": summary.bad_endings(),
            "passed": unmet.is_empty(),
            "unmet": unmet.iter().map(|(it, _)| json!({ "message": it.message, "seed": it.seed })).collect::<Vec<_>>(),
        }));

        let lines = unmet.iter().flat_map(|(unmet, command)| [unmet.to_string(), format!("  {command}")]);
        let lines: Vec<String> = lines.collect();
        self.record(match unmet.first() {
            Some((first, _)) => junit::failed(&case.name(), &first.message, &lines, None),
            None => junit::passed(&case.name()),
        });

        let verdict = if unmet.is_empty() { paint(style::GOOD, "ok") } else { paint(style::BAD, "FAIL") };
        let mut text =
            format!("{verdict:4}  {:1$}  {2}", plain(case.file.label()), self.name_width, plain(case.name()));
        text.extend(bad_endings(&summary).map(|endings| format!("  {}", paint(style::NOTICE, endings))));
        text.extend(lines.iter().map(|line| format!("\n      {}", plain(line))));
        match self.args.options.json {
            false => say!("{text}"),
            true if !unmet.is_empty() => note!("{text}"),
            true => {}
        }
    }

    /// Gives the error that ends the command.
    pub(super) fn add_unfinished(&mut self, case: &Case, error: SweepError, context: &Context) -> Error {
        let command = case.rerun(context, error.seed);
        self.record(junit::error(&case.name(), &error, &command));
        campaign::unfinished(error.seed, error.cause, &command)
    }

    /// Says whether the test failed. `planned` is the number of cases that there were to run.
    pub(super) fn finish(mut self, planned: u64) -> (bool, Vec<TestSuite>) {
        let ran = self.cases.len() as u64;
        if ran < planned {
            self.unjudged.clear();
        }
        for name in &self.unjudged {
            let mut suite = junit::suite("--check");
            suite.add_test_case(junit::failed(name, "no run judged it", &[], None));
            self.suites.push(suite);
        }
        if self.args.options.json {
            print_json(&json!({
                "version": 1,
                "complete": ran == planned,
                "passed": ran - self.failed,
                "failed": self.failed,
                "skipped_files": self.skipped_files,
                "never_judged": self.unjudged,
                "cases": self.cases,
            }));
        } else {
            self.conclude(ran, planned);
        }
        (self.has_failures() || !self.unjudged.is_empty(), self.suites)
    }

    fn conclude(&self, ran: u64, planned: u64) {
        let seeds = counted(self.args.seeds.end - self.args.seeds.start, "seed");
        let blocks = counted(ran, "expect block");
        match self.failed {
            0 => say!("\n{}", paint(style::GOOD, format_args!("{blocks} passed, on {seeds} each."))),
            failed => say!("\n{}", paint(style::BAD, format_args!("{failed} of {blocks} failed, on {seeds} each."))),
        }
        if ran < planned {
            say!("{}", paint(style::NOTICE, format_args!("Stopped early, with {} left.", planned - ran)));
        }
        if self.skipped_files > 0 {
            say!("Skipped {} with no block to check.", counted(self.skipped_files, "file"));
        }
        if !self.unjudged.is_empty() {
            let names = self.unjudged.join(", ");
            say!("{}", paint(style::BAD, format_args!("Asked for by --check, but never judged: {names}.")));
        }
        if let Some(command) = &self.first_command {
            say!("Reproduce with:\n  {command}");
        }
    }

    fn record(&mut self, mut case: TestCase) {
        if let Some(suite) = self.suites.last_mut() {
            case.name = format!("{}: {}", suite.name.as_str(), case.name.as_str()).into();
            suite.add_test_case(case);
        }
    }
}
