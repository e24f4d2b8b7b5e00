//! A copy of the repository with every bug in it, each behind a switch, so that one build serves them all.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use serde_json::Value;

use crate::{Result, repository};

/// Names the bugs that are switched on, with commas between them.
pub(crate) const SWITCH: &str = "QUORATE_PLANTED";

/// The new text of each file that differs in the copy, by its path in the repository.
pub(crate) type Changes = BTreeMap<PathBuf, String>;

pub(crate) fn read(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(text.replace("\r\n", "\n")),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}

pub(crate) fn cargo() -> OsString {
    env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

fn switch() -> String {
    format!(
        "
fn planted(bug: &str) -> bool {{
    static ON: std::sync::OnceLock<Vec<String>> = std::sync::OnceLock::new();
    let names = || std::env::var({SWITCH:?}).unwrap_or_default().split_terminator(',').map(str::to_owned).collect();
    ON.get_or_init(names).iter().any(|name| name == bug)
}}
"
    )
}

/// Makes `to` equal to `from` but for `changed`. Files that are equal already keep their times, which spares a build.
fn mirror(from: &Path, to: &Path, changed: &Changes) -> io::Result<()> {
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

/// Brings the copy under `folder` up to date, and gives the cargo command `verb` for it.
fn cargo_in_copy(folder: &Path, changes: &Changes, verb: &str) -> Result<Command> {
    let (source, root) = (folder.join("source"), repository().join("core/src/lib.rs"));
    let mut changes = changes.clone();
    changes.insert(root.clone(), read(&root)? + &switch());
    mirror(repository(), &source, &changes)
        .map_err(|error| format!("cannot copy the sources to {}: {error}", source.display()))?;
    let mut command = Command::new(cargo());
    command.current_dir(source).arg(verb).arg("--target-dir").arg(folder.join("build"));
    Ok(command)
}

/// The compiler's errors in the copy's `core`.
pub(crate) fn check_core(folder: &Path, changes: &Changes) -> Result<Vec<Value>> {
    let mut check = cargo_in_copy(folder, changes, "check")?;
    check.args(["--package", "quorate-core", "--message-format", "json"]);
    let output = check.output().map_err(|error| format!("cannot run cargo: {error}"))?;
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    Ok(lines.map(|mut line| line["message"].take()).filter(|message| message["level"] == "error").collect())
}

/// Builds the copy's `quorate` under `folder`, and returns its path.
pub(crate) fn build(folder: &Path, changes: &Changes, profile: &str) -> Result<PathBuf> {
    let mut build = cargo_in_copy(folder, changes, "build")?;
    build.args(["--package", "quorate", "--no-default-features", "--profile", profile]);
    if !build.status().map_err(|error| format!("cannot run cargo: {error}"))?.success() {
        return Err(format!("the copy in {} does not build", folder.display()));
    }
    let binaries = folder.join("build").join(if profile == "dev" { "debug" } else { profile });
    Ok(binaries.join(format!("quorate{}", env::consts::EXE_SUFFIX)))
}
