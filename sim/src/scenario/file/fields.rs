use std::collections::BTreeSet;

use jsonc_parser::ast::NodeKind;

use super::ParseError;
use super::json::Json;
use super::scalar::Read;
use crate::scenario::{Settings, unknown_name};

/// An object whose keys are all different, by their plain spellings. A field that is `null` counts as absent.
pub(super) struct Fields<'a> {
    object: Json<'a>,
    what: &'a str,
    fields: Vec<Field<'a>>,
}

struct Field<'a> {
    name: String,
    key: Json<'a>,
    value: Json<'a>,
}

impl<'a> Fields<'a> {
    /// `what` names the object in messages, such as "a step".
    pub(super) fn of(object: Json<'a>, what: &'a str) -> Read<Self> {
        if object.kind() != NodeKind::Object {
            return Err(object.mismatch(&format!("{what} in braces")));
        }
        let fields = object.pairs().map(|(key, value)| Ok(Field { name: key.name()?, key, value }));
        let fields: Vec<Field> = fields.collect::<Read<_>>()?;
        let mut seen = BTreeSet::new();
        match fields.iter().find(|field| !seen.insert(&field.name)) {
            Some(field) => Err(repeated(field.key, &field.name)),
            None => Ok(Self { object, what, fields }),
        }
    }

    /// Refuses any field that is not `known`.
    pub(super) fn only(self, known: &[&str]) -> Read<Self> {
        match self.fields.iter().find(|field| !known.contains(&field.name.as_str())) {
            Some(field) => Err(field.key.error(unknown_name("field", &field.name, known.iter().copied()))),
            None => Ok(self),
        }
    }

    /// Forgets those of the `chosen` fields that are `null`.
    pub(super) fn without_null(mut self, chosen: impl Fn(&str) -> bool) -> Self {
        self.fields.retain(|field| field.value.kind() != NodeKind::NullKeyword || !chosen(&field.name));
        self
    }

    pub(super) fn present(&self) -> impl Iterator<Item = (Json<'a>, Json<'a>)> {
        self.fields
            .iter()
            .filter(|field| field.value.kind() != NodeKind::NullKeyword)
            .map(|field| (field.key, field.value))
    }

    pub(super) fn get(&self, name: &str) -> Option<Json<'a>> {
        self.fields
            .iter()
            .find(|field| field.name == name && field.value.kind() != NodeKind::NullKeyword)
            .map(|field| field.value)
    }

    pub(super) fn optional<T>(&self, name: &str, read: impl FnOnce(Json<'a>) -> Read<T>) -> Read<Option<T>> {
        self.get(name).map(read).transpose()
    }

    pub(super) fn or_default<T: Default>(&self, name: &str, read: impl FnOnce(Json<'a>) -> Read<T>) -> Read<T> {
        self.optional(name, read).map(Option::unwrap_or_default)
    }

    pub(super) fn required<T>(&self, name: &str, read: impl FnOnce(Json<'a>) -> Read<T>) -> Read<T> {
        read(self.get(name).ok_or_else(|| self.object.error(format!("{} needs the field `{name}`", self.what)))?)
    }
}

pub(super) fn repeated(key: Json, name: &str) -> ParseError {
    key.error(format!("the key `{name}` is repeated: keep only one"))
}

pub(super) fn settings(json: Json) -> Read<Settings> {
    let value = |json: Json| {
        let text = json.label()?;
        // Some tools write every number with a fraction.
        Ok(text.strip_suffix(".0").filter(|_| json.kind() == NodeKind::NumberLit).unwrap_or(&text).to_owned())
    };
    Fields::of(json, "settings")?.present().map(|(key, json)| Ok((key.name()?, value(json)?))).collect()
}
