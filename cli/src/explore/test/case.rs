//! One `expect` block, ready to run.

use indicatif::ProgressBar;
use quorate_core::settings::normalize_name;
use quorate_sim::Simulation;
use quorate_sim::explore::{Audit, Summary, Sweep, SweepError, Unmet};
use quorate_sim::scenario::Expectation;

use super::Args;
use crate::exit::Result;
use crate::explore::progress;
use crate::input::{Checks, Context, Options, Overrides, ScenarioFile};
use crate::output::{ShellCommand, design_label, plain};

pub(super) struct Case<'a> {
    pub(super) file: &'a ScenarioFile,
    pub(super) simulation: Simulation,
    options: &'a Options,
    expectation: Expectation,
    checks: Checks,
}

pub(super) struct Checked {
    pub(super) summary: Summary,
    /// Each with the command for a run that shows it.
    pub(super) unmet: Vec<(Unmet, ShellCommand)>,
}

impl<'a> Case<'a> {
    /// The blocks of `file`, but for those that `--protocol` or `--check` leaves out.
    pub(super) fn all_in(
        file: &'a ScenarioFile,
        overrides: &Overrides,
        options: &'a Options,
        context: &Context,
    ) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for (index, expectation) in file.scenario.expect.iter().enumerate() {
            let named = expectation.protocol.as_ref().or(file.scenario.protocol.as_ref());
            if named.zip(overrides.design.as_ref()).is_some_and(|(name, only)| *name != normalize_name(only.name())) {
                continue;
            }
            let simulation = Overrides { expectation: Some(index), ..overrides.clone() }.apply(context, file)?;
            let (checks, mut expectation) = (Checks::of(&options.check, simulation.design())?, expectation.clone());
            if !checks.names().is_empty() {
                expectation.running.clear();
                expectation.gone.clear();
                (expectation.at_most, expectation.exceeds) = Default::default();
            }
            let case = Self { file, simulation, options, expectation, checks };
            if options.check.is_empty() || options.check.iter().any(|name| case.claims(name)) {
                cases.push(case);
            }
        }
        Ok(cases)
    }

    /// Whether it says that `invariant` holds or breaks.
    pub(super) fn claims(&self, invariant: &str) -> bool {
        let Expectation { violates, holds, holds_all, .. } = &self.expectation;
        *holds_all || violates.iter().chain(holds).any(|name| name == invariant)
    }

    /// Its design and settings.
    pub(super) fn name(&self) -> String {
        design_label(self.simulation.design().name(), &self.simulation.scenario().settings)
    }

    pub(super) fn rerun(&self, context: &Context, seed: u64) -> ShellCommand {
        context.run_command(self.file, &self.simulation, self.options, seed)
    }

    pub(super) fn run(
        &self,
        args: &Args,
        context: &Context,
        bar: &ProgressBar,
    ) -> std::result::Result<Checked, Box<SweepError>> {
        bar.set_message(plain(format_args!("{} under {}", self.file.scenario.name, self.name())));
        let mut sweep =
            Sweep::new(self.simulation.clone(), args.seeds.clone()).with_checks(self.checks.names().iter().copied());
        if let Some(jobs) = args.jobs {
            sweep = sweep.with_jobs(jobs);
        }
        let mut audit = Audit::new(&self.expectation);
        let summary = sweep.watch(|outcome, _| {
            audit.record(outcome);
            bar.inc(1);
            progress::stop_if(false)
        })?;
        let with_command = |unmet: Unmet| {
            let command = self.rerun(context, unmet.seed.unwrap_or(args.seeds.start));
            (unmet, command)
        };
        Ok(Checked { unmet: audit.finish(&summary).into_iter().map(with_command).collect(), summary })
    }
}
