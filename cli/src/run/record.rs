//! Plays one seed, with the files that were asked for.

use std::path::PathBuf;

use quorate_sim::explore::{Divergence, check_determinism};
use quorate_sim::story::Narrator;
use quorate_sim::story::Story;
use quorate_sim::{Fact, Observation, Observer, Outcome, Simulation, trace};

use super::{RunJson, print_report};
use crate::exit::{Error, Result, Status};
use crate::input::Setup;
use crate::output::{OutputFile, ShellCommand, diagnostic, note, paint, print_json, say, style};
use crate::report::timeline;

#[derive(clap::Args)]
pub(super) struct Recording {
    /// Write every observation to a file, as JSON Lines
    #[arg(long, value_name = "OUT.jsonl")]
    trace: Option<PathBuf>,
    /// Put every frame in the trace too
    #[arg(long, requires = "trace")]
    trace_frames: bool,
    /// Write the run as a timeline, in one page that works offline
    #[arg(long, value_name = "OUT.html")]
    html: Option<PathBuf>,
    /// Also run it twice more, and fail if those runs differ
    #[arg(long)]
    check_determinism: bool,
}

pub(super) struct Played {
    pub(super) outcome: Outcome,
    story: Story,
    determinism: Determinism,
}

enum Determinism {
    Unchecked,
    Confirmed,
    Refuted(Divergence),
}

impl Recording {
    pub(super) fn play(&self, simulation: &Simulation, seed: u64) -> Result<Played> {
        let trace = self.trace.as_deref().map(OutputFile::reserve).transpose()?;
        let html = self.html.as_deref().map(OutputFile::reserve).transpose()?;
        if trace.as_ref().zip(html.as_ref()).is_some_and(|(trace, html)| trace.collides_with(html)) {
            return Err(Error::usage("--trace and --html name the same file"));
        }
        let mut narrator = Narrator::new(simulation.scenario());
        let outcome = match trace {
            Some(file) => self.trace_into(file, simulation, seed, &mut narrator)?,
            None => simulation.observe(seed, &mut narrator)?,
        };
        if let Some(file) = html {
            file.write(timeline::render(simulation, seed)?)?;
        }
        let determinism = match self.check_determinism {
            true => check_determinism(simulation, seed)?.map_or(Determinism::Confirmed, Determinism::Refuted),
            false => Determinism::Unchecked,
        };
        Ok(Played { story: narrator.finish(&outcome), outcome, determinism })
    }

    fn trace_into(
        &self,
        file: OutputFile,
        simulation: &Simulation,
        seed: u64,
        narrator: &mut Narrator,
    ) -> Result<Outcome> {
        let mut outcome = None;
        file.write_with(|out| {
            let mut writer = trace::Writer::new(out, simulation.scenario(), self.trace_frames);
            outcome = Some(simulation.observe(seed, &mut Both(narrator, &mut writer))?);
            Ok(writer.finish())
        })?;
        Ok(outcome.expect("the trace was written, so the run ended"))
    }
}

impl Played {
    /// `differs_from` is the digest of a saved failure that this run did not reproduce.
    pub(super) fn print(&self, setup: &Setup, json: bool, differs_from: Option<&str>) -> Status {
        if json {
            print_json(&RunJson::of(&setup.simulation, &self.outcome).with_saved_digest(differs_from));
        } else {
            print_report(&setup.simulation, &self.outcome, &self.story, &setup.checks);
        }
        match &self.determinism {
            Determinism::Refuted(divergence) => diagnostic::error(&divergence.to_string()),
            Determinism::Confirmed if !json => say!("{}", paint(style::GOOD, "Deterministic: two runs were the same.")),
            _ => {}
        }
        Status::broken_if(self.diverged() || setup.checks.fail(&self.outcome))
    }

    /// Beside JSON it goes to standard error, since it holds a path.
    pub(super) fn print_command(&self, command: ShellCommand, json: bool) {
        let command = if self.diverged() { command.arg("--check-determinism") } else { command };
        if json { note!("Reproduce with:\n  {command}") } else { say!("Reproduce with:\n  {command}") }
    }

    fn diverged(&self) -> bool {
        matches!(self.determinism, Determinism::Refuted(_))
    }
}

/// A narrator, and an observer that takes log lines and may want frames.
struct Both<'a>(&'a mut Narrator, &'a mut dyn Observer);

impl Observer for Both<'_> {
    fn observe(&mut self, observation: &Observation) {
        if !matches!(observation.fact, Fact::Frame { .. }) {
            self.0.observe(observation);
        }
        self.1.observe(observation);
    }

    fn wants_frames(&self) -> bool {
        self.1.wants_frames()
    }

    fn wants_contents(&self) -> usize {
        self.1.wants_contents()
    }

    fn wants_logs(&self) -> bool {
        true
    }
}
