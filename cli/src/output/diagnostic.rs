//! Errors and warnings.

use std::fmt::Display;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::Style;
use quorate_sim::scenario::ParseError;

use super::{note, paint, plain, style};

pub(crate) fn warn(message: impl Display) {
    labelled(style::NOTICE, "warning:", &message.to_string());
}

pub(crate) fn error(message: &str) {
    labelled(style::BAD, "error:", message);
}

/// Later lines are indented, so that quoted text cannot pass for a message of ours.
fn labelled(style: Style, label: &str, message: &str) {
    note!("{} {}", paint(style, label), message.lines().map(plain).collect::<Vec<_>>().join("\n  "));
}

/// `file:line:column: cause`, which editors can follow, and then the line itself.
pub(crate) fn error_in_file(file: &str, error: &ParseError) {
    self::error(&plain(format_args!("{file}:{}:{}: {}", error.line(), error.column(), error.message())));
    let (excerpt, marked) = error.excerpt();
    if excerpt.trim().is_empty() {
        return;
    }
    let shown = |text: &str| plain(text.replace('\t', " "));
    let span = shown(&excerpt[..marked.start]).len()..shown(&excerpt[..marked.end]).len();
    let snippet =
        Snippet::source(shown(excerpt)).line_start(error.line()).annotation(AnnotationKind::Primary.span(span));
    note!("{}", Renderer::styled().render(&[Group::with_level(Level::ERROR).element(snippet)]));
}
