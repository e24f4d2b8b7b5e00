//! A judgement, with nodes named and times given as the logs have them.

use quorate_sim::Verdict;
use quorate_sim::trace::Judgement;
use serde::Serialize;

use crate::input::Checks;
use crate::output::{counted, paint, plain, say, style};
use crate::run::{FindingsJson, print_notes, verdict_lines};

/// `--json` has all.
const GAPS_SHOWN: usize = 10;

#[derive(Serialize)]
pub(super) struct Json<'a> {
    version: u32,
    protocol: &'a str,
    #[serde(flatten)]
    findings: FindingsJson<'a, String>,
    gaps: &'a [String],
}

pub(super) fn json<'a>(judgement: &'a Judgement, protocol: &'a str) -> Json<'a> {
    Json { version: 1, protocol, findings: FindingsJson::of_logs(judgement), gaps: &judgement.gaps }
}

/// `failed` are the invariants that decide the exit status against the logs. `unsettled` is why `--settled` was in vain.
pub(super) fn print(judgement: &Judgement, design: &str, checks: &Checks, failed: &[&str], unsettled: Option<&str>) {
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
    print_gaps(&judgement.gaps);

    let bad_ending = judgement.availability.as_ref().and_then(|availability| availability.bad_ending());
    let (look, verdict) = match shortfall(judgement, failed, unsettled) {
        Some(shortfall) => (style::BAD, shortfall),
        None => {
            let look = if bad_ending.is_some() { style::NOTICE } else { style::GOOD };
            let held = judgement.verdicts.iter().filter(|(_, verdict)| *verdict == Verdict::Held).count();
            let counts = format!("{held} held, {} not judged", judgement.verdicts.len() - held);
            match (checks.names(), &bad_ending) {
                ([], None) => (look, format!("Nothing broken: {counts}.")),
                ([], Some(_)) => (look, format!("No invariant broken: {counts}.")),
                _ => (look, "Everything in --check held.".to_owned()),
            }
        }
    };
    say!("\n{}", paint(look, bad_ending.into_iter().chain([verdict]).collect::<Vec<_>>().join(" ")));
}

fn print_gaps(gaps: &[String]) {
    if !gaps.is_empty() {
        say!("\n{}", paint(style::STRONG, "Missing evidence"));
    }
    gaps.iter().take(GAPS_SHOWN).for_each(|gap| say!("  {}", plain(gap)));
    if gaps.len() > GAPS_SHOWN {
        say!("  and {} more", gaps.len() - GAPS_SHOWN);
    }
}

/// Why the logs do not pass, if they do not.
fn shortfall(judgement: &Judgement, failed: &[&str], unsettled: Option<&str>) -> Option<String> {
    let failed = (!failed.is_empty()).then(|| format!("Did not hold: {}.", failed.join(", ")));
    let unproven = match unsettled {
        _ if !judgement.gaps.is_empty() => Some("With evidence missing, nothing is shown to hold.".to_owned()),
        Some(reason) => Some(format!(
            "--settled asks for the end checks, but {reason}. Restore the cluster and collect the logs again, or leave it out."
        )),
        None => None,
    };
    failed.into_iter().chain(unproven).reduce(|first, second| format!("{first} {second}"))
}
