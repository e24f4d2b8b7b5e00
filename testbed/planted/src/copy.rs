//! A copy of the repository with every bug in it, each behind a switch, so that one build serves them all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::Result;
use crate::bugs::{DESIGNS, PLACEHOLDER};

/// Names the one bug that is switched on.
pub(crate) const SWITCH: &str = "QUORATE_PLANTED";

/// The new text of each file that differs in the copy, by its path in the repository.
fn plant(repository: &Path) -> Result<BTreeMap<PathBuf, String>> {
    let read = |path: &Path| match fs::read_to_string(path) {
        Ok(text) => Ok(text.replace("\r\n", "\n")),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    };
    let root = repository.join("core/src/lib.rs");
    let mut files = BTreeMap::from([(root.clone(), read(&root)? + &switch())]);
    for design in DESIGNS {
        for bug in design.all_bugs() {
            for edit in bug.edits {
                let path = repository.join(design.folder).join(edit.file);
                let text = files.remove(&path).map_or_else(|| read(&path), Ok)?;
                let count = text.matches(edit.find).count();
                if count != 1 {
                    let (name, file, find) = (bug.name, path.display(), edit.find);
                    return Err(format!("{name}: {file} must have this text once, and has it {count} times:\n{find}"));
                }
                let put = edit.put.replace(PLACEHOLDER, &format!("crate::planted({:?})", bug.name));
                files.insert(path, text.replace(edit.find, &put));
            }
        }
    }
    Ok(files)
}

fn switch() -> String {
    format!(
        "
fn planted(bug: &str) -> bool {{
    static ON: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    ON.get_or_init(|| std::env::var({SWITCH:?}).unwrap_or_default()) == bug
}}
"
    )
}

/// Makes `to` equal to `from` but for `changed`. Files that are equal already keep their times, which spares a build.
fn mirror(from: &Path, to: &Path, changed: &BTreeMap<PathBuf, String>) -> io::Result<()> {
    if !from.is_dir() {
        let bytes = changed.get(from).map_or_else(|| fs::read(from), |text| Ok(text.clone().into_bytes()))?;
        return if fs::read(to).is_ok_and(|old| old == bytes) { Ok(()) } else { fs::write(to, bytes) };
    }
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(to)? {
        let entry = entry?;
        if !from.join(entry.file_name()).exists() {
            if entry.file_type()?.is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) }?;
        }
    }
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let is_source = !["target", "node_modules", "reports"].iter().any(|skipped| name == *skipped)
            && !name.to_string_lossy().starts_with('.');
        if is_source && from.join(&name).exists() {
            mirror(&from.join(&name), &to.join(&name), changed)?;
        }
    }
    Ok(())
}

/// Builds the copy's `quorate` under `folder`, and returns its path.
pub(crate) fn build(repository: &Path, folder: &Path, profile: &str) -> Result<PathBuf> {
    let (source, target) = (folder.join("source"), folder.join("build"));
    mirror(repository, &source, &plant(repository)?)
        .map_err(|error| format!("cannot copy the sources to {}: {error}", source.display()))?;
    let status = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["build", "--package", "quorate", "--no-default-features", "--profile", profile, "--target-dir"])
        .arg(&target)
        .current_dir(&source)
        .status()
        .map_err(|error| format!("cannot run cargo: {error}"))?;
    if !status.success() {
        return Err(format!("the copy in {} does not build", source.display()));
    }
    let binaries = target.join(if profile == "dev" { "debug" } else { profile });
    Ok(binaries.join(format!("quorate{}", env::consts::EXE_SUFFIX)))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::bugs::Design;
    use crate::repository;

    #[test]
    fn every_text_to_find_occurs_exactly_once() {
        if let Err(error) = plant(repository()) {
            panic!(
                "a planted bug no longer fits the protocol; bring it up to date in testbed/planted/src/bugs.\n{error}"
            );
        }
    }

    #[test]
    fn every_bug_has_a_switch_of_its_own_and_a_place_in_the_docs() {
        let docs = fs::read_to_string(repository().join("docs/planted-bugs.md")).unwrap();
        let mut names = BTreeSet::new();
        for bug in DESIGNS.iter().flat_map(Design::all_bugs) {
            assert!(names.insert(bug.name), "two bugs are called {}", bug.name);
            assert!(bug.edits.iter().all(|edit| edit.put.contains(PLACEHOLDER)), "{} is always on", bug.name);
            assert!(docs.contains(&format!("`{}`", bug.name)), "the docs leave out {}", bug.name);
        }
    }
}
