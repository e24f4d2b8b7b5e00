//! JSON with positions, as a flat list. A tree of the worst 16 MiB would take a gigabyte; this takes 16 bytes a value.

use std::borrow::Cow;
use std::fmt::Display;

use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::ParseError;
use crate::scenario::limits;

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
        let mut parser = Parser { text: &text, scanner: Scanner::new(&text, &SYNTAX), entries: Vec::new() };
        let Some(first) = parser.scan()? else {
            return Err(ParseError::new(&text, 0..0, "the file is empty: the least that it needs is {\"nodes\": 3}"));
        };
        parser.value(first, 1)?;
        if parser.scan()?.is_some() {
            return Err(parser.error("there is more after the end of the scenario"));
        }
        let entries = parser.entries;
        Ok(Self { text, entries })
    }

    pub(super) fn root(&self) -> Json<'_> {
        Json { document: self, index: 0 }
    }
}

struct Parser<'a> {
    text: &'a str,
    scanner: Scanner<'a>,
    entries: Vec<Entry>,
}

impl<'a> Parser<'a> {
    fn error(&self, message: impl Display) -> ParseError {
        ParseError::new(self.text, self.scanner.token_start()..self.scanner.token_end(), message)
    }

    fn scan(&mut self) -> Result<Option<Token<'a>>, ParseError> {
        loop {
            match self.scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(token) => return Ok(token),
                Err(error) => {
                    let span = error.range().start..error.range().end;
                    let first = self.text.get(span.start..).and_then(|rest| rest.chars().next());
                    return Err(ParseError::new(self.text, span, explain(error.kind(), first)));
                }
            }
        }
    }

    /// The next token inside the list or object that opens at `opening`.
    fn scan_inside(&mut self, opening: usize) -> Result<Token<'a>, ParseError> {
        let unclosed =
            |text| ParseError::new(text, opening..opening + 1, "the file ends before this bracket is closed");
        self.scan()?.ok_or_else(|| unclosed(self.text))
    }

    fn value(&mut self, token: Token<'a>, depth: usize) -> Result<(), ParseError> {
        let (index, start) = (self.entries.len(), self.scanner.token_start());
        if index == limits::VALUES {
            return Err(self.error("this exceeds the limit of 4,000,000 values in one file"));
        }
        let kind = match token {
            Token::OpenBrace => Kind::Object,
            Token::OpenBracket => Kind::List,
            Token::String(_) if self.text[start..self.scanner.token_end()].contains(['\n', '\r']) => {
                return Err(self.error("this text has no closing quote on its line"));
            }
            Token::String(_) => Kind::Text,
            Token::Number(_) => Kind::Number,
            Token::Boolean(_) => Kind::Boolean,
            Token::Null => Kind::Null,
            Token::Word(word) => return Err(self.error(format!("text needs double quotes: write \"{word}\""))),
            other => return Err(self.error(format!("expected a value, found `{}`", other.as_str()))),
        };
        // The limit on a file's size keeps all of these within 32 bits.
        self.entries.push(Entry { kind, start: start as u32, end: 0, next: 0 });
        if matches!(kind, Kind::Object | Kind::List) {
            self.contents(kind, start, depth)?;
        }
        let (end, next) = (self.scanner.token_end() as u32, self.entries.len() as u32);
        self.entries[index] = Entry { end, next, ..self.entries[index] };
        Ok(())
    }

    fn contents(&mut self, kind: Kind, opening: usize, depth: usize) -> Result<(), ParseError> {
        if depth > limits::NESTING {
            return Err(self.error("this exceeds the limit of 64 levels of nesting"));
        }
        let closing = if kind == Kind::Object { Token::CloseBrace } else { Token::CloseBracket };
        let mut count = 0;
        loop {
            let mut token = self.scan_inside(opening)?;
            if token == closing {
                return Ok(());
            }
            count += 1;
            if count > limits::ENTRIES {
                return Err(self.error("this exceeds the limit of 100,000 steps or other entries in one list"));
            }
            if kind == Kind::Object {
                self.key(token, opening)?;
                token = self.scan_inside(opening)?;
            }
            self.value(token, depth + 1)?;
            let value_end = self.scanner.token_end();
            match self.scan_inside(opening)? {
                Token::Comma => {}
                token if token == closing => return Ok(()),
                _ if self.scanner.token_start() == value_end
                    && self.text[..value_end].ends_with(|c: char| c.is_ascii_digit()) =>
                {
                    return Err(self.error("this is not a plain number: put the whole value in double quotes"));
                }
                _ => return Err(self.error(format!("expected a comma or `{}` before this", closing.as_str()))),
            }
        }
    }

    fn key(&mut self, token: Token<'a>, opening: usize) -> Result<(), ParseError> {
        if !matches!(token, Token::String(_) | Token::Word(_)) {
            return Err(self.error(format!("expected a field's name in double quotes, found `{}`", token.as_str())));
        }
        self.value(token, 0)?;
        match self.scan_inside(opening)? {
            Token::Colon => Ok(()),
            _ => Err(self.error("expected a colon after the field's name")),
        }
    }
}

fn explain(error: &ParseErrorKind, first: Option<char>) -> String {
    match (error, first) {
        (_, Some('`')) => "backticks are not JSON: if they are a Markdown fence, remove it".to_owned(),
        (_, Some('#')) => "a comment starts with //".to_owned(),
        (_, Some(quote @ ('\'' | '“' | '”' | '„' | '‘' | '’'))) => {
            format!("use plain double quotes (\"), not {quote}")
        }
        (ParseErrorKind::UnexpectedToken, Some(first)) if first.is_alphabetic() => {
            "this is not a JSON value: text and durations need double quotes, and a number must be finite".to_owned()
        }
        (ParseErrorKind::UnexpectedToken, Some(first)) => format!("the character {first:?} is not valid JSON here"),
        _ => format!("this is not valid JSON: {}", error.to_string().to_lowercase()),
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
