//! Saved failures. One never takes the place of another.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use quorate_sim::{Outcome, Simulation};
use tempfile::NamedTempFile;

use super::{OutputFile, cannot_write, folder_of, warn};
use crate::exit::{Error, Result};

/// Three such parts and a seed stay well below the 255 bytes that a file's name may take.
const LONGEST_PART: usize = 60;

/// A folder that was found writable. It is created with the first failure.
#[derive(Debug)]
pub(crate) struct FailureFolder(PathBuf);

impl FailureFolder {
    pub(crate) fn reserve(folder: &Path) -> Result<Self> {
        let existing = folder.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
        draft_in(existing).map_err(|error| Error::usage(cannot_write(folder, error)))?;
        Ok(Self(folder.to_owned()))
    }

    /// Saves the run under a name made of its scenario, design, `invariant` and seed.
    pub(crate) fn save(&self, simulation: &Simulation, outcome: &Outcome, invariant: &str) -> Result<PathBuf> {
        let parts = [&simulation.scenario().name, simulation.design().name(), invariant].map(slug);
        let path = self.0.join(format!("{}-seed-{}.json", parts.join("-"), outcome.seed));
        let saved = fs::create_dir_all(&self.0).and_then(|()| save_near(&path, &failure_json(simulation, outcome)));
        saved.map_err(|error| Error::tool(cannot_write(&path, error)))
    }
}

/// A path that the user chose for one failure.
#[derive(Debug)]
pub(crate) struct FailureFile(OutputFile);

impl FailureFile {
    pub(crate) fn reserve(path: &Path) -> Result<Self> {
        OutputFile::reserve_any(path).map(Self)
    }

    /// Gives where it went: beside the chosen path, if that holds another failure or a scenario.
    pub(crate) fn save(self, simulation: &Simulation, outcome: &Outcome) -> Result<PathBuf> {
        let (chosen, json) = (self.0.path().to_owned(), failure_json(simulation, outcome));
        if !self.0.holds_scenario() {
            return self.0.write(json).map(|()| chosen);
        }
        let path = save_near(&chosen, &json).map_err(|error| Error::tool(cannot_write(&chosen, error)))?;
        if path != chosen {
            warn(format_args!("{} holds another scenario, so this one is in {}", chosen.display(), path.display()));
        }
        Ok(path)
    }
}

fn failure_json(simulation: &Simulation, outcome: &Outcome) -> String {
    simulation.saved_failure(outcome).to_json()
}

/// A hidden file with a new file's usual permissions, which vanishes unless it is persisted.
fn draft_in(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".quorate-").make_in(folder, |path| File::create_new(path))
}

/// Takes the first of `a.json`, `a-2.json` and so on that is free or already holds `json`.
fn save_near(wanted: &Path, json: &str) -> io::Result<PathBuf> {
    let mut draft = draft_in(folder_of(wanted))?;
    draft.write_all(json.as_bytes())?;
    draft.as_file().sync_all()?;
    let (mut path, mut number) = (wanted.to_owned(), 1);
    loop {
        match draft.persist_noclobber(&path) {
            Ok(_) => return Ok(path),
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => return Err(failure.error),
            Err(_) if path.is_file() && fs::read(&path).is_ok_and(|held| held == json.as_bytes()) => return Ok(path),
            Err(failure) => draft = failure.file,
        }
        number += 1;
        path = wanted.with_file_name(format!("{}-{number}.json", wanted.file_stem().unwrap_or_default().display()));
    }
}

/// Only letters, digits and hyphens, so that a name cannot leave its folder.
fn slug(name: &str) -> String {
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut slug = if words.is_empty() { "unnamed".to_owned() } else { words.join("-").to_ascii_lowercase() };
    slug.truncate(LONGEST_PART);
    slug
}
