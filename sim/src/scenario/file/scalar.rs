//! Single values, in every spelling that means only one thing.

use std::collections::BTreeSet;
use std::time::Duration;

use jsonc_parser::ast::NodeKind;
use quorate_core::settings::{normalize_name, parse_duration, parse_ratio};
use quorate_core::{Data, Ratio};

use super::ParseError;
use super::fields::repeated;
use super::json::Json;
use crate::scenario::{parse_whole, unknown_name};
use crate::{Node, ReadError};

/// No name, number or duration is longer, in bytes. Free text may be.
const LONGEST_WORD: usize = 4_096;

pub(super) type Read<T> = Result<T, ParseError>;

impl<'a> Json<'a> {
    pub(super) fn mismatch(self, expected: &str) -> ParseError {
        let found = match self.kind() {
            NodeKind::Object | NodeKind::ObjectProp => "an object",
            NodeKind::Array => "a list",
            NodeKind::StringLit | NodeKind::WordLit => "text",
            NodeKind::NumberLit => "a number",
            NodeKind::BooleanLit => "a boolean",
            NodeKind::NullKeyword => "null",
        };
        self.error(format!("expected {expected}, found {found}"))
    }

    fn word(self, expected: &str) -> Read<&'a str> {
        let word = self.scalar().ok_or_else(|| self.mismatch(expected))?;
        if word.len() > LONGEST_WORD {
            return Err(self.error(format!("expected {expected}, found text beyond the limit of 4,096 bytes")));
        }
        Ok(word)
    }

    /// Whether it is some spelling of the name or node `plain`.
    pub(super) fn spells(self, plain: &str) -> bool {
        self.scalar().filter(|word| word.len() <= LONGEST_WORD).is_some_and(|word| {
            normalize_name(word) == normalize_name(plain)
                || word.parse::<Node>().is_ok_and(|node| Ok(node) == plain.parse())
        })
    }

    /// Free text, of any length.
    pub(super) fn text(self) -> Read<String> {
        self.scalar().map(|text| text.trim().to_owned()).ok_or_else(|| self.mismatch("text"))
    }

    /// A short text in which letter case may matter.
    pub(super) fn label(self) -> Read<String> {
        Ok(self.word("a word or a number")?.trim().to_owned())
    }

    /// A name in its plain spelling.
    pub(super) fn name(self) -> Read<String> {
        Ok(normalize_name(self.word("a name")?))
    }

    pub(super) fn choice<T: Copy>(self, what: &str, all: &[T], name_of: impl Fn(T) -> &'static str) -> Read<T> {
        let name = self.name()?;
        let found = all.iter().copied().find(|&it| name_of(it) == name);
        found.ok_or_else(|| self.error(unknown_name(what, &name, all.iter().copied().map(&name_of))))
    }

    pub(super) fn flag(self) -> Read<bool> {
        let words = [("true", true), ("false", false), ("yes", true), ("no", false)];
        self.choice("value", &words, |(word, _)| word).map(|(_, flag)| flag)
    }

    pub(super) fn whole(self) -> Read<u64> {
        parse_whole(self.word("a whole number")?).map_err(|cause| self.error(cause))
    }

    pub(super) fn count(self) -> Read<u32> {
        Ok(self.whole()?.try_into().unwrap_or(u32::MAX))
    }

    pub(super) fn duration(self) -> Read<Duration> {
        parse_duration(self.word("a duration such as \"5s\"")?).map_err(|cause| self.error(cause))
    }

    pub(super) fn signed_micros(self) -> Read<i64> {
        let word = self.word("a duration such as \"-5s\"")?;
        let word = word.trim();
        let (sign, size) = match word.strip_prefix(['-', '−']) {
            Some(size) => (-1, size),
            None => (1, word.strip_prefix('+').unwrap_or(word)),
        };
        // A duration that parses is at most 100 years, which fits.
        parse_duration(size).map(|size| sign * size.as_micros() as i64).map_err(|cause| self.error(cause))
    }

    pub(super) fn ratio(self) -> Read<Ratio> {
        parse_ratio(self.word("a number such as 0.1 or \"10%\"")?).map_err(|cause| self.error(cause))
    }

    pub(super) fn node(self) -> Read<Node> {
        let word = self.word("a node such as \"n1\"")?;
        word.parse().map_err(|cause: ReadError| {
            let number = word.trim().trim_start_matches(|c: char| !c.is_ascii_digit());
            match format!("n{number}").parse::<Node>() {
                Ok(node) => self.error(format!("{word:?} is not a node name: did you mean \"{node}\"?")),
                Err(_) if number.is_empty() => {
                    self.error(unknown_name("node", word, ["n1", "leader", "actor", "lease"]))
                }
                Err(_) => self.error(cause),
            }
        })
    }

    /// Any JSON, with its keys and text just as they are.
    pub(super) fn data(self) -> Read<Data> {
        serde_json::from_value(self.value()?).map_err(|cause| self.error(cause))
    }

    fn value(self) -> Read<serde_json::Value> {
        let text = self.scalar().unwrap_or_default();
        match self.kind() {
            NodeKind::NullKeyword => Ok(serde_json::Value::Null),
            NodeKind::StringLit => Ok(text.into()),
            NodeKind::Array => self.one_or_many().map(Self::value).collect(),
            NodeKind::Object => {
                let mut seen = BTreeSet::new();
                let field =
                    |(key, value): (Self, Self)| match key.scalar().ok_or_else(|| key.mismatch("a key in quotes"))? {
                        name if seen.insert(name) => Ok((name, value.value()?)),
                        name => Err(repeated(key, name)),
                    };
                self.pairs().map(field).collect()
            }
            _ => serde_json::from_str(text).map_err(|_| self.error(format!("{text} is not a number that JSON has"))),
        }
    }

    /// A list, or one item without brackets.
    pub(super) fn list<T>(self, item: impl Fn(Self) -> Read<T>) -> Read<Vec<T>> {
        self.one_or_many().map(item).collect()
    }

    pub(super) fn nodes(self) -> Read<Vec<Node>> {
        self.list(Self::node)
    }

    pub(super) fn labels(self) -> Read<Vec<String>> {
        self.list(Self::label)
    }
}
