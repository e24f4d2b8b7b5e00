//! Users' text stays text in HTML, SVG and Markdown.

use std::fmt::Display;

use crate::output::plain;

/// For the content of an element, or an attribute in quotes.
pub(super) fn html(text: impl Display) -> String {
    let text = plain(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace('"', "&quot;").replace('\'', "&#39;").replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}

/// For anywhere in a line but its start, table cells included.
pub(super) fn markdown(text: impl Display) -> String {
    let mut safe = String::new();
    for character in plain(text).chars() {
        match character {
            '&' => safe += "&amp;",
            '<' => safe += "&lt;",
            '>' => safe += "&gt;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => safe.extend(['\\', character]),
            _ => safe.push(character),
        }
    }
    safe.replace("://", "\\://")
}

/// A whole page. Its policy lets it load nothing, so it is the same offline.
pub(super) fn page(title: &str, style: &str, body: &str) -> String {
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>
{}{style}</style>
</head>
<body>
{body}</body>
</html>
"#,
        html(title),
        include_str!("page.css")
    )
}
