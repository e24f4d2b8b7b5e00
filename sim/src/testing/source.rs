use std::fs;
use std::path::{Path, PathBuf};

use crate::scenario::{Action, Builtin, unknown_name};
use crate::{Design, Scenario};

/// What a [`Test`](super::Test) runs: a [`Scenario`], the name of a built-in one, or the path of a file.
///
/// A built-in scenario loses the settings that the design under test does not have.
#[derive(Clone, Debug)]
pub struct ScenarioSource(Origin);

#[derive(Clone, Debug)]
enum Origin {
    Code(Box<Scenario>),
    Name(String),
    File(PathBuf),
}

impl From<Scenario> for ScenarioSource {
    fn from(scenario: Scenario) -> Self {
        Self(Origin::Code(Box::new(scenario)))
    }
}

/// A built-in scenario, as `name` or `group/name`. Anything else with a `/` or a `.` is a path.
impl From<&str> for ScenarioSource {
    fn from(text: &str) -> Self {
        let is_path = text.contains(['/', '.']) && Builtin::find(text).is_none();
        Self(if is_path { Origin::File(text.into()) } else { Origin::Name(text.to_owned()) })
    }
}

impl From<&Path> for ScenarioSource {
    fn from(path: &Path) -> Self {
        Self(Origin::File(path.to_owned()))
    }
}

impl From<PathBuf> for ScenarioSource {
    fn from(path: PathBuf) -> Self {
        Self(Origin::File(path))
    }
}

impl From<&Scenario> for ScenarioSource {
    fn from(scenario: &Scenario) -> Self {
        scenario.clone().into()
    }
}

impl ScenarioSource {
    pub(super) fn load(self, design: &Design) -> Result<Scenario, String> {
        match self.0 {
            Origin::Code(scenario) => Ok(*scenario),
            Origin::Name(name) => match Scenario::builtin(&name) {
                Some(scenario) => Ok(without_foreign_settings(scenario, design)),
                None => Err(unknown_name("scenario", &name, Builtin::all().iter().map(|builtin| builtin.name()))),
            },
            Origin::File(path) => {
                let bytes = fs::read(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
                Scenario::parse(&bytes).map_err(|error| {
                    format!("{}:{}:{}: {}", path.display(), error.line(), error.column(), error.message())
                })
            }
        }
    }
}

fn without_foreign_settings(mut scenario: Scenario, design: &Design) -> Scenario {
    let own = design.settings();
    let of_steps = scenario.steps.iter_mut().filter_map(|step| match &mut step.action {
        Action::Join(launch) | Action::Restart(launch) => Some(&mut launch.settings),
        _ => None,
    });
    for settings in of_steps.chain([&mut scenario.settings]) {
        settings.retain(|name, _| own.iter().any(|setting| setting.name == name));
    }
    scenario
}
