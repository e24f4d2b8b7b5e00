//! What a program says of itself.

use std::time::Duration;

use quorate_core::settings::{Value, normalize_name};
use quorate_core::{ConfigError, FrameKind, Ratio};

use super::reported::Reported;
use crate::SettingInfo;
use crate::bridge::lines::{Hello, SettingLine, SettingType, Values};
use crate::scenario::Settings;

const LONGEST_NAME: usize = 64;

pub(in crate::bridge) struct Declaration {
    pub(super) name: String,
    pub(super) about: String,
    pub(super) marks: Vec<&'static str>,
    /// With the kinds of frame, which stand in wherever a `send` names no type.
    pub(super) message_types: Vec<&'static str>,
    pub(super) events: Vec<&'static str>,
    pub(super) invariants: Vec<Reported>,
    pub(super) settings: Vec<(SettingInfo, SettingType)>,
}

impl Declaration {
    /// The error says what is wrong with `hello`.
    pub(in crate::bridge) fn new(hello: Hello) -> Result<Self, String> {
        let Hello { name, about, settings, marks, message_types, events, invariants, .. } = hello;
        check_names("protocol", [&name])?;
        check_names("setting", settings.iter().map(|setting| &setting.name))?;
        check_names("mark", &marks)?;
        check_names("message type", &message_types)?;
        let own_types = message_types.into_iter().filter(|name| !FrameKind::NAMES.contains(&name.as_str()));
        let message_types = own_types.map(keep).chain(FrameKind::NAMES.iter().copied()).collect();
        check_names("event or invariant", events.iter().chain(invariants.iter().map(|invariant| &invariant.name)))?;
        let events = events.into_iter().map(keep).collect();
        let invariants =
            invariants.into_iter().map(|it| Reported { name: keep(it.name), about: keep(it.about) }).collect();
        let settings = settings.into_iter().map(|SettingLine { name, r#type, default, about, choices }| {
            let choices = choices.into_iter().map(keep).collect::<Vec<_>>().leak();
            (SettingInfo { name: keep(name), about: keep(about), default, choices }, r#type)
        });
        let declaration = Self {
            name,
            about,
            marks: marks.into_iter().map(keep).collect(),
            message_types,
            events,
            invariants,
            settings: settings.collect(),
        };
        declaration.values(&Settings::new()).map_err(|error| format!("the default of {error}"))?;
        Ok(declaration)
    }

    /// Every declared setting, read here so that a program needs no parser for `1m30s` or `10%`.
    pub(super) fn values(&self, settings: &Settings) -> Result<Values, ConfigError> {
        let settings: Settings = settings.iter().map(|(name, text)| (normalize_name(name), text.clone())).collect();
        if let Some(name) = settings.keys().find(|name| self.settings.iter().all(|(info, _)| info.name != *name)) {
            return Err(ConfigError::UnknownSetting(name.clone()));
        }
        let value = |(info, r#type): &(SettingInfo, SettingType)| {
            let value = read(settings.get(info.name).unwrap_or(&info.default), *r#type, info.choices);
            Ok((info.name.to_owned(), value.map_err(|reason| ConfigError::invalid(info.name, reason))?))
        };
        self.settings.iter().map(value).collect()
    }
}

fn read(text: &str, r#type: SettingType, choices: &[&str]) -> Result<serde_json::Value, String> {
    fn parse<T: Value + Default>(text: &str) -> Result<T, String> {
        let mut value = T::default();
        value.set(text).map(|()| value)
    }
    Ok(match r#type {
        SettingType::Boolean => parse::<bool>(text)?.into(),
        SettingType::Integer => parse::<u32>(text)?.into(),
        SettingType::Duration => (parse::<Duration>(text)?.as_micros() as u64).into(),
        SettingType::Ratio => (f64::from(parse::<Ratio>(text)?.millionths()) / 1e6).into(),
        SettingType::Text if choices.is_empty() => text.into(),
        SettingType::Text => {
            let chosen = choices.iter().find(|choice| normalize_name(choice) == normalize_name(text));
            (*chosen.ok_or_else(|| format!("{text:?} is not one of {}", choices.join(", ")))?).into()
        }
    })
}

/// Files and flags give names in this form, so no other could be matched.
fn check_names<'a>(what: &str, names: impl IntoIterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = std::collections::BTreeSet::new();
    for name in names {
        let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
        if !is_plain || !(1..=LONGEST_NAME).contains(&name.len()) {
            return Err(format!("the {what} name {name:?} must be 1 to {LONGEST_NAME} of a-z, 0-9, `-` and `.`"));
        }
        if !seen.insert(name) {
            return Err(format!("the {what} `{name}` is declared twice"));
        }
    }
    Ok(())
}

/// Outcomes name marks and settings by `&'static str`. This happens once for a design, not for a process or a run.
fn keep(text: String) -> &'static str {
    text.leak()
}
