//! The result of a sweep, for a person to read.

use std::fmt::Display;

use anstyle::Style;
use quorate_sim::explore::{BadEndings, Shard, Shrunk, Summary};

use super::flags::NO_END;
use crate::output::{counted, design_label, number, paint, plain, say, style};

const LINE_WIDTH: usize = 100;

pub(super) fn title(summary: &Summary) -> String {
    format!("{} under {}", summary.scenario().unwrap_or("hunt"), design_label(summary.protocol(), summary.settings()))
}

pub(super) fn shrinkage(shrunk: &Shrunk) -> String {
    let size =
        |steps: usize, nodes: usize| format!("{} on {}", counted(steps as u64, "step"), counted(nodes as u64, "node"));
    let after = size(shrunk.simulation.scenario().steps.len(), shrunk.outcome.nodes.len());
    format!("Shrunk from {} to {after}", size(shrunk.steps_before, shrunk.nodes_before))
}

/// The broken invariants that fail the sweep, each with its first seed.
pub(super) fn broken(summary: &Summary) -> impl Iterator<Item = (&str, u64)> {
    let deciding = summary.invariants().filter(|(name, _)| summary.decides(name));
    deciding.filter_map(|(name, tally)| Some((name, tally.first_seed?)))
}

/// `stopped` says until when it ran, if that was not to the end.
pub(super) fn print_summary(summary: &Summary, stopped: Option<&str>) {
    let seeds = summary.seeds();
    let mut extent = format!("seeds {}..", seeds.start);
    if seeds.end < NO_END {
        extent += &seeds.end.to_string();
    }
    if summary.shard() != Shard::WHOLE {
        extent += &format!(", shard {}", summary.shard());
    }
    let stopped = stopped.map(|until| format!(", {until}")).unwrap_or_default();
    say!("{}\n", paint(style::STRONG, format_args!("{}, {extent}{stopped}", title(summary))));
    print_table(summary);
    print_marks(summary);
    print_first_bad_ending(summary);
    summary.missing_evidence().iter().for_each(|missing| say!("\n{}", paint(style::BAD, missing)));
    let stats = summary.stats();
    let branches = if stats.branches > 0 { format!("{} branches, ", number(stats.branches)) } else { String::new() };
    let size = format!("{branches}{} simulated, {} frames", span(stats.simulated_ms), number(stats.frames));
    say!("\n{} {}", conclusion(summary), paint(style::FAINT, size));
}

fn print_table(summary: &Summary) {
    let names = summary.invariants().map(|(name, _)| name.len()).max().unwrap_or(0);
    let counts = number(summary.runs()).len().max("not judged".len());
    let header = format!("{:names$}  {:>counts$}  {:>counts$}  {:>counts$}", "", "violated", "held", "not judged");
    say!("  {}", paint(style::FAINT, header));
    for (name, tally) in summary.invariants() {
        let never_judged = tally.violated == 0 && tally.held == 0;
        let (look, remark) = match tally.first_seed {
            Some(seed) if summary.decides(name) => {
                (style::BAD, format!("{}, first in seed {seed}", share(tally.violated, summary.runs())))
            }
            Some(seed) => (style::NOTICE, format!("first in seed {seed}, but not in --check")),
            None if never_judged => (style::FAINT, tally.not_judged_because.clone().unwrap_or_default()),
            None => (Style::new(), String::new()),
        };
        let [violated, held, not_judged] = [tally.violated, tally.held, tally.not_judged]
            .map(|count| if count == 0 { "-".into() } else { number(count) });
        let row = format!("{name:names$}  {violated:>counts$}  {held:>counts$}  {not_judged:>counts$}  {remark}");
        say!("  {}", paint(look, row.trim_end()));
    }
}

fn print_first_bad_ending(summary: &Summary) {
    if let Some(BadEndings { leaderless, unowned, first_seed: Some(seed), first_ending: Some(ending), .. }) =
        summary.bad_endings()
    {
        say!("\n{}", paint(style::STRONG, "Bad endings"));
        say!("  With no leader: {}. With unowned work: {}.", number(*leaderless), number(*unowned));
        say!("  The first is seed {seed}. {}", plain(ending));
    }
}

/// A sentence, unless every run is known to have ended with a leader and with all its work running.
pub(super) fn bad_endings(summary: &Summary) -> Option<String> {
    let Some(&BadEndings { runs, leaderless, unowned, .. }) = summary.bad_endings() else {
        return Some("This result does not say how its runs ended.".to_owned());
    };
    let what = match (leaderless, unowned) {
        (0, 0) => return None,
        (_, 0) => "no leader",
        (0, _) => "unowned work",
        _ => "no leader or with unowned work",
    };
    Some(format!("{} of {} ended with {what}.", number(runs), counted(summary.runs(), "run")))
}

fn print_marks(summary: &Summary) {
    let (reached, missed): (Vec<_>, Vec<_>) = summary.marks().partition(|(_, count)| *count > 0);
    print_list("Marks reached", reached.iter().map(|(name, count)| format!("{name} {}", number(*count))));
    print_list("Marks never reached", missed.iter().map(|(name, _)| name.to_string()));
}

fn print_list(title: &str, items: impl Iterator<Item = String>) {
    let mut lines: Vec<String> = Vec::new();
    for item in items.map(plain) {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() < LINE_WIDTH => *line += &format!("   {item}"),
            _ => lines.push(item),
        }
    }
    if !lines.is_empty() {
        say!("\n{}\n  {}", paint(style::STRONG, title), lines.join("\n  "));
    }
}

fn conclusion(summary: &Summary) -> impl Display {
    let (runs, unjudged) = (counted(summary.runs(), "run"), summary.never_judged().collect::<Vec<_>>().join(", "));
    let mut sentences = Vec::new();
    if summary.failed() > 0 {
        sentences.push(format!("{} of {runs} failed.", number(summary.failed())));
    }
    if !unjudged.is_empty() {
        sentences.push(format!("Asked for by --check, but never judged: {unjudged}."));
    }
    if !summary.missing_evidence().is_empty() {
        sentences.push("The scenario did not happen as written.".to_owned());
    }
    let bad_endings = bad_endings(summary);
    let (look, subject) =
        if bad_endings.is_some() { (style::NOTICE, "No invariant") } else { (style::GOOD, "Nothing") };
    if summary.passed() {
        let is_narrowed = summary.invariants().any(|(_, tally)| tally.violated > 0);
        sentences.push(format!("{subject}{} broken in {runs}.", if is_narrowed { " in --check" } else { "" }));
    }
    let sentences: Vec<String> = bad_endings.into_iter().chain(sentences).collect();
    paint(if summary.passed() { look } else { style::BAD }, sentences.join(" "))
}

/// Never rounds a rare failure down to nothing.
fn share(part: u64, whole: u64) -> String {
    match part as f64 * 100.0 / whole as f64 {
        percent if percent < 0.1 => "under 0.1%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}

fn span(millis: u64) -> String {
    let seconds = millis as f64 / 1000.0;
    let units = [("days", 86_400.0), ("hours", 3600.0), ("minutes", 60.0)];
    let (unit, size) = units.into_iter().find(|(_, size)| seconds >= 2.0 * size).unwrap_or(("seconds", 1.0));
    format!("{:.1} {unit}", seconds / size)
}
