//! What a comparison says, in an order and in words that all its formats share.

use super::reading::{BAD_ENDING, LOSSES, Metric, Reading, TRAFFIC, WAITS};
use super::results::{Figures, Results, Share};
use super::study::Study;
use super::{choice, problems};
use crate::output::ShellCommand;
use crate::report::chart::{Chart, Panel};
use crate::report::table::{Cell, Table};

pub(super) enum Block {
    Heading(String),
    Text(String),
    /// Terms, and what they mean.
    Glossary(Vec<(String, String)>),
    Table(Table),
    Chart(Chart),
    /// Each with what it shows.
    Commands(Vec<(String, ShellCommand)>),
    /// Too long for a terminal.
    Appendix(Vec<Block>),
}

pub(super) fn title(results: &Results) -> String {
    let count = |count: u64, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let scenarios = match &results.scenarios[..] {
        [only] => only.name.clone(),
        all => count(all.len() as u64, "scenario"),
    };
    let (designs, seeds) = (count(results.variants.len() as u64, "design"), results.seeds.end - results.seeds.start);
    format!("{designs} on {scenarios}, with the same {} each", count(seeds, "seed"))
}

pub(super) fn blocks(study: &Study, results: &Results, introduce: bool) -> Vec<Block> {
    let variants = results.variants.iter().enumerate().map(|(index, variant)| {
        let command = study.program(index).map(|command| format!(" It runs {command}"));
        (variant.name.clone(), variant.description() + &command.unwrap_or_default())
    });
    let mut blocks = vec![Block::Glossary(variants.collect())];
    if introduce {
        blocks.extend(problems::blocks(study, results));
    }
    blocks.extend(breakage(results));
    blocks.extend(prices(results));
    blocks.extend(examples(study, results));
    blocks.extend(results.gate.iter().flat_map(|gate| gate.blocks(study, results)));
    blocks.push(Block::Appendix(appendix(study, results)));
    blocks.extend(choice::blocks(results));
    blocks
}

pub(super) fn header(corner: &str, results: &Results) -> Vec<String> {
    [corner.to_owned()].into_iter().chain(results.variants.iter().map(|variant| variant.name.clone())).collect()
}

fn row(label: &str, cells: impl Iterator<Item = Cell>) -> Vec<Cell> {
    [Cell::label(label)].into_iter().chain(cells).collect()
}

fn totals(results: &Results) -> impl Iterator<Item = &Figures> {
    results.variants.iter().map(|variant| &variant.figures)
}

fn shares(results: &Results, invariant: &str) -> Vec<Reading> {
    totals(results).map(|figures| Reading::Share(figures.share(invariant))).collect()
}

pub(in crate::report) fn invariant_table(results: &Results) -> Table {
    let rows =
        results.invariants.iter().map(|it| row(&it.name, shares(results, &it.name).into_iter().map(Reading::cell)));
    let endings = row(BAD_ENDING.name, totals(results).map(|figures| BAD_ENDING.read(figures).cell()));
    Table { header: header("invariant", results), rows: rows.chain([endings]).collect() }
}

/// Narrower than the [`invariant_table`]: a cell has its own count only where that differs from the row's.
fn breakage_table(results: &Results) -> Table {
    let line = |name: &str, shares: Vec<Share>| {
        let most = shares.iter().map(|share| share.judged).max().unwrap_or(0);
        let cell =
            |it: &Share| if it.judged == most { Reading::Share(*it).spread_cell() } else { Reading::Share(*it).cell() };
        row(name, shares.iter().map(cell).chain([Cell::label(most.to_string())]))
    };
    let rows =
        results.invariants.iter().map(|it| line(&it.name, totals(results).map(|all| all.share(&it.name)).collect()));
    let endings = line(BAD_ENDING.name, totals(results).map(|figures| figures.bad_endings).collect());
    Table {
        header: [header("invariant", results), vec!["of runs".to_owned()]].concat(),
        rows: rows.chain([endings]).collect(),
    }
}

fn chart(title: &str, results: &Results, panels: impl Iterator<Item = Panel>) -> Block {
    let rows = results.variants.iter().map(|variant| variant.name.clone()).collect();
    Block::Chart(Chart { title: title.to_owned(), rows, panels: panels.collect() })
}

/// The invariants that any variant broke.
pub(super) fn broken(results: &Results) -> impl Iterator<Item = &str> {
    let names = results.invariants.iter().map(|invariant| invariant.name.as_str());
    names.filter(|name| totals(results).any(|figures| figures.share(name).violated > 0))
}

