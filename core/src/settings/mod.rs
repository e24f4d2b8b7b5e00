//! Settings by name, as scenario files and `--set` give them.

mod text;
pub(crate) mod timing;

pub use text::{format_duration, normalize_name, parse_duration, parse_ratio};

use std::time::Duration;

use crate::Ratio;

/// A configuration whose fields can be listed, read and set as text.
pub trait Configure: Clone + Default {
    /// Every setting, each borrowing its field.
    fn settings(&mut self) -> Vec<Setting<'_>>;

    /// Refuses values that are out of range or do not go together.
    fn validate(&self) -> Result<(), ConfigError> {
        Ok(())
    }

    /// Sets one field. Letter case, stray spaces and `_` for `-` do not matter.
    fn set(&mut self, name: &str, text: &str) -> Result<(), ConfigError> {
        let name = normalize_name(name);
        let Some(setting) = self.settings().into_iter().find(|setting| setting.name == name) else {
            return Err(ConfigError::UnknownSetting(name));
        };
        setting.value.set(text).map_err(|reason| ConfigError::invalid(name, reason))
    }
}

/// For a protocol with no settings.
impl Configure for () {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        Vec::new()
    }
}

/// Why a configuration was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// The design has no setting of this name.
    #[error("there is no setting named `{0}`")]
    UnknownSetting(String),
    /// A value is unreadable, out of range, or at odds with another.
    #[error("`{setting}`: {reason}")]
    Invalid {
        /// The setting to change.
        setting: String,
        /// What is wrong with it.
        reason: String,
    },
}

impl ConfigError {
    /// A [`ConfigError::Invalid`].
    pub fn invalid(setting: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::Invalid { setting: setting.into(), reason: reason.into() }
    }
}

/// One field of a configuration, with its name.
pub struct Setting<'a> {
    name: &'static str,
    about: &'static str,
    value: &'a mut dyn Value,
}

impl<'a> Setting<'a> {
    /// `name` is in lower case with hyphens, and `about` is one short sentence.
    pub fn new(name: &'static str, about: &'static str, value: &'a mut dyn Value) -> Self {
        Self { name, about, value }
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does.
    pub fn about(&self) -> &'static str {
        self.about
    }

    /// Its present value.
    pub fn text(&self) -> String {
        self.value.text()
    }

    /// The words it takes, if it is a choice between words.
    pub fn choices(&self) -> &'static [&'static str] {
        self.value.choices()
    }
}

/// The type of a setting.
pub trait Value {
    /// Reads `text`, or says what is wrong with it.
    fn set(&mut self, text: &str) -> Result<(), String>;

    /// Text that `set` reads back as this value.
    fn text(&self) -> String;

    /// The words it takes, if it is a choice between words.
    fn choices(&self) -> &'static [&'static str] {
        &[]
    }
}

impl Value for Duration {
    fn set(&mut self, text: &str) -> Result<(), String> {
        parse_duration(text).map(|duration| *self = duration)
    }

    fn text(&self) -> String {
        format_duration(*self)
    }
}

impl Value for Ratio {
    fn set(&mut self, text: &str) -> Result<(), String> {
        parse_ratio(text).map(|ratio| *self = ratio)
    }

    fn text(&self) -> String {
        self.to_string()
    }
}

impl Value for u32 {
    fn set(&mut self, text: &str) -> Result<(), String> {
        *self = text.trim().parse().map_err(|_| format!("{text:?} is not a whole number from 0 to {}", u32::MAX))?;
        Ok(())
    }

    fn text(&self) -> String {
        self.to_string()
    }
}

impl Value for bool {
    fn set(&mut self, text: &str) -> Result<(), String> {
        *self = match normalize_name(text).as_str() {
            "true" | "on" | "yes" => true,
            "false" | "off" | "no" => false,
            _ => return Err(format!("{text:?} is neither true nor false")),
        };
        Ok(())
    }

    fn text(&self) -> String {
        self.to_string()
    }
}

/// `off` is `None`.
impl<T: Value + Default> Value for Option<T> {
    fn set(&mut self, text: &str) -> Result<(), String> {
        if matches!(normalize_name(text).as_str(), "off" | "none" | "never" | "false") {
            *self = None;
            return Ok(());
        }
        let mut value = T::default();
        value.set(text).map(|()| *self = Some(value))
    }

    fn text(&self) -> String {
        self.as_ref().map_or_else(|| "off".to_owned(), Value::text)
    }
}

/// Makes an enum of plain variants a [`Value`]: `choices!(Leave { BestEffort => "best-effort", … })`.
macro_rules! choices {
    ($type:ty { $($variant:ident => $word:literal),+ $(,)? }) => {
        impl $crate::settings::Value for $type {
            fn set(&mut self, text: &str) -> Result<(), String> {
                *self = match $crate::settings::normalize_name(text).as_str() {
                    $($word => Self::$variant,)+
                    _ => return Err(format!("{text:?} is not one of {}", self.choices().join(", "))),
                };
                Ok(())
            }

            fn text(&self) -> String {
                match self { $(Self::$variant => $word,)+ }.to_owned()
            }

            fn choices(&self) -> &'static [&'static str] {
                &[$($word),+]
            }
        }
    };
}
pub(crate) use choices;
