//! Tokens into entries, with a plain message for each slip that people make.

use std::fmt::Display;

use jsonc_parser::Scanner;
use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::tokens::Token;

use super::{Entry, Kind, SYNTAX};
use crate::scenario::{ParseError, limits};

pub(super) fn entries(text: &str) -> Result<Vec<Entry>, ParseError> {
    let mut parser = Parser { text, scanner: Scanner::new(text, &SYNTAX), entries: Vec::new() };
    let Some(first) = parser.scan()? else {
        return Err(ParseError::new(text, 0..0, "the file is empty: the least that it needs is {\"nodes\": 3}"));
    };
    parser.value(first, 1)?;
    if parser.scan()?.is_some() {
        return Err(parser.error("there is more after the end of the scenario"));
    }
    Ok(parser.entries)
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
