//! The bugs, as edits to the protocols' source.

mod consensus;
mod vector_clock;

use crate::copy::{self, Changes};
use crate::{Result, repository};

pub(crate) const DESIGNS: &[Design] = &[
    Design { name: "consensus", folder: "core/src/consensus", bugs: consensus::BUGS },
    Design { name: "vector-clock", folder: "core/src/vector_clock", bugs: &[vector_clock::BUGS] },
];

/// In an edit, this word stands for an expression that is true while the bug is switched on.
const PLACEHOLDER: &str = "PLANTED";

pub(crate) struct Design {
    pub(crate) name: &'static str,
    folder: &'static str,
    bugs: &'static [&'static [Bug]],
}

impl Design {
    pub(crate) fn bugs(&self) -> impl Iterator<Item = &'static Bug> {
        self.bugs.iter().copied().flatten()
    }
}

pub(crate) struct Bug {
    pub(crate) name: &'static str,
    /// What the protocol does, and the bug does not.
    pub(crate) rule: &'static str,
    /// `KEY=VALUE`, for a rule that the defaults never call on.
    pub(crate) settings: &'static [&'static str],
    edits: &'static [Edit],
}

struct Edit {
    /// Within the design's folder.
    file: &'static str,
    /// Must occur exactly once.
    find: &'static str,
    /// Must do the same as `find` while the bug is off.
    put: &'static str,
}

pub(crate) fn all() -> impl Iterator<Item = (&'static Design, &'static Bug)> {
    DESIGNS.iter().flat_map(|design| design.bugs().map(move |bug| (design, bug)))
}

/// The sources with every bug in them.
pub(crate) fn plant() -> Result<Changes> {
    let mut files = Changes::new();
    for (design, bug) in all() {
        for edit in bug.edits {
            let path = repository().join(design.folder).join(edit.file);
            let text = files.remove(&path).map_or_else(|| copy::read(&path), Ok)?;
            let count = text.matches(edit.find).count();
            if count != 1 {
                let (name, file, find) = (bug.name, path.display(), edit.find);
                return Err(format!("{name}: {file} must have this text once, and has it {count} times:\n{find}"));
            }
            let put = edit.put.replace(PLACEHOLDER, &format!("crate::planted({:?})", bug.name));
            files.insert(path, text.replace(edit.find, &put));
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_text_to_find_occurs_exactly_once() {
        if let Err(error) = plant() {
            panic!(
                "a planted bug no longer fits the protocol; bring it up to date in testbed/planted/src/bugs.\n{error}"
            );
        }
    }

    #[test]
    fn every_bug_has_a_switch_of_its_own_and_a_place_in_the_docs() {
        let docs = copy::read(&repository().join("docs/planted-bugs.md")).unwrap();
        let mut names = BTreeSet::new();
        for (_, bug) in all() {
            assert!(names.insert(bug.name), "two bugs are called {}", bug.name);
            assert!(bug.edits.iter().all(|edit| edit.put.contains(PLACEHOLDER)), "{} is always on", bug.name);
            assert!(docs.contains(&format!("`{}`", bug.name)), "the docs leave out {}", bug.name);
        }
    }
}
