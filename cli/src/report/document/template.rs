//! Markdown with `{{directives}}` in it.

pub(super) enum Piece<'a> {
    Text(&'a str),
    Directive(Directive<'a>),
}

#[derive(Clone, Copy)]
pub(super) struct Directive<'a> {
    pub(super) line: usize,
    /// The first word.
    pub(super) verb: &'a str,
    pub(super) rest: &'a str,
}

/// The error is the line of a `{{` that nothing closes.
pub(super) fn parse(template: &str) -> Result<Vec<Piece<'_>>, usize> {
    let (mut pieces, mut left) = (Vec::new(), template);
    while let Some((text, opened)) = left.split_once("{{") {
        let line = template[..template.len() - opened.len()].matches('\n').count() + 1;
        let (inside, after) = opened.split_once("}}").filter(|(inside, _)| !inside.contains("{{")).ok_or(line)?;
        let (verb, rest) = inside.trim().split_once(char::is_whitespace).unwrap_or((inside.trim(), ""));
        pieces.extend([Piece::Text(text), Piece::Directive(Directive { line, verb, rest: rest.trim() })]);
        // A claim prints nothing, so it takes its line with it.
        left = if verb == "claim" { after.strip_prefix('\n').unwrap_or(after) } else { after };
    }
    pieces.push(Piece::Text(left));
    Ok(pieces)
}
