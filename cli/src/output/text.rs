//! Users' text stays text on a terminal.

use std::fmt::{self, Display};

use anstyle::Style;

pub(crate) mod style {
    use anstyle::{AnsiColor, Style};

    pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
    pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
    pub(crate) const NOTICE: Style = AnsiColor::Yellow.on_default();
    pub(crate) const STRONG: Style = Style::new().bold();
    pub(crate) const FAINT: Style = Style::new().dimmed();
}

/// Control characters, and those that reorder or break a line.
pub(super) fn steers_terminals(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// `text` on one line, with its control characters spelt out.
pub(crate) fn plain(text: impl Display) -> String {
    let mut safe = String::new();
    for character in text.to_string().chars() {
        if steers_terminals(character) { safe.extend(character.escape_default()) } else { safe.push(character) }
    }
    safe
}

/// [`plain`] text in a style. A width applies to the text alone.
pub(crate) fn paint(style: Style, text: impl Display) -> impl Display {
    let text = plain(text);
    fmt::from_fn(move |f| {
        write!(f, "{}", style.render())?;
        f.pad(&text)?;
        write!(f, "{}", style.render_reset())
    })
}