fn breakage(results: &Results) -> Vec<Block> {
    let mut blocks = vec![
        Block::Heading("What breaks".to_owned()),
        Block::Text("The share of runs that break each invariant (95% interval), of those that could judge it.".into()),
        Block::Text("The explain command says what each name means.".to_owned()),
        Block::Text(
            "The last row is no invariant: it counts runs that end with no leader or with unowned work.".into(),
        ),
    ];
    let mut panels: Vec<Panel> =
        broken(results).map(|name| Reading::panel(name, name, shares(results, name))).collect();
    if totals(results).any(|figures| figures.bad_endings.violated > 0) {
        let readings = totals(results).map(|figures| BAD_ENDING.read(figures)).collect();
        panels.push(Reading::panel(BAD_ENDING.name, BAD_ENDING.name, readings));
    }
    if !panels.is_empty() {
        blocks.push(chart(
            "Runs that break an invariant or end badly, with the 95% interval",
            results,
            panels.into_iter(),
        ));
    }
    blocks.push(Block::Table(breakage_table(results)));
    for scenario in &results.scenarios {
        blocks.extend(scenario.unfired_steps.iter().map(|(step, variants)| {
            Block::Text(format!("A step of {} never fired under {}: {step}.", scenario.name, variants.join(", ")))
        }));
    }
    blocks
}

fn prices(results: &Results) -> Vec<Block> {
    let readings = |metric: &Metric| totals(results).map(|figures| metric.read(figures)).collect::<Vec<_>>();
    let groups = [
        ("Waits: the bar ends at p50, and the line at p99", &WAITS),
        ("Losses in the mean run", &LOSSES),
        ("Traffic", &TRAFFIC),
    ];
    let mut blocks = vec![
        Block::Heading("What it costs".to_owned()),
        Block::Text(
            "Waits are p50 / p99 of the cases that finished, and include any fault that was in the way.".into(),
        ),
        Block::Text("A case never finished if it still waited when its run ended. Losses are for the mean run.".into()),
    ];
    for (title, metrics) in groups {
        blocks.push(chart(title, results, metrics.iter().map(|it| Reading::panel(it.title, it.name, readings(it)))));
    }
    let metrics = groups.into_iter().flat_map(|(_, metrics)| metrics);
    let rows = metrics.clone().flat_map(|metric| {
        let figures = row(metric.title, readings(metric).into_iter().map(Reading::spread_cell));
        [figures].into_iter().chain(unfinished(metric, &readings(metric)))
    });
    blocks.push(Block::Table(Table { header: header("price", results), rows: rows.collect() }));
    blocks.push(Block::Heading("What the prices mean".to_owned()));
    blocks.push(Block::Glossary(metrics.map(|it| (it.title.to_owned(), it.about.to_owned())).collect()));
    blocks
}

/// A row for the cases of a wait that never finished, if there are any.
fn unfinished(metric: &Metric, readings: &[Reading]) -> Option<Vec<Cell>> {
    let waits = readings.iter().filter_map(|it| if let Reading::Wait(wait) = it { Some(wait) } else { None });
    let cells = waits
        .clone()
        .map(|it| Cell::new(format!("{} of {}", it.unfinished, it.unfinished + it.finished), it.unfinished > 0));
    waits.clone().any(|it| it.unfinished > 0).then(|| row(&format!("{} never finished", metric.title), cells))
}

/// Every failure with a command, or only each variant's first.
fn commands(study: &Study, results: &Results, for_each_variant: usize) -> Vec<(String, ShellCommand)> {
    let of_variant = |index: usize| {
        let example = move |name| {
            Some((format!("{} breaks {name}", results.variants[index].name), study.example(results, index, name)?))
        };
        broken(results).filter_map(example).take(for_each_variant)
    };
    (0..results.variants.len()).flat_map(of_variant).collect()
}

fn examples(study: &Study, results: &Results) -> Vec<Block> {
    let commands = commands(study, results, 1);
    if commands.is_empty() {
        return Vec::new();
    }
    vec![Block::Heading("See one break".to_owned()), Block::Commands(commands)]
}

fn appendix(study: &Study, results: &Results) -> Vec<Block> {
    let breaks = |figures: &Figures| {
        let names = broken(results).filter(|name| figures.share(name).violated > 0);
        let shares = names.map(|name| (name, figures.share(name)));
        let endings = Some((BAD_ENDING.name, figures.bad_endings)).filter(|(_, share)| share.violated > 0);
        let parts: Vec<_> =
            shares.chain(endings).map(|(name, share)| format!("{name} {}", Reading::Share(share).brief())).collect();
        if parts.is_empty() { Cell::label("nothing") } else { Cell::new(parts.join(", "), true) }
    };
    let rows = results.scenarios.iter().map(|scenario| {
        row(&scenario.name, results.variants.iter().map(|variant| breaks(&scenario.variants[&variant.name])))
    });
    let mut blocks = vec![
        Block::Heading("What breaks where".to_owned()),
        Block::Table(Table { header: header("scenario", results), rows: rows.collect() }),
        Block::Heading("The scenarios".to_owned()),
        Block::Glossary(results.scenarios.iter().map(|it| (it.name.clone(), it.about.clone())).collect()),
        Block::Heading("The invariants".to_owned()),
        Block::Glossary(results.invariants.iter().map(|it| (it.name.clone(), it.about.clone())).collect()),
    ];
    let commands = commands(study, results, usize::MAX);
    if !commands.is_empty() {
        blocks.extend([Block::Heading("A run for every failure".to_owned()), Block::Commands(commands)]);
    }
    blocks
}
