//! The comparisons that a template declares, and the figures in them.

use std::collections::BTreeMap;

use clap::Parser;
use quorate_sim::scenario::unknown_name;
use serde::{Deserialize, Serialize};

use crate::report::compare::{Figures, Plan, Reading, Results};

/// `NAME ARGUMENTS`, where the arguments are those of `compare`.
#[derive(Parser)]
#[command(name = "study", no_binary_name = true, disable_help_flag = true)]
pub(super) struct Declared {
    pub(super) name: String,
    #[command(flatten)]
    pub(super) plan: Plan,
}

impl Declared {
    pub(super) fn read(text: &str) -> Result<Self, String> {
        let first_line =
            |error: clap::Error| error.to_string().lines().next().unwrap_or_default().replace("error: ", "");
        let declared = Self::try_parse_from(text.split_whitespace()).map_err(first_line)?;
        if declared.plan.starts_programs() {
            return Err("a file never starts a program, so a study cannot use exec:".to_owned());
        }
        Ok(declared)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Finished {
    /// Its declaration, which tells whether stored results still belong to it.
    pub(super) declared: String,
    pub(super) results: Results,
}

#[derive(Default)]
pub(super) struct Studies(pub(super) BTreeMap<String, Finished>);

impl Studies {
    pub(super) fn results(&self, name: &str) -> Result<&Results, String> {
        let found = self.0.get(name).map(|study| &study.results);
        found.ok_or_else(|| unknown_name("study", name, self.0.keys().map(String::as_str)))
    }

    /// Those of `STUDY[/SCENARIO]`.
    pub(super) fn variants(&self, source: &str) -> Result<Vec<String>, String> {
        let results = self.results(source.split('/').next().unwrap_or_default())?;
        Ok(results.variants.iter().map(|variant| variant.name.clone()).collect())
    }

    fn figures(&self, source: &str, variant: &str) -> Result<&Figures, String> {
        let (study, scenario) = source.split_once('/').map_or((source, None), |(study, it)| (study, Some(it)));
        let results = self.results(study)?;
        let unknown = || unknown_name("variant", variant, results.variants.iter().map(|it| it.name.as_str()));
        let Some(name) = scenario else {
            return results.variants.iter().find(|it| it.name == variant).map(|it| &it.figures).ok_or_else(unknown);
        };
        let scenario = results.scenarios.iter().find(|scenario| scenario.name == name);
        let names = || results.scenarios.iter().map(|scenario| scenario.name.as_str());
        scenario.ok_or_else(|| unknown_name("scenario", name, names()))?.variants.get(variant).ok_or_else(unknown)
    }

    pub(super) fn read(&self, source: &str, figure: &str, variant: &str) -> Result<Reading, String> {
        let figures = self.figures(source, variant)?;
        figures.read(figure).ok_or_else(|| unknown_name("figure", figure, figures.names()))
    }

    /// `SOURCE:FIGURE@VARIANT`, in which each part may be a list with commas. Each reading comes with its own address.
    pub(super) fn read_all(&self, address: &str) -> Result<Vec<(String, Reading)>, String> {
        let parts = address.split_once(':').and_then(|(sources, rest)| Some((sources, rest.split_once('@')?)));
        let (sources, (figures, variants)) = parts.ok_or_else(|| format!("`{address}` is not STUDY:FIGURE@VARIANT"))?;
        let mut readings = Vec::new();
        for source in sources.split(',') {
            for figure in figures.split(',') {
                for variant in variants.split(',') {
                    readings.push((format!("{source}:{figure}@{variant}"), self.read(source, figure, variant)?));
                }
            }
        }
        Ok(readings)
    }
}
