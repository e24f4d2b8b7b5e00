//! A run's design and settings come in layers: the file, one of its expectations, then the flags.

use std::collections::BTreeSet;

use quorate_core::ConfigError;
use quorate_core::settings::normalize_name;
use quorate_sim::scenario::{Action, Settings};
use quorate_sim::scenario::{Place, unknown_name};
use quorate_sim::{Design, Scenario, SetupError, Simulation};

use super::checks::invariant_named;
use super::{Context, ScenarioFile};
use crate::exit::{Error, Result};
use crate::output::warn;

/// What goes on top of a file.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overrides {
    pub(crate) design: Option<Design>,
    pub(crate) settings: Settings,
    /// The index of the expectation whose design and settings to take.
    pub(crate) expectation: Option<usize>,
    pub(crate) max_events: Option<u64>,
    /// No warning for the file's settings that are skipped.
    pub(crate) quiet: bool,
}

impl Overrides {
    /// The simulation's scenario has the final design and settings.
    pub(crate) fn apply(&self, context: &Context, file: &ScenarioFile) -> Result<Simulation> {
        let mut scenario = file.scenario.clone();
        let chosen = self.chosen_design(context, file)?;
        let design = match (chosen, &scenario.protocol) {
            (Some(design), _) => design,
            (None, Some(name)) => design_at(context, file, name, Place::root())?,
            (None, None) => context.default_design(),
        };
        if chosen.is_some() && scenario.protocol != Some(normalize_name(design.name())) {
            let skipped = skip_foreign_settings(context, &mut scenario, design);
            for name in skipped.iter().filter(|_| !self.quiet && self.expectation.is_none()) {
                warn(format_args!(
                    "{}: skipping `{name}`, a setting that {} does not have",
                    file.label(),
                    design.name()
                ));
            }
        }
        if let Some(index) = self.expectation {
            check_expectation(context, file, index, design)?;
            scenario.settings.extend(file.scenario.expect[index].settings.clone());
        }
        scenario.settings.extend(self.settings.clone());
        scenario.protocol = Some(design.name().to_owned());
        let simulation =
            Simulation::new(scenario, design).map_err(|error| self.locate(context, file, design, error))?;
        Ok(simulation.with_max_events(self.max_events.unwrap_or(Simulation::DEFAULT_MAX_EVENTS)))
    }

    /// The design that a layer above the file asks for.
    fn chosen_design<'a>(&'a self, context: &'a Context, file: &ScenarioFile) -> Result<Option<&'a Design>> {
        let expected = self.expectation.and_then(|index| Some((index, file.scenario.expect[index].protocol.as_ref()?)));
        match (&self.design, expected) {
            (None, Some((index, name))) => design_at(context, file, name, Place::expectation(index)).map(Some),
            (design, _) => Ok(design.as_ref()),
        }
    }

    /// Blames the topmost layer that has the setting.
    fn locate(&self, context: &Context, file: &ScenarioFile, design: &Design, error: SetupError) -> Error {
        let (step, error) = match error {
            SetupError::Scenario(invalid) => return file.error_at(invalid.place(), invalid.message()),
            SetupError::Setting { step, error, .. } => (step, error),
            other => return Error::usage(other),
        };
        let (name, message) = match &error {
            ConfigError::UnknownSetting(name) => (name, unknown_setting(context, design, name)),
            ConfigError::Invalid { setting, .. } => (setting, error.to_string()),
            _ => return Error::usage(error),
        };
        let owner = match (step, self.expectation) {
            (Some(index), _) => Place::step(index),
            _ if self.settings.contains_key(name) => return Error::usage(format!("--set: {message}")),
            (_, Some(index)) if file.scenario.expect[index].settings.contains_key(name) => Place::expectation(index),
            _ if file.scenario.settings.contains_key(name) => Place::root(),
            // A default is at odds with a setting that was changed.
            _ if !self.settings.is_empty() => return Error::usage(format!("--set: {message}")),
            (_, index) => index.map_or_else(Place::root, Place::expectation),
        };
        let settings = owner.field("settings");
        let is_unknown = matches!(error, ConfigError::UnknownSetting(_));
        file.error_at(&if is_unknown { settings.key(name) } else { settings.field(name) }, message)
    }
}

fn design_at<'a>(context: &'a Context, file: &ScenarioFile, name: &str, owner: Place) -> Result<&'a Design> {
    context.design_named(name).map_err(|cause| file.error_at(&owner.field("protocol"), cause))
}

/// Refuses an expectation that names a setting or an invariant which `design` does not have.
pub(super) fn check_expectation(context: &Context, file: &ScenarioFile, index: usize, design: &Design) -> Result<()> {
    let (expectation, at) = (&file.scenario.expect[index], |field| Place::expectation(index).field(field));
    if let Some(name) = expectation.settings.keys().find(|name| !has_setting(design, name)) {
        return Err(file.error_at(&at("settings").key(name), unknown_setting(context, design, name)));
    }
    for (field, names) in [("violates", &expectation.violates), ("holds", &expectation.holds)] {
        for name in names.iter().collect::<BTreeSet<_>>() {
            invariant_named(name, design).map_err(|cause| file.error_at(&at(field).word(name), cause))?;
        }
    }
    Ok(())
}

/// Takes out the settings that were meant for another design, and gives their names.
fn skip_foreign_settings(context: &Context, scenario: &mut Scenario, design: &Design) -> BTreeSet<String> {
    let names = |design: &Design| design.settings().into_iter().map(|setting| setting.name);
    let (own, known): (Vec<_>, Vec<_>) = (names(design).collect(), context.designs().iter().flat_map(names).collect());
    // A name that no design has is a slip, unless the file was written for a design that is not here.
    let from_elsewhere = scenario.protocol.as_ref().is_some_and(|name| context.design_named(name).is_err());
    let is_foreign = |name: &str| !own.contains(&name) && (from_elsewhere || known.contains(&name));
    let of_steps = scenario.steps.iter_mut().filter_map(|step| match &mut step.action {
        Action::Join(launch) | Action::Restart(launch) => Some(&mut launch.settings),
        _ => None,
    });
    let mut skipped = BTreeSet::new();
    for settings in of_steps.chain([&mut scenario.settings]) {
        skipped.extend(settings.extract_if(.., |name, _| is_foreign(name)).map(|(name, _)| name));
    }
    skipped
}

fn has_setting(design: &Design, name: &str) -> bool {
    design.settings().iter().any(|setting| setting.name == name)
}

fn unknown_setting(context: &Context, design: &Design, name: &str) -> String {
    let owners: Vec<_> = context.designs().iter().filter(|it| has_setting(it, name)).map(Design::name).collect();
    if owners.is_empty() {
        return unknown_name("setting", name, design.settings().iter().map(|setting| setting.name));
    }
    format!("{} has no setting `{name}`: it is a setting of {}", design.name(), owners.join(", "))
}
