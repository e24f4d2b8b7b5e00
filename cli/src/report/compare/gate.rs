//! `--baseline`: whether any other variant is significantly worse.

use quorate_sim::measure::{Difference, Pairing};
use serde::{Deserialize, Serialize};

use super::results::Results;
use super::sections::Block;
use super::study::Study;
use crate::output::{ShellCommand, counted};
use crate::report::table::{Cell, Table};

/// The most that a comparison of equally good variants fails, whatever the number of variants, scenarios and invariants.
const FALSE_ALARMS: f64 = 0.01;
const MOST_DOUBTS: usize = 5;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Gate {
    baseline: String,
    false_alarm_rate: f64,
    pub(super) passed: bool,
    /// Wherever a variant did worse on more seeds than it did better, the surest first.
    findings: Vec<Finding>,
    /// What was judged, but never under both a variant and the baseline on one seed.
    not_compared: Vec<NotCompared>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Finding {
    variant: String,
    invariant: String,
    /// `None` for all the scenarios together.
    scenario: Option<String>,
    worse_seeds: usize,
    better_seeds: usize,
    /// Adjusted for everything that was compared.
    p: f64,
    significant: bool,
    /// A run that breaks it under the variant, and keeps it under the baseline.
    example: Example,
}

#[derive(Clone, Serialize, Deserialize)]
struct Example {
    scenario: String,
    seed: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct NotCompared {
    variant: String,
    invariant: String,
}

/// With fewer, a variant that is worse on every seed could still pass.
pub(super) fn fewest_seeds(variants: usize) -> u64 {
    (2.0 * (variants - 1) as f64 / FALSE_ALARMS).log2().ceil() as u64
}

impl Gate {
    /// `asked` are the invariants of `--check`.
    pub(super) fn judge(results: &Results, pairing: &Pairing, baseline: usize, asked: &[String]) -> Self {
        let (mut findings, mut not_compared) = (Vec::new(), Vec::new());
        let counts = |figure: &str| asked.is_empty() || asked.iter().any(|name| name == figure);
        for (index, variant) in results.variants.iter().enumerate().filter(|(index, _)| *index != baseline) {
            let differences = pairing.differences(index, baseline, counts);
            let leaning = differences.iter().filter(|it| it.worse.len() > it.better.len());
            findings.extend(leaning.filter_map(|it| Finding::new(results, &variant.name, it, &differences)));
            let is_judged =
                |name| [variant, &results.variants[baseline]].iter().any(|it| it.figures.share(name).judged > 0);
            let names = results.invariants.iter().map(|it| it.name.as_str());
            let unpaired = names.filter(|name| is_judged(name) && differences.iter().all(|it| it.figure != *name));
            not_compared
                .extend(unpaired.map(|it| NotCompared { variant: variant.name.clone(), invariant: it.to_owned() }));
        }
        let lead = |it: &Finding| (it.scenario.is_some(), it.worse_seeds - it.better_seeds);
        findings.sort_by(|a, b| a.p.total_cmp(&b.p).then(lead(b).cmp(&lead(a))));
        Self {
            baseline: results.variants[baseline].name.clone(),
            false_alarm_rate: FALSE_ALARMS,
            passed: findings.iter().all(|it| !it.significant),
            findings,
            not_compared,
        }
    }

    pub(super) fn uncompared(&self) -> impl Iterator<Item = String> {
        self.not_compared.iter().map(|NotCompared { variant, invariant }| {
            format!("No seed judged {invariant} under both {variant} and {}, so it was not compared.", self.baseline)
        })
    }

    pub(super) fn blocks(&self, study: &Study, results: &Results) -> Vec<Block> {
        let mut blocks = vec![Block::Heading(format!("Against the baseline, {}", self.baseline))];
        let sure = self.findings.iter().take_while(|it| it.significant).count();
        let shown = &self.findings[..self.findings.len().min(sure.max(MOST_DOUBTS))];
        if !shown.is_empty() {
            let header = ["variant", "breaks", "in", "worse seeds", "better seeds", "p", "significant"];
            let rows = shown.iter().map(Finding::row).collect();
            blocks.push(Block::Table(Table { header: header.map(str::to_owned).into(), rows }));
        }
        if shown.len() < self.findings.len() {
            let rest = counted((self.findings.len() - shown.len()) as u64, "weaker finding");
            blocks.push(Block::Text(format!("--json also has {rest}.")));
        }
        blocks.extend(self.uncompared().map(Block::Text));
        let rate = format!("Equally good variants fail this gate at most {}% of the time.", FALSE_ALARMS * 100.0);
        blocks.push(Block::Text(match (self.passed, shown.is_empty()) {
            (true, true) => format!("Passed: no variant is worse. {rate}"),
            (true, false) => {
                format!("Passed: no variant is significantly worse, though more seeds may show one. {rate}")
            }
            (false, _) => format!("Failed: a variant is significantly worse. {rate}"),
        }));
        if !self.passed {
            blocks.push(Block::Commands(self.commands(study, results)));
        }
        blocks
    }

    /// For each variant that fails, the seed of its surest finding: under the baseline, and then under it.
    pub(super) fn commands(&self, study: &Study, results: &Results) -> Vec<(String, ShellCommand)> {
        let place = |name: &str| results.variants.iter().position(|it| it.name == name);
        let of_variant = |name: &String| {
            let finding = self.findings.iter().find(|it| it.significant && it.variant == *name)?;
            let (Example { scenario, seed }, invariant) = (&finding.example, &finding.invariant);
            let scenario = results.scenarios.iter().position(|it| it.name == *scenario)?;
            let (kept, broken) = match invariant.as_str() {
                Pairing::BAD_ENDING => ("ends well".to_owned(), "ends badly".to_owned()),
                _ => (format!("keeps {invariant}"), format!("breaks {invariant}")),
            };
            let command = |variant: &str, deed: String| {
                Some((format!("On seed {seed}, {variant} {deed}"), study.command(scenario, place(variant)?, *seed)))
            };
            Some([command(&self.baseline, kept)?, command(name, broken)?])
        };
        results.variants.iter().filter_map(|variant| of_variant(&variant.name)).flatten().collect()
    }
}

impl Finding {
    fn new(results: &Results, variant: &str, difference: &Difference, all: &[Difference]) -> Option<Self> {
        let (seed, name) = (*difference.worse.first()?, |scenario: usize| results.scenarios[scenario].name.clone());
        let mut showing = all.iter().filter(|it| it.figure == difference.figure && it.worse.contains(&seed));
        let example = difference.scenario.or_else(|| showing.find_map(|it| it.scenario))?;
        let p = (difference.luck * (results.variants.len() - 1) as f64).min(1.0);
        Some(Self {
            variant: variant.to_owned(),
            invariant: difference.figure.to_owned(),
            scenario: difference.scenario.map(name),
            worse_seeds: difference.worse.len(),
            better_seeds: difference.better.len(),
            p,
            significant: p <= FALSE_ALARMS,
            example: Example { scenario: name(example), seed },
        })
    }

    fn row(&self) -> Vec<Cell> {
        vec![
            Cell::label(&self.variant),
            Cell::label(&self.invariant),
            Cell::label(self.scenario.as_deref().unwrap_or("all scenarios")),
            Cell::label(self.worse_seeds.to_string()),
            Cell::label(self.better_seeds.to_string()),
            Cell::label(if self.p < 0.001 { "< 0.001".to_owned() } else { format!("{:.3}", self.p) }),
            Cell::new(if self.significant { "yes" } else { "no" }, self.significant),
        ]
    }
}
