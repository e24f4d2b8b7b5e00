use quorate_core::settings::normalize_name;

use super::Scenario;

/// The JSON Schema of scenario files in their plain spelling.
pub const SCHEMA: &str = include_str!(concat!(env!("OUT_DIR"), "/schema.json"));

/// A scenario of the library that is built into this crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Builtin {
    name: &'static str,
    group: &'static str,
    text: &'static str,
}

impl Builtin {
    /// The whole library: the basics, then the other groups, each by name.
    pub fn all() -> &'static [Self] {
        include!(concat!(env!("OUT_DIR"), "/builtins.rs"))
    }

    /// The one called `name` or `group/name`.
    pub fn find(name: &str) -> Option<Self> {
        let name = normalize_name(name);
        let (group, name) = name.rsplit_once('/').map_or((None, name.as_str()), |(group, name)| (Some(group), name));
        Self::all().iter().copied().find(|it| it.name == name && group.is_none_or(|group| it.group == group))
    }

    /// Its name, which no other built-in scenario has.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Its folder in the library, or `basics`.
    pub fn group(self) -> &'static str {
        self.group
    }

    /// Its file.
    pub fn text(self) -> &'static str {
        self.text
    }

    /// Its file, read.
    pub fn scenario(self) -> Scenario {
        // A test loads the whole library.
        Scenario::parse(self.text.as_bytes()).unwrap_or_else(|error| panic!("built-in `{}`, {error}", self.name))
    }
}

impl Scenario {
    /// The built-in scenario called `name`.
    pub fn builtin(name: &str) -> Option<Self> {
        Builtin::find(name).map(Builtin::scenario)
    }
}
