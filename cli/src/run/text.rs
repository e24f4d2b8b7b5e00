//! One run, for a person to read.

use quorate_sim::scenario::Step;
use quorate_sim::story::{LineKind, Story};
use quorate_sim::{Availability, Outcome, Simulation, Verdict};

use crate::input::Checks;
use crate::output::{counted, design_label, paint, plain, say, style};

/// For each invariant. `--json` has more.
const VIOLATIONS_SHOWN: usize = 3;
const STEPS_SHOWN: usize = 5;

pub(crate) fn print_report(simulation: &Simulation, outcome: &Outcome, story: &Story, checks: &Checks) {
    let scenario = simulation.scenario();
    let design = design_label(simulation.design().name(), &scenario.settings);
    let title = format!("{} under {design}, seed {}", scenario.name, outcome.seed);
    say!("{}", paint(style::STRONG, title));
    if !scenario.about.is_empty() {
        say!("{}", plain(&scenario.about));
    }
    print_story(story, outcome);
    print_availability(&outcome.availability);
    print_verdicts(outcome, checks);
    print_violations(outcome);
    print_steps("Faults that matched no frame", &outcome.unmatched_faults);
    print_steps("Steps that never fired", &outcome.unfired_steps);
    print_notes(&outcome.notes);
    let stats = outcome.stats;
    let size = format!("{}s simulated, {} frames, digest {}", stats.simulated.as_secs(), stats.frames, outcome.digest);
    say!("\n{} {}", summary(outcome, checks), paint(style::FAINT, size));
}

fn heading(text: impl std::fmt::Display) {
    say!("\n{}", paint(style::STRONG, text));
}

fn print_story(story: &Story, outcome: &Outcome) {
    say!();
    let width = story.time_width();
    for line in &story.lines {
        let look = match line.kind {
            LineKind::Step => style::STRONG,
            LineKind::Violation => style::BAD,
            LineKind::Log => style::FAINT,
            _ => anstyle::Style::new(),
        };
        say!("{:>width$} {} {}", paint(style::FAINT, line.when()), line.kind.sign(), paint(look, &line.text));
    }
    if story.left_out > 0 {
        say!(
            "{:>width$}   {}",
            "",
            paint(style::FAINT, format!("({} lines left out; --trace has all)", story.left_out))
        );
    }
    heading(format_args!("At the end, {}", outcome.ended_at));
    story.ending.iter().for_each(|sentence| say!("  {}", plain(sentence)));
}

fn print_availability(&Availability { longest_unowned, total_unowned, revocations, moves, .. }: &Availability) {
    if !total_unowned.is_zero() || revocations + moves > 0 {
        let (longest, total) = (longest_unowned.as_secs_f64(), total_unowned.as_secs_f64());
        heading("Work");
        say!("  An item was unowned for up to {longest:.3}s at a stretch, and {total:.3}s in all.");
        say!("  Moves: {moves}. Revocations: {revocations}.");
    }
}

fn print_verdicts(outcome: &Outcome, checks: &Checks) {
    heading("Verdicts");
    verdict_lines(&outcome.verdicts, checks).for_each(|(_, line)| say!("{line}"));
}

/// Each invariant, with its row in a table of verdicts.
pub(crate) fn verdict_lines<'a>(
    verdicts: &'a [(&str, Verdict)],
    checks: &Checks,
) -> impl Iterator<Item = (&'a str, String)> {
    let width = verdicts.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    verdicts.iter().map(move |(name, verdict)| {
        let (look, words) = match (verdict, checks.fail_on(name, verdict)) {
            (Verdict::Held, _) => (style::GOOD, "held".to_owned()),
            (Verdict::Violated, true) => (style::BAD, "violated".to_owned()),
            (Verdict::Violated, false) => (style::NOTICE, "violated, but not in --check".to_owned()),
            (Verdict::NotJudged(reason), fails) => {
                (if fails { style::BAD } else { style::FAINT }, format!("not judged: {reason}"))
            }
        };
        (*name, format!("  {:width$}  {}", plain(name), paint(look, words)))
    })
}

fn print_violations(outcome: &Outcome) {
    if outcome.violations.is_empty() {
        return;
    }
    heading("Violations");
    let mut invariants = Vec::new();
    for first in &outcome.violations {
        if invariants.contains(&first.invariant) {
            continue;
        }
        invariants.push(first.invariant);
        say!("  {}", paint(style::BAD, first.invariant));
        let mut all = outcome.violations.iter().filter(|violation| violation.invariant == first.invariant);
        for violation in all.by_ref().take(VIOLATIONS_SHOWN) {
            say!("{:>12}  {}", paint(style::FAINT, violation.at), plain(&violation.message));
        }
        let more = all.count() as u64 + outcome.unlisted_violations(first.invariant);
        if more > 0 {
            say!("{:>12}  {}", "", paint(style::FAINT, format!("(and {more} more; see --html or --json)")));
        }
    }
}

pub(crate) fn print_notes(notes: &[String]) {
    notes.iter().for_each(|note| say!("\n{}", paint(style::NOTICE, format_args!("Note: {note}"))));
}

fn print_steps(title: &str, steps: &[Step]) {
    if !steps.is_empty() {
        heading(title);
    }
    steps.iter().take(STEPS_SHOWN).for_each(|step| say!("  {}", paint(style::NOTICE, step)));
    if steps.len() > STEPS_SHOWN {
        say!("  and {} more", steps.len() - STEPS_SHOWN);
    }
}

fn summary(outcome: &Outcome, checks: &Checks) -> impl std::fmt::Display {
    let names = |chosen: &dyn Fn(&str, &Verdict) -> bool| {
        let names = outcome.verdicts.iter().filter(|(name, verdict)| chosen(name, verdict));
        names.map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
    };
    let broken = names(&|name, verdict| *verdict == Verdict::Violated && checks.decides(name));
    let unjudged = names(&|name, verdict| matches!(verdict, Verdict::NotJudged(_)) && checks.names().contains(&name));
    let (look, verdict) = match (broken.is_empty(), unjudged.is_empty()) {
        (false, _) => (style::BAD, format!("Broken: {broken}.")),
        (true, false) => (style::BAD, format!("Asked for by --check, but not judged: {unjudged}.")),
        _ if outcome.nodes.is_empty() => {
            (style::BAD, "No node ran, so nothing was judged: raise `nodes`, or add a `join`.".to_owned())
        }
        _ if checks.names().is_empty() => {
            let held = outcome.verdicts.iter().filter(|(_, verdict)| *verdict == Verdict::Held).count();
            let words = if outcome.availability.bad_ending().is_some() { "No invariant" } else { "Nothing" };
            (style::GOOD, format!("{words} broken: {held} held, {} not judged.", outcome.verdicts.len() - held))
        }
        _ => (style::GOOD, format!("Held: {}.", checks.names().join(", "))),
    };
    let unfired = outcome.unfired_steps.len() as u64;
    let unfired = (unfired > 0).then(|| format!("{} never fired.", counted(unfired, "step")));
    let caveats: Vec<String> = outcome.availability.bad_ending().into_iter().chain(unfired).collect();
    match caveats.is_empty() {
        true => paint(look, verdict),
        false => {
            paint(if look == style::GOOD { style::NOTICE } else { look }, format!("{} {verdict}", caveats.join(" ")))
        }
    }
}
