//! A judgement, with nodes named and times given as the logs have them.

use quorate_sim::trace::Judgement;
use serde::Serialize;

use crate::input::Checks;
use crate::output::{counted, paint, plain, say, style};
use crate::run::{FindingsJson, print_notes, verdict_lines};

#[derive(Serialize)]
pub(super) struct Json<'a> {
    version: u32,
    protocol: &'a str,
    #[serde(flatten)]
    findings: FindingsJson<'a, String>,
}

pub(super) fn json<'a>(judgement: &'a Judgement, protocol: &'a str) -> Json<'a> {
    Json { version: 1, protocol, findings: FindingsJson::of_logs(judgement) }
}

/// `failed` are the invariants that decide the exit status against the logs.
pub(super) fn print(judgement: &Judgement, design: &str, checks: &Checks, failed: &[&str]) {
    say!("{}", paint(style::STRONG, format!("{} under {design}", counted(judgement.nodes.len() as u64, "node"))));
    for (name, line) in verdict_lines(&judgement.verdicts, checks) {
        say!("{line}");
        for violation in judgement.violations.iter().filter(|violation| violation.invariant == name) {
            say!("    at_ms {}: {}", violation.at.as_millis_f64(), plain(&violation.message));
        }
    }
    if judgement.violations.iter().any(|violation| violation.invariant == "single-owner") {
        say!("\nA paused process looks like a second owner, unless a `step` line says that it was paused.");
    }
    print_notes(&judgement.notes);
    let bad_ending = judgement.availability.as_ref().and_then(|availability| availability.bad_ending());
    bad_ending.iter().for_each(|ending| say!("\n{}", paint(style::NOTICE, ending)));
    match failed {
        [] if judgement.violations.is_empty() && bad_ending.is_some() => say!("No invariant broken."),
        [] if judgement.violations.is_empty() => say!("\n{}", paint(style::GOOD, "Nothing broken.")),
        [] => say!("\n{}", paint(style::GOOD, "Everything in --check held.")),
        _ => say!("\n{}", paint(style::BAD, format!("Did not hold: {}.", failed.join(", ")))),
    }
}
