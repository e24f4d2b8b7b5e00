use std::fmt::Display;
use std::ops::Range;

/// How many bytes of a line are kept on each side of a fault. A whole file may be one line.
const CONTEXT: usize = 100;
/// How many bytes are kept at each end of a message that quotes a huge value.
const MESSAGE_END: usize = 200;

/// What is wrong with a scenario file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct ParseError {
    line: usize,
    column: usize,
    message: String,
    excerpt: String,
    marked: Range<usize>,
}

impl ParseError {
    /// `span` is in bytes of `text`.
    pub(super) fn new(text: &str, span: Range<usize>, message: impl Display) -> Self {
        let start = text.floor_char_boundary(span.start);
        let (before, after) = text.split_at(start);
        let line_start = before.rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let line_end = start + after.find(['\n', '\r']).unwrap_or(after.len());
        let from = text.floor_char_boundary(start.saturating_sub(CONTEXT)).max(line_start);
        let to = text.floor_char_boundary(start + CONTEXT).min(line_end);
        Self {
            line: 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count(),
            column: 1 + before[line_start..].chars().count(),
            message: shorten(message.to_string()),
            excerpt: text[from..to].to_owned(),
            marked: start - from..text.floor_char_boundary(span.end).clamp(start, to) - from,
        }
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The cause, and the nearest valid spelling if there is one.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line, or a part of it if it is long, and the bytes of that which are at fault.
    pub fn excerpt(&self) -> (&str, Range<usize>) {
        (&self.excerpt, self.marked.clone())
    }
}

fn shorten(message: String) -> String {
    if message.len() <= 3 * MESSAGE_END {
        return message;
    }
    let (head, tail) =
        (message.floor_char_boundary(MESSAGE_END), message.floor_char_boundary(message.len() - MESSAGE_END));
    format!("{}…{}", &message[..head], &message[tail..])
}
