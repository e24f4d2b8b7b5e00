//! Text into jsonc-parser's tree, within the limits, and with a plain message for each slip that people make.

use std::ops::Range;

use jsonc_parser::ast::Value;
use jsonc_parser::errors::{ParseError as SyntaxError, ParseErrorKind};
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, parse_to_ast};

use crate::scenario::{ParseError, limits};

const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_unary_plus_numbers: true,
    allow_bare_decimal_point_numbers: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn parse(text: &str) -> Result<Value<'_>, ParseError> {
    check_limits(text)?;
    let parsed = parse_to_ast(text, &CollectOptions::default(), &SYNTAX).map_err(|error| explain(text, &error))?;
    parsed
        .value
        .ok_or_else(|| ParseError::new(text, 0..0, "the file is empty: the least that it needs is {\"nodes\": 3}"))
}

/// The tokens other than comments, up to the first that is malformed.
fn tokens(text: &str) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
    let mut scanner = Scanner::new(text, &ScannerOptions::default());
    std::iter::from_fn(move || Some((scanner.scan().ok()??, scanner.token_start()..scanner.token_end())))
        .filter(|(token, _)| !matches!(token, Token::CommentLine(_) | Token::CommentBlock(_)))
}

/// Runs before a tree is built, since that of the worst 16 MiB would take a gigabyte.
fn check_limits(text: &str) -> Result<(), ParseError> {
    let (mut values, mut commas_by_depth) = (0, Vec::<usize>::new());
    for (token, span) in tokens(text) {
        match token {
            Token::Comma => commas_by_depth.last_mut().into_iter().for_each(|commas| *commas += 1),
            Token::CloseBrace | Token::CloseBracket => _ = commas_by_depth.pop(),
            Token::Colon => {}
            _ => {
                let refuse = |cause: &str| Err(ParseError::new(text, span.clone(), cause));
                values += 1;
                if values > limits::VALUES {
                    return refuse("this exceeds the limit of 4,000,000 values in one file");
                }
                if commas_by_depth.last() >= Some(&limits::ENTRIES) {
                    return refuse("this exceeds the limit of 100,000 steps or other entries in one list");
                }
                if matches!(token, Token::OpenBrace | Token::OpenBracket) {
                    commas_by_depth.push(0);
                }
                if commas_by_depth.len() > limits::NESTING {
                    return refuse("this exceeds the limit of 64 levels of nesting");
                }
                // The parser would let the text run on, and blame a later line.
                if text[span.clone()].starts_with('"') && text[span.clone()].contains(['\n', '\r']) {
                    return refuse("this text has no closing quote on its line");
                }
            }
        }
    }
    Ok(())
}

fn explain(text: &str, error: &SyntaxError) -> ParseError {
    use ParseErrorKind::*;
    const NOT_PLAIN: &str = "this is not a plain number: put the whole value in double quotes";
    let mut span = error.range().start..error.range().end;
    let (before, rest) = text.split_at(text.floor_char_boundary(span.start));
    let found = text.get(span.clone()).unwrap_or_default();
    let after_digit = before.ends_with(|last: char| last.is_ascii_digit());
    let message = match (error.kind(), rest.chars().next()) {
        (ExpectedComma, _) => {
            let next = tokens(rest).next().map_or(0..0, |(_, next)| next);
            span = before.len() + next.start..before.len() + next.end;
            match next.start == 0 && after_digit {
                true => NOT_PLAIN.to_owned(),
                false => "expected a comma before this".to_owned(),
            }
        }
        (UnterminatedArray | UnterminatedObject, _) => {
            span.end = span.start + 1;
            "the file ends before this bracket is closed".to_owned()
        }
        (ExpectedObjectValue, _) | (ExpectedColonAfterObjectKey, None) => {
            "the file ends before this field has a value".to_owned()
        }
        (ExpectedColonAfterObjectKey, _) => "expected a colon after the field's name".to_owned(),
        (MultipleRootJsonValues, _) => "there is more after the end of the scenario".to_owned(),
        (UnexpectedWord, _) => format!("text needs double quotes: write \"{found}\""),
        (UnexpectedTokenInObject, Some(':')) if after_digit => NOT_PLAIN.to_owned(),
        (UnexpectedTokenInObject | ExpectedStringObjectProperty, _) => {
            format!("expected `}}` or a field's name in double quotes, found `{found}`")
        }
        (UnexpectedComma | UnexpectedColon, _) => format!("expected a value, found `{found}`"),
        (UnexpectedCloseBrace | UnexpectedCloseBracket, _) => {
            format!("expected a value or another bracket before `{found}`")
        }
        (_, Some('\0')) => "a zero byte is not valid JSON: save the file as UTF-8".to_owned(),
        (_, Some('`')) => "backticks are not JSON: if they are a Markdown fence, remove it".to_owned(),
        (_, Some('#')) => "a comment starts with //".to_owned(),
        (_, Some(quote @ ('\'' | '“' | '”' | '„' | '‘' | '’'))) => {
            format!("use plain double quotes (\"), not {quote}")
        }
        (UnexpectedToken, Some(first)) if first.is_alphabetic() => {
            "this is not a JSON value: text and durations need double quotes, and a number must be finite".to_owned()
        }
        (UnexpectedToken, Some(first)) => format!("the character {first:?} is not valid JSON here"),
        (other, _) => format!("this is not valid JSON: {}", other.to_string().to_lowercase()),
    };
    ParseError::new(text, span, message)
}
