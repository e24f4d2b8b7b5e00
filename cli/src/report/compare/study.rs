//! From the flags to the results: which scenarios run, under which variants.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use quorate_sim::Simulation;
use quorate_sim::explore::Hunt;
use quorate_sim::measure::{Comparison, ComparisonError};
use quorate_sim::measure::{Measures, Pairing};
use quorate_sim::scenario::{Builtin, StepKind, unknown_name};

use super::gate::{self, Gate};
use super::lineup::{Entrant, Lineup};
use super::results::{Figures, Named, Results, ScenarioResults, VERSION, VariantResults};
use crate::exit::{Error, Result};
use crate::explore::flags;
use crate::input::{Context, Options, Overrides, ScenarioFile, exec_command, flag};
use crate::output::{ShellCommand, warn};

const SEEDS: Range<u64> = 0..50;
const HUNTED_SEEDS: Range<u64> = 0..500;

#[derive(clap::Args)]
pub(in crate::report) struct Plan {
    /// Files, folders, or built-in scenarios and groups [default: basics]
    #[arg(value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    #[command(flatten)]
    lineup: Lineup,
    /// Seeds 0..N, or A..B without B, for each scenario [default: 50, or 500 with --hunt]
    #[arg(long, value_name = "N", value_parser = flags::seeds, allow_negative_numbers = true)]
    seeds: Option<Range<u64>>,
    /// Compare on a generated scenario for each seed
    #[arg(long)]
    hunt: bool,
    /// How many nodes a hunted cluster starts with: N, or A..B with B [default: 3..9]
    #[arg(long, value_name = "A..B", value_parser = flags::nodes, requires = "hunt")]
    nodes: Option<RangeInclusive<u32>>,
    /// Hunt with only these verbs of the scenario format [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = flags::fault, requires = "hunt")]
    faults: Vec<StepKind>,
    /// Show only these invariants
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = flag::name)]
    pub(super) check: Vec<String>,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = flags::jobs)]
    jobs: Option<NonZeroUsize>,
    /// Give up on a run after this many frames, ticks and steps
    #[arg(long, value_name = "N", value_parser = flag::count)]
    max_events: Option<u64>,
}

/// A plan that has been checked, and is ready to run.
pub(in crate::report) struct Study<'a> {
    context: &'a Context,
    plan: &'a Plan,
    entrants: Vec<Entrant>,
    /// An index of `entrants`.
    baseline: Option<usize>,
    invariants: Vec<Named>,
    seeds: Range<u64>,
    /// Each with its simulations, one for each entrant. The hunt comes after them.
    files: Vec<(ScenarioFile, Vec<Simulation>)>,
    comparison: Comparison,
}

impl Plan {
    pub(in crate::report) fn starts_programs(&self) -> bool {
        self.lineup.starts_programs()
    }

    pub(super) fn takes_the_basics(&self) -> bool {
        self.paths.is_empty() && !self.hunt
    }

    pub(in crate::report) fn study<'a>(&'a self, context: &'a Context, baseline: Option<&str>) -> Result<Study<'a>> {
        let (entrants, baseline) =
            self.lineup.entrants(context, baseline, self.takes_the_basics() && baseline.is_none())?;
        let seeds = self.seeds.clone().unwrap_or(if self.hunt { HUNTED_SEEDS } else { SEEDS });
        if seeds.end == flags::NO_END {
            return Err(Error::usage("--seeds: a comparison needs a range with an end"));
        }
        if let Some(fewest) = baseline.map(|_| gate::fewest_seeds(entrants.len()))
            && seeds.end - seeds.start < fewest
        {
            return Err(Error::usage(format!("--baseline needs at least {fewest} seeds, or no variant could fail")));
        }
        let comparison = Comparison::new(entrants.iter().map(|it| it.variant.clone()), seeds.clone());
        let comparison = self.jobs.into_iter().fold(comparison, Comparison::with_jobs);
        let comparison = self.max_events.into_iter().fold(comparison, Comparison::with_max_events);
        let invariants = self.invariants(&entrants)?;
        let mut study =
            Study { context, plan: self, entrants, baseline, invariants, seeds, files: Vec::new(), comparison };
        study.add_files()?;
        if self.hunt {
            let design = study.hunted().map_or(context.default_design(), |it| &it.variant.design);
            let hunt = Hunt::new(design, Default::default()).map_err(Error::usage)?;
            let hunt = hunt.with_nodes(self.nodes.clone().unwrap_or(Hunt::DEFAULT_NODES));
            study.comparison.add_hunt(hunt.with_faults(self.faults.iter().copied()));
        }
        Ok(study)
    }

