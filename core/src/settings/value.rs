//! The types that a setting can have.

use std::time::Duration;

use super::{format_duration, normalize_name, parse_duration, parse_ratio};
use crate::Ratio;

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

impl Value for String {
    fn set(&mut self, text: &str) -> Result<(), String> {
        if text.trim().is_empty() {
            return Err("it is empty".to_owned());
        }
        text.trim().clone_into(self);
        Ok(())
    }

    fn text(&self) -> String {
        self.clone()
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
