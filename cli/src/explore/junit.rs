//! JUnit reports. They hold no times, so equal results give equal files.

use std::collections::BTreeMap;
use std::fmt::Display;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use quorate_sim::explore::{Shard, Summary};

use super::finding::Finding;
use super::text;
use crate::exit::{Error, Result};
use crate::output::{OutputFile, ShellCommand, counted, plain};

pub(super) fn write(file: Option<OutputFile>, suites: impl IntoIterator<Item = TestSuite>) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    let mut report = Report::new("quorate");
    let mut names = Names::default();
    for mut suite in suites {
        for case in &mut suite.test_cases {
            // Many CI servers group cases by class, and ignore the suite.
            case.classname = Some(suite.name.clone());
            case.name = names.unique(case.name.as_str()).into();
        }
        report.add_test_suite(suite);
    }
    file.write(report.to_string().map_err(Error::tool)?)
}

/// Some CI servers show only the first case of a name. Each name so far, with the last number that was added to it.
#[derive(Default)]
struct Names(BTreeMap<String, u64>);

impl Names {
    fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            let number = self.0.entry(wanted.to_owned()).and_modify(|number| *number += 1).or_default();
            name = format!("{wanted} #{number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

/// Tells the cases of one shard from those of the others, since a CI server reads all their reports as one.
pub(super) fn of_shard(mut suite: TestSuite, shard: Shard) -> TestSuite {
    if shard != Shard::WHOLE {
        suite
            .test_cases
            .iter_mut()
            .for_each(|case| case.name = format!("{}, shard {shard}", case.name.as_str()).into());
    }
    suite
}

pub(super) fn suite(name: &str) -> TestSuite {
    TestSuite::new(xml_safe(name))
}

/// A case for each invariant.
pub(super) fn sweep_suite(summary: &Summary, findings: &[Finding]) -> TestSuite {
    let mut suite = suite(&text::title(summary));
    suite.add_property(("runs".to_owned(), summary.runs().to_string()));
    suite.add_property(("complete".to_owned(), summary.is_complete().to_string()));
    if let Some(endings) = summary.bad_endings() {
        suite.add_property(("bad_endings".to_owned(), endings.runs.to_string()));
    }
    if let missing @ [first, ..] = summary.missing_evidence().as_slice()
        && summary.runs() > 0
    {
        suite.add_test_case(failed("the scenario happens", first, missing, None));
    }
    for (name, tally) in summary.invariants() {
        let never_judged = format!("never judged: {}", tally.not_judged_because.as_deref().unwrap_or("nothing ran"));
        suite.add_test_case(match findings.iter().find(|finding| finding.invariant == name) {
            Some(finding) => {
                let extent = format!("broken in {} of {}", tally.violated, counted(summary.runs(), "run"));
                failed(
                    name,
                    &format!("{extent}, first in seed {}", finding.seed),
                    &finding.lines,
                    finding.command.as_ref(),
                )
            }
            None if summary.never_judged().any(|asked| asked == name) => failed(name, &never_judged, &[], None),
            None if tally.violated > 0 => skipped(name, "broken, but not in --check"),
            None if tally.held == 0 => skipped(name, &never_judged),
            None => passed(name),
        });
    }
    suite
}

pub(super) fn passed(name: &str) -> TestCase {
    TestCase::new(xml_safe(name), TestCaseStatus::success())
}

pub(super) fn skipped(name: &str, why: &str) -> TestCase {
    let mut status = TestCaseStatus::skipped();
    status.set_message(xml_safe(why));
    TestCase::new(xml_safe(name), status)
}

pub(super) fn failed(name: &str, message: &str, lines: &[String], command: Option<&ShellCommand>) -> TestCase {
    unsuccessful(NonSuccessKind::Failure, name, message, lines, command)
}

/// A run that could not finish.
pub(super) fn error(name: &str, cause: &impl Display, command: &ShellCommand) -> TestCase {
    unsuccessful(NonSuccessKind::Error, name, &cause.to_string(), &[], Some(command))
}

fn unsuccessful(
    kind: NonSuccessKind,
    name: &str,
    message: &str,
    lines: &[String],
    command: Option<&ShellCommand>,
) -> TestCase {
    let mut body: Vec<String> = lines.iter().map(|line| xml_safe(line)).collect();
    body.extend(command.map(|command| format!("Reproduce with:\n  {}", xml_safe(&command.to_string()))));
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(xml_safe(message)).set_description(body.join("\n"));
    TestCase::new(xml_safe(name), status)
}

/// Besides control characters, XML forbids these two even when escaped.
fn xml_safe(text: &str) -> String {
    plain(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
