//! The protocol's own events, commands and answers in words, and what its disk lost.

use quorate_core::Data;

use super::verb;
use crate::Fact;

const LONGEST_DATA: usize = 160;

/// A clause such as `n1 reports elected {term: 3}`, for an own event, a command, an answer or unsynced changes.
pub fn own_words(fact: &Fact) -> Option<String> {
    let ([form, _], rest) = clause(fact)?;
    Some(format!("{} {form}{rest}", fact.by()?.address))
}

/// The forms of the verb, and the rest of the clause.
pub(super) fn clause(fact: &Fact) -> Option<([&'static str; 2], String)> {
    Some(match fact {
        Fact::Event { name, data, .. } => (["reports", "report"], format!(" {name}{}", brief(data))),
        Fact::Command { id, name, data, .. } => (["is given", "are given"], format!(" {name} #{id}{}", brief(data))),
        Fact::Answer { id, name, data, .. } => (["answers", "answer"], format!(" {name} #{id}{}", brief(data))),
        &Fact::Unsynced { ref file, kept, torn, lost, .. } => {
            let fates = [(kept, "kept"), (torn, "torn"), (lost, "lost")].into_iter().filter(|&(count, _)| count > 0);
            let fates: Vec<String> = fates.map(|(count, fate)| format!("{count} {fate}")).collect();
            let changes = verb((kept + torn + lost) as usize, "a change", "changes");
            (["had not synced"; 2], format!(" {changes} to{}: {}", brief(&file.as_str().into()), fates.join(", ")))
        }
        _ => return None,
    })
}

fn brief(data: &Data) -> String {
    let text = if data.is_null() { String::new() } else { format!(" {data}") };
    text.char_indices().nth(LONGEST_DATA).map_or_else(|| text.clone(), |(end, _)| format!("{}…", &text[..end]))
}
