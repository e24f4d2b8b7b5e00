use quorate_sim::Simulation;

use super::overrides::check_expectation;
use super::{Checks, Context, Overrides, ScenarioFile, flag};
use crate::exit::Result;

/// The flags of every command that simulates.
#[derive(Clone, Debug, Default, clap::Args)]
pub(crate) struct Options {
    /// The design to run, or exec:COMMAND for a protocol in another process
    #[arg(long, short, value_name = "NAME")]
    pub(crate) protocol: Option<String>,
    /// Change one of the design's settings (repeatable)
    #[arg(long, value_name = "KEY=VALUE", value_parser = flag::setting)]
    pub(crate) set: Vec<(String, String)>,
    /// Let only these invariants decide the exit status; one that is never judged fails
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = flag::name)]
    pub(crate) check: Vec<String>,
    /// Give up on a run after this many frames, ticks and steps
    #[arg(long, value_name = "N", value_parser = flag::count)]
    pub(crate) max_events: Option<u64>,
    /// Print the result as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

/// A file and the flags, checked against each other.
pub(crate) struct Setup {
    pub(crate) simulation: Simulation,
    pub(crate) checks: Checks,
}

impl Options {
    pub(crate) fn overrides(&self, context: &Context) -> Result<Overrides> {
        Ok(Overrides {
            design: self.protocol.as_deref().map(|text| context.design_from_flag(text)).transpose()?,
            settings: self.set.iter().cloned().collect(),
            max_events: self.max_events,
            ..Overrides::default()
        })
    }

    pub(crate) fn setup(&self, context: &Context, file: &ScenarioFile) -> Result<Setup> {
        let simulation = self.overrides(context)?.apply(context, file)?;
        // A misspelt name is refused now, although only `test` acts on it. Another program may know the other designs.
        for (index, expectation) in file.scenario.expect.iter().enumerate() {
            let design = match &expectation.protocol {
                Some(name) => context.design_named(name).ok(),
                None => Some(simulation.design()).filter(|_| self.protocol.is_none()),
            };
            if let Some(design) = design {
                check_expectation(context, file, index, design)?;
            }
        }
        Ok(Setup { checks: Checks::of(&self.check, simulation.design())?, simulation })
    }
}
