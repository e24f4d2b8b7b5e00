//! The two problems of home-grown membership, as the basic scenarios show them.

use super::reading::Reading;
use super::results::{Results, VariantResults};
use super::sections::{Block, header};
use super::study::Study;
use crate::report::table::{Cell, Table};

struct Problem {
    title: &'static str,
    scenario: &'static str,
    /// Each with the invariant that it breaks.
    symptoms: &'static [(&'static str, &'static str)],
    remedy: &'static str,
}

const PROBLEMS: [Problem; 2] = [
    Problem {
        title: "Problem 1: a leave is one unacknowledged broadcast, so a deploy looks like a crash",
        scenario: "lost-leave-frame",
        symptoms: &[
            ("the leaver is reported as failed", "clean-leave"),
            ("its work is dropped, not handed over", "handoff-first"),
        ],
        remedy: "The cure is a handshake, in which the leaver waits to be heard. lww has it as a setting, and seen-set turns that on.",
    },
    Problem {
        title: "Problem 2: leaders act on their local view, so each side of a split has one",
        scenario: "dual-leaders",
        symptoms: &[
            ("two leaders admit members", "single-promoter"),
            ("the same work runs on two nodes", "single-owner"),
            ("the cluster stays split after the heal", "convergence"),
        ],
        remedy: "The cure is that only one side may act, and that its work waits until the other side's has stopped.",
    },
];

pub(super) fn blocks(study: &Study, results: &Results) -> Vec<Block> {
    PROBLEMS.iter().filter_map(|problem| problem.blocks(study, results)).flatten().collect()
}

impl Problem {
    fn blocks(&self, study: &Study, results: &Results) -> Option<Vec<Block>> {
        let index = results.scenarios.iter().position(|scenario| scenario.name == self.scenario)?;
        let scenario = &results.scenarios[index];
        let mut rows = Vec::new();
        for (symptom, invariant) in self.symptoms {
            let readings = results.variants.iter().map(|variant| scenario.variants[&variant.name].read(invariant));
            let cells = readings.map(|reading| reading.map(Reading::brief_cell));
            rows.push([Some(Cell::label(*symptom))].into_iter().chain(cells).collect::<Option<_>>()?);
        }
        let mut blocks = vec![
            Block::Heading(self.title.to_owned()),
            Block::Text(format!("In {}: {}", self.scenario, scenario.about)),
            Block::Table(Table { header: header("runs in which", results), rows }),
            Block::Text(self.remedy.to_owned()),
            Block::Text(self.cure(results, index)),
        ];
        let first_seed =
            |variant: &VariantResults| scenario.variants[&variant.name].share(self.symptoms[0].1).first_seed;
        let example = results.variants.iter().enumerate().find_map(|(variant, it)| Some((variant, first_seed(it)?)));
        blocks.extend(example.map(|(variant, seed)| {
            let command = study.command(index, variant, seed).flag("--html", "run.html");
            Block::Commands(vec![("Watch it".to_owned(), command)])
        }));
        Some(blocks)
    }

    fn cure(&self, results: &Results, scenario: usize) -> String {
        let (mut everywhere, mut here) = (Vec::new(), Vec::new());
        for variant in &results.variants {
            let figures = [&variant.figures, &results.scenarios[scenario].variants[&variant.name]];
            match figures.map(|it| self.symptoms.iter().all(|(_, invariant)| it.share(invariant).held())) {
                [true, _] => everywhere.push(variant.name.as_str()),
                [_, true] => here.push(variant.name.as_str()),
                _ => {}
            }
        }
        let everywhere = if everywhere.is_empty() { "none of these".to_owned() } else { everywhere.join(", ") };
        let here = if here.is_empty() { String::new() } else { format!(" Here, but not in all: {}.", here.join(", ")) };
        format!("Cured in all {} scenarios by: {everywhere}.{here}", results.scenarios.len())
    }
}
