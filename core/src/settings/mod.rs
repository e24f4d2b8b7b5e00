//! Settings by name, as scenario files and `--set` give them.

pub(crate) mod gossip;
mod text;
pub(crate) mod timing;
mod value;

use std::fmt::{self, Debug};

pub use text::{format_duration, normalize_name, parse_duration, parse_ratio};
pub use value::Value;
pub(crate) use value::choices;

/// A configuration whose fields can be listed, read and set as text.
///
/// ```
/// use quorate_core::Timing;
/// use quorate_core::settings::{Configure, Setting};
///
/// #[derive(Clone, Default)]
/// struct Config {
///     timing: Timing,
///     fanout: u32,
/// }
///
/// impl Configure for Config {
///     fn settings(&mut self) -> Vec<Setting<'_>> {
///         let mut settings = self.timing.settings();
///         settings.push(Setting::new("fanout", "How many peers hear each rumour.", &mut self.fanout));
///         settings
///     }
/// }
///
/// let mut config = Config::default();
/// config.set("fanout", "3")?;
/// config.set("down-after", "10s")?;
/// assert_eq!((config.fanout, config.timing.down_after.as_secs()), (3, 10));
/// # Ok::<(), quorate_core::ConfigError>(())
/// ```
pub trait Configure: Clone + Default {
    /// Every setting, each borrowing its field.
    fn settings(&mut self) -> Vec<Setting<'_>>;

    /// Refuses values that are out of range or do not go together.
    fn validate(&self) -> Result<(), ConfigError> {
        Ok(())
    }

    /// Sets one field. Letter case, stray spaces and `_` for `-` do not matter.
    ///
    /// It does not [`validate`](Self::validate), so that settings that go together can be changed in any order.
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
    #[non_exhaustive]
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

impl Debug for Setting<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.name, self.text())
    }
}
