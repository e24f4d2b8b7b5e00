//! One failure, with what it takes to see it again.

use quorate_sim::Simulation;
use quorate_sim::explore::{Divergence, Shrunk};

use super::campaign::Campaign;
use super::{progress, shrink, text};
use crate::exit::{Error, Result};
use crate::output::{FailureFolder, ShellCommand, note, paint, plain, say, style};

/// A shrunk scenario with more steps than this is better read in its file.
const STEPS_SHOWN: usize = 10;

pub(super) struct Finding {
    pub(super) invariant: String,
    /// The first seed that failed.
    pub(super) seed: u64,
    /// What happened.
    pub(super) lines: Vec<String>,
    pub(super) command: Option<ShellCommand>,
}

impl Finding {
    /// Runs `seed` again, shrinks it if the campaign does that, and saves it.
    pub(super) fn keep(campaign: &Campaign, folder: &FailureFolder, invariant: &str, seed: u64) -> Result<Self> {
        let original = campaign.subject.simulation(seed).map_err(Error::usage)?;
        let budget = campaign.shrink_budget.filter(|_| !progress::is_interrupted());
        let shrunk = budget.map(|budget| shrink::search(&original, seed, invariant, budget)).transpose()?.flatten();
        let mut lines = shrunk.as_ref().map(describe).unwrap_or_default();
        let (simulation, outcome) = match shrunk {
            Some(shrunk) => (shrunk.simulation, shrunk.outcome),
            None => (Simulation::clone(&original), original.run(seed)?),
        };
        let setting = |name: &str| format!("{name}={}", simulation.scenario().settings[name]);
        let drawn: Vec<String> = simulation.drawn_settings().map(setting).collect();
        lines.extend((!drawn.is_empty()).then(|| format!("With {}, which the hunt drew.", drawn.join(", "))));
        lines.push(match outcome.violations.iter().find(|violation| violation.invariant == invariant) {
            Some(violation) => format!("At {}: {}", violation.at, violation.message),
            None => {
                "It held when the seed ran again, so the protocol is not deterministic: try --check-determinism.".into()
            }
        });
        let path = folder.save(&simulation, &outcome, invariant)?;
        let command = campaign.context.command("replay").path(&path).protocol_if_exec(campaign.options);
        Ok(Self { invariant: invariant.to_owned(), seed, lines, command: Some(command) })
    }

    pub(super) fn of_divergence(seed: u64, divergence: &Divergence, command: ShellCommand) -> Self {
        let lines = divergence.to_string().lines().map(str::to_owned).collect();
        Self { invariant: "determinism".to_owned(), seed, lines, command: Some(command) }
    }

    /// Beside JSON it goes to standard error, since it holds a path.
    pub(super) fn print(&self, json: bool) {
        let mut text = format!("\n{}, first in seed {}", paint(style::BAD, &self.invariant), self.seed);
        text.extend(self.lines.iter().map(|line| format!("\n  {}", plain(line))));
        text.extend(self.command.iter().map(|command| format!("\n  {}", paint(style::STRONG, command))));
        if json { note!("{text}") } else { say!("{text}") }
    }
}

fn describe(shrunk: &Shrunk) -> Vec<String> {
    let steps = &shrunk.simulation.scenario().steps;
    let mut lines = vec![format!("{}{}", text::shrinkage(shrunk), if steps.is_empty() { "." } else { ":" })];
    lines.extend(steps.iter().take(STEPS_SHOWN).map(|step| format!("  {step}")));
    if steps.len() > STEPS_SHOWN {
        lines.push(format!("  and {} more", steps.len() - STEPS_SHOWN));
    }
    lines
}