    fn invariants(&self, entrants: &[Entrant]) -> Result<Vec<Named>> {
        let mut known: Vec<Named> = Vec::new();
        for invariant in entrants.iter().flat_map(|it| it.variant.design.invariants()) {
            if !known.iter().any(|it| it.name == invariant.name) {
                known.push(Named { name: invariant.name.to_owned(), about: invariant.about.to_owned() });
            }
        }
        if let Some(name) = self.check.iter().find(|&name| !known.iter().any(|it| it.name == *name)) {
            let names = known.iter().map(|it| it.name.as_str());
            return Err(Error::usage(format!("--check: {}", unknown_name("invariant", name, names))));
        }
        known.retain(|it| self.check.is_empty() || self.check.contains(&it.name));
        Ok(known)
    }
}

impl Study<'_> {
    /// Whom the hunt's scenarios are made for, if not the default design.
    fn hunted(&self) -> Option<&Entrant> {
        self.baseline.map(|index| &self.entrants[index])
    }

    /// The command of a variant that is a program.
    pub(super) fn program(&self, variant: usize) -> Option<&str> {
        exec_command(&self.entrants[variant].protocol)
    }

    /// A scenario whose own settings only some variants accept is left out for all, so that the sums stay comparable.
    fn add_files(&mut self) -> Result<()> {
        let files = if self.plan.takes_the_basics() {
            let basics = Builtin::all().iter().filter(|builtin| builtin.group() == "basics");
            basics.map(|&builtin| ScenarioFile::builtin(builtin)).collect()
        } else {
            ScenarioFile::load_all(&self.plan.paths)
        }?;
        let alone = files.len() == 1;
        for file in files {
            let set_up = |Entrant { variant, .. }: &Entrant| {
                let (design, settings) = (Some(variant.design.clone()), variant.settings.clone());
                Overrides { design, settings, ..Overrides::default() }.apply(self.context, &file)
            };
            let simulations: Vec<_> = self.entrants.iter().map(set_up).collect();
            if let Some(index) = simulations.iter().position(Result::is_err)
                && simulations.iter().any(Result::is_ok)
                && !alone
            {
                let name = &self.entrants[index].variant.name;
                warn(format_args!("leaving out {}, since {name} refuses its settings", file.label()));
                continue;
            }
            let simulations = simulations.into_iter().collect::<Result<Vec<_>>>()?;
            let mut each = simulations.iter().cloned();
            self.comparison.add(|_| each.next().ok_or_else(|| Error::tool("a variant has no simulation")))?;
            self.files.push((file, simulations));
        }
        if self.files.is_empty() && !self.plan.hunt {
            return Err(Error::usage("there is no scenario that every variant can run"));
        }
        Ok(())
    }

    pub(in crate::report) fn run(&self) -> Result<Results> {
        let style = ProgressStyle::with_template("{bar:28} {human_pos}/{human_len} runs, {eta} left");
        let bar = ProgressBar::new(self.comparison.runs()).with_style(style.expect("the template is valid"));
        let bar = bar.with_finish(ProgressFinish::AndClear);
        let pairing = Mutex::new(Pairing::new(self.seeds.start));
        let measures = self.comparison.run(|run, measures| {
            bar.inc(1);
            if self.baseline.is_some() {
                pairing.lock().unwrap_or_else(PoisonError::into_inner).add(run, measures);
            }
        });
        let measures = measures.map_err(|error| match &error {
            ComparisonError::Run { error: cause, .. } => Error::unfinished_run(&error, cause),
            _ => Error::tool(error),
        })?;

        let variants = self.entrants.iter().map(|it| &it.variant);
        let totals = variants.clone().enumerate().map(|(index, variant)| {
            let mut total = Measures::default();
            measures.iter().for_each(|row| total.merge(&row[index]));
            VariantResults::of(variant, Figures::of(&total, &self.invariants))
        });
        let scenarios = self.scenario_names().into_iter().zip(&measures).enumerate().map(
            |(index, (Named { name, about }, row))| {
                let figures = row.iter().map(|measures| Figures::of(measures, &self.invariants));
                let variants = variants.clone().map(|it| it.name.clone()).zip(figures).collect();
                ScenarioResults { name, about, variants, unfired_steps: self.unfired_steps(index, row) }
            },
        );
        let results = Results {
            version: VERSION,
            seeds: self.seeds.clone(),
            invariants: self.invariants.clone(),
            variants: totals.collect(),
            scenarios: scenarios.collect(),
            gate: None,
        };
        let pairing = pairing.into_inner().unwrap_or_else(PoisonError::into_inner);
        let gate = self.baseline.map(|baseline| Gate::judge(&results, &pairing, baseline, &self.plan.check));
        Ok(Results { gate, ..results })
    }

    /// Generated steps differ from seed to seed, so only a file's own count.
    fn unfired_steps(&self, scenario: usize, row: &[Measures]) -> BTreeMap<String, Vec<String>> {
        let steps = self.files.get(scenario).into_iter().flat_map(|(file, _)| &file.scenario.steps);
        let with_variants = steps.map(ToString::to_string).map(|step| {
            let under = self.entrants.iter().zip(row).filter(|(_, measures)| measures.unfired_steps.contains(&step));
            let names: Vec<String> = under.map(|(entrant, _)| entrant.variant.name.clone()).collect();
            (step, names)
        });
        with_variants.filter(|(_, names)| !names.is_empty()).collect()
    }

    /// No two are the same.
    fn scenario_names(&self) -> Vec<Named> {
        let files = self.files.iter().map(|(file, _)| (file.scenario.name.as_str(), file.scenario.about.as_str()));
        let mut names: Vec<Named> = Vec::new();
        for (given, about) in files.chain(self.plan.hunt.then_some(("hunt", "A generated scenario for each seed."))) {
            let mut candidates = [given.to_owned()].into_iter().chain((2..).map(|nth| format!("{given} ({nth})")));
            let name = candidates.find(|name| !names.iter().any(|taken| taken.name == *name)).unwrap_or_default();
            names.push(Named { name, about: about.to_owned() });
        }
        names
    }

    /// The command for one run that broke `invariant`, from the scenario that broke it most.
    pub(super) fn example(&self, results: &Results, variant: usize, invariant: &str) -> Option<ShellCommand> {
        let shares = results.scenarios.iter().map(|it| it.variants[&results.variants[variant].name].share(invariant));
        let (scenario, share) = shares.enumerate().rev().max_by_key(|(_, share)| share.violated)?;
        Some(self.command(scenario, variant, share.first_seed?))
    }

    pub(super) fn command(&self, scenario: usize, variant: usize, seed: u64) -> ShellCommand {
        let Entrant { variant: chosen, protocol, .. } = &self.entrants[variant];
        if let Some((file, simulations)) = self.files.get(scenario) {
            let options = Options { protocol: Some(protocol.clone()), ..Options::default() };
            return self.context.run_command(file, &simulations[variant], &options, seed);
        }
        let mut emit = self.context.command("hunt").arg("--unguided").arg("--fixed-settings").flag("--emit", seed);
        if let Some(hunted) = self.hunted() {
            emit = emit.flag("--protocol", &hunted.protocol);
        }
        if let Some(nodes) = &self.plan.nodes {
            emit = emit.flag("--nodes", format_args!("{}..{}", nodes.start(), nodes.end()));
        }
        if !self.plan.faults.is_empty() {
            emit = emit.flag("--faults", self.plan.faults.iter().map(|it| it.name()).collect::<Vec<_>>().join(","));
        }
        let mut run = self.context.command("run").arg("-").flag("--protocol", protocol);
        for (name, value) in &chosen.settings {
            run = run.flag("--set", format_args!("{name}={value}"));
        }
        emit.piped_to(&run.flag("--seed", seed))
    }
}
