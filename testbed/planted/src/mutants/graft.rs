//! Puts many mutants into one build. Each is a second body of its function, which runs while its switch is on.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use serde_json::Value;

use super::list::{Mutant, Place};
use crate::copy::{self, Changes};
use crate::{Result, repository};

/// The lines that a mutant takes up in the copy.
pub(super) struct Graft {
    switch: String,
    file: PathBuf,
    lines: Range<usize>,
}

/// The first `count` of `mutants` that compile. Many do not, such as a default of a type that has none.
pub(super) fn first_that_build(mut mutants: Vec<Mutant>, count: usize) -> Result<Vec<Mutant>> {
    loop {
        let tried = &mutants[..mutants.len().min(count * 2)];
        let (changes, grafts) = changes(tried)?;
        let errors = copy::check_core(&repository().join("target/mutants"), &changes)?;
        let broken: BTreeSet<&str> = errors.iter().filter_map(|error| culprit(error, &grafts)).collect();
        match errors.first() {
            None => return Ok(tried.iter().take(count).cloned().collect()),
            Some(error) if broken.is_empty() => return Err(format!("the copy does not build: {}", error["rendered"])),
            Some(_) => mutants.retain(|mutant| !broken.contains(mutant.switch.as_str())),
        }
    }
}

fn culprit<'a>(error: &Value, grafts: &'a [Graft]) -> Option<&'a str> {
    let holds = |graft: &Graft, span: &Value| {
        span["file_name"].as_str().is_some_and(|file| graft.file.ends_with(file))
            && span["line_start"].as_u64().is_some_and(|line| graft.lines.contains(&(line as usize)))
    };
    let spans = error["spans"].as_array()?;
    grafts.iter().find(|graft| spans.iter().any(|span| holds(graft, span))).map(|graft| graft.switch.as_str())
}

pub(super) fn changes(mutants: &[Mutant]) -> Result<(Changes, Vec<Graft>)> {
    let (mut changes, mut grafts) = (Changes::new(), Vec::new());
    for file in mutants.iter().map(|mutant| &mutant.file).collect::<BTreeSet<_>>() {
        let original = copy::read(file)?;
        let own = mutants.iter().filter(|mutant| mutant.file == *file);
        let mut bodies: Vec<_> = own.map(|mutant| (second_body(&original, mutant), mutant)).collect();
        bodies.sort_by_key(|((at, _), _)| Reverse(*at));
        let mut text = original.clone();
        bodies.iter().for_each(|((at, body), _)| text.insert_str(*at, body));
        for ((_, body), mutant) in bodies {
            let first = text[..text.find(&body).unwrap_or_default()].matches('\n').count() + 2;
            // An `impl Trait` that the two bodies disagree on is reported at the signature.
            let lines = first - 1..first + body.matches('\n').count();
            grafts.push(Graft { switch: mutant.switch.clone(), file: file.clone(), lines });
        }
        changes.insert(file.clone(), text);
    }
    Ok((changes, grafts))
}

/// Where the body of the mutant's function begins, and the statement to put there.
fn second_body(text: &str, mutant: &Mutant) -> (usize, String) {
    let [start, end] = [mutant.function.0, mutant.function.1].map(|place| offset(text, place));
    let [from, to] = [mutant.span.0, mutant.span.1].map(|place| offset(text, place));
    // rustfmt ends a signature with the brace, and nothing in a signature ends a line with one.
    let body = start + text[start..end].find("{\n").unwrap_or_default() + 1;
    // A field that is deleted from a struct leaves its comma behind.
    let rest = if text[..from].trim_end().ends_with([',', '{']) && mutant.replacement.is_empty() {
        text[to..end].trim_start_matches(',')
    } else {
        &text[to..end]
    };
    let mutated = format!("{{{}{}{rest}", &text[body..from.max(body)], mutant.replacement);
    (body, format!("\nif crate::planted({:?}) {{ return {mutated}; }}", mutant.switch))
}

fn offset(text: &str, (line, column): Place) -> usize {
    let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
    start + text[start..].chars().take(column - 1).map(char::len_utf8).sum::<usize>()
}

#[test]
fn a_mutant_is_a_second_body_behind_its_switch() {
    let text = "fn half(x: u8) -> bool {\n    x < 2\n}\n";
    let mutant = Mutant {
        switch: "m7".to_owned(),
        description: String::new(),
        file: PathBuf::new(),
        function: ((1, 1), (3, 2)),
        span: ((2, 7), (2, 8)),
        replacement: "==".to_owned(),
    };
    assert_eq!(second_body(text, &mutant), (24, "\nif crate::planted(\"m7\") { return {\n    x == 2\n}; }".to_owned()));
}
