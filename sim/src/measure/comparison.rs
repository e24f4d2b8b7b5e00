use std::num::NonZeroUsize;
use std::ops::Range;

use rayon::prelude::*;

use super::Measures;
use crate::explore::Hunt;
use crate::scenario::Settings;
use crate::{Design, RunError, Scenario, SetupError, Simulation};

/// A design with some settings, under a name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variant {
    /// What output calls it.
    pub name: String,
    /// The design.
    pub design: Design,
    /// On top of each scenario's settings.
    pub settings: Settings,
}

impl Variant {
    /// `design` as it comes, under its own name.
    pub fn new(design: Design) -> Self {
        Self { name: design.name().to_owned(), design, settings: Settings::new() }
    }

    /// This variant under another name.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// This variant with one more setting.
    pub fn with_setting(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.insert(name.into(), value.into());
        self
    }

    /// `scenario` with this design and these settings.
    pub fn simulation(&self, mut scenario: Scenario) -> Result<Simulation, SetupError> {
        scenario.settings.extend(self.settings.clone());
        Simulation::new(Scenario { protocol: Some(self.design.name().to_owned()), ..scenario }, &self.design)
    }
}

/// Variants side by side on the same scenarios and seeds. The result does not depend on the number of threads.
#[derive(Clone, Debug)]
pub struct Comparison {
    variants: Vec<Variant>,
    cases: Vec<Case>,
    seeds: Range<u64>,
    jobs: Option<NonZeroUsize>,
    max_events: u64,
}

#[derive(Clone, Debug)]
enum Case {
    /// One simulation for each variant.
    Scenario(Vec<Simulation>),
    Hunt(Box<Hunt>),
}

/// Which run of a [`Comparison`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunId {
    /// The index of the scenario or hunt, in the order that they were added.
    pub scenario: usize,
    /// The index of the variant.
    pub variant: usize,
    /// The seed.
    pub seed: u64,
}

/// A run of a [`Comparison`] that could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence covers its fields")]
pub enum ComparisonError {
    /// `variant` cannot run the scenario that was hunted for `seed`.
    #[error("{variant} cannot run the hunted scenario of seed {seed}: {error}")]
    #[non_exhaustive]
    Setup { variant: String, seed: u64, error: SetupError },
    /// The run of `scenario` under `variant` with `seed` could not be finished.
    #[error("{scenario} under {variant}, seed {seed}: {error}")]
    #[non_exhaustive]
    Run { scenario: String, variant: String, seed: u64, error: RunError },
}

impl Comparison {
    /// A comparison with no scenarios yet.
    pub fn new(variants: impl IntoIterator<Item = Variant>, seeds: Range<u64>) -> Self {
        let (variants, max_events) = (variants.into_iter().collect(), Simulation::DEFAULT_MAX_EVENTS);
        Self { variants, cases: Vec::new(), seeds, jobs: None, max_events }
    }

    /// Uses this many threads, instead of one for each core.
    pub fn with_jobs(self, jobs: NonZeroUsize) -> Self {
        Self { jobs: Some(jobs), ..self }
    }

    /// The limit for every run. See [`Simulation::with_max_events`].
    pub fn with_max_events(self, max_events: u64) -> Self {
        Self { max_events, ..self }
    }

    /// Adds a scenario, as `set_up` prepares it for each variant. After an error, none of them runs it.
    pub fn add<E>(&mut self, set_up: impl FnMut(&Variant) -> Result<Simulation, E>) -> Result<(), E> {
        self.cases.push(Case::Scenario(self.variants.iter().map(set_up).collect::<Result<_, _>>()?));
        Ok(())
    }

    /// Adds a scenario for each seed: the one that `hunt` draws with no guide and no settings, whichever variant runs it.
    pub fn add_hunt(&mut self, hunt: Hunt) {
        self.cases.push(Case::Hunt(Box::new(hunt.unguided().with_fixed_settings())));
    }

    /// How many runs it takes.
    pub fn runs(&self) -> u64 {
        self.seeds.end.saturating_sub(self.seeds.start).saturating_mul((self.cases.len() * self.variants.len()) as u64)
    }

    /// For each scenario or hunt in the order that they were added, the measures of each variant.
    ///
    /// `after_run` is called from the working threads.
    pub fn run(&self, after_run: impl Fn(RunId, &Measures) + Sync) -> Result<Vec<Vec<Measures>>, ComparisonError> {
        let sum = |scenario: usize, variant: usize| {
            let runs = self.seeds.clone().into_par_iter().map(|seed| {
                let measures = self.measure(&self.cases[scenario], variant, seed);
                measures.inspect(|measures| after_run(RunId { scenario, variant, seed }, measures))
            });
            runs.try_reduce(Measures::default, |mut sum, more| {
                sum.merge(&more);
                Ok(sum)
            })
        };
        let row = |case| (0..self.variants.len()).into_par_iter().map(|variant| sum(case, variant)).collect();
        let all = || (0..self.cases.len()).into_par_iter().map(row).collect();
        // If the system has no threads to give for a pool of its own, the shared pool gives the same result.
        match self.jobs.and_then(|jobs| rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).build().ok()) {
            Some(pool) => pool.install(all),
            None => all(),
        }
    }

    fn measure(&self, case: &Case, index: usize, seed: u64) -> Result<Measures, ComparisonError> {
        let variant = || self.variants[index].name.clone();
        let simulation = match case {
            Case::Scenario(simulations) => simulations[index].clone(),
            Case::Hunt(hunt) => {
                let simulation = self.variants[index].simulation(hunt.scenario(seed));
                simulation.map_err(|error| ComparisonError::Setup { variant: variant(), seed, error })?
            }
        };
        let simulation = simulation.with_max_events(self.max_events);
        Measures::of(&simulation, seed).map_err(|error| ComparisonError::Run {
            scenario: simulation.scenario().name.clone(),
            variant: variant(),
            seed,
            error,
        })
    }
}
