//! Titles, paragraphs and tables, for `list` and `explain`.

use crate::output::{paint, plain, say, style};

const PARAGRAPH_WIDTH: usize = 100;

pub(super) fn print_title(name: &str, what: &str, about: &str) {
    say!("{}, {what}", paint(style::STRONG, name));
    print_paragraph(about);
    say!();
}

pub(super) fn print_paragraph(text: &str) {
    let mut line = String::new();
    for word in text.split_whitespace() {
        if !line.is_empty() && line.len() + word.len() > PARAGRAPH_WIDTH {
            say!("{}", plain(std::mem::take(&mut line).trim_end()));
        }
        line.extend([word, " "]);
    }
    if !line.is_empty() {
        say!("{}", plain(line.trim_end()));
    }
}

/// Names, each with a sentence.
pub(super) fn print_table<'a>(title: &str, rows: impl Iterator<Item = (&'a str, impl std::fmt::Display)>) {
    let rows: Vec<_> = rows.collect();
    let Some(width) = rows.iter().map(|(name, _)| name.len()).max() else { return };
    say!("{}", paint(style::STRONG, title));
    rows.iter().for_each(|(name, about)| say!("  {:width$}  {}", plain(name), plain(about)));
    say!();
}
