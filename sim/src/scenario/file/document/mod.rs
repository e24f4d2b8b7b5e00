//! JSON with positions, as a flat list. A tree of the worst 16 MiB would take a gigabyte; this takes 16 bytes a value.

mod parser;

use std::borrow::Cow;
use std::fmt::Display;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::ParseError;

const SYNTAX: ScannerOptions = ScannerOptions {
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: true,
    allow_bare_decimal_point_numbers: true,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Object,
    List,
    Text,
    Number,
    Boolean,
    Null,
}

/// A key or a value. What it contains comes right after it, up to the entry `next`.
#[derive(Clone, Copy)]
struct Entry {
    kind: Kind,
    start: u32,
    end: u32,
    next: u32,
}

pub(super) struct Document {
    text: String,
    entries: Vec<Entry>,
}

impl Document {
    pub(super) fn parse(text: String) -> Result<Self, ParseError> {
        let entries = parser::entries(&text)?;
        Ok(Self { text, entries })
    }

    pub(super) fn root(&self) -> Json<'_> {
        Json { document: self, index: 0 }
    }
}

/// A key or a value of a [`Document`].
#[derive(Clone, Copy)]
pub(super) struct Json<'a> {
    document: &'a Document,
    index: u32,
}

impl<'a> Json<'a> {
    fn entry(self) -> Entry {
        self.document.entries[self.index as usize]
    }

    pub(super) fn kind(self) -> Kind {
        self.entry().kind
    }

    pub(super) fn error(self, message: impl Display) -> ParseError {
        ParseError::new(&self.document.text, self.entry().start as usize..self.entry().end as usize, message)
    }

    /// A string's contents, or a number or a boolean as it is written.
    pub(super) fn scalar(self) -> Option<Cow<'a, str>> {
        let written = &self.document.text[self.entry().start as usize..self.entry().end as usize];
        match self.kind() {
            Kind::Number | Kind::Boolean => Some(Cow::Borrowed(written)),
            Kind::Text => match Scanner::new(written, &SYNTAX).scan() {
                Ok(Some(Token::String(text))) => Some(text),
                _ => None,
            },
            Kind::Object | Kind::List | Kind::Null => None,
        }
    }

    /// Itself, and everything that it contains at any depth.
    pub(super) fn within(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.entry().next).map(move |index| Self { index, ..self })
    }

    /// The entries from `first` on that are not inside one another, up to the end of this one.
    fn siblings(self, first: u32) -> impl Iterator<Item = Self> {
        let at = move |index| (index < self.entry().next).then_some(Self { index, ..self });
        std::iter::successors(at(first), move |json| at(json.entry().next))
    }

    /// A list's items. Anything else stands for a list of just itself.
    pub(super) fn one_or_many(self) -> impl Iterator<Item = Self> {
        self.siblings(self.index + u32::from(self.kind() == Kind::List))
    }

    /// An object's keys and values. Anything else has none.
    pub(super) fn pairs(self) -> impl Iterator<Item = (Self, Self)> {
        let mut contents = self.siblings(if self.kind() == Kind::Object { self.index + 1 } else { u32::MAX });
        std::iter::from_fn(move || contents.next().zip(contents.next()))
    }
}
