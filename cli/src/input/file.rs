//! What `FILE` and `PATH` may be: a file, a folder, `-`, or the name of something built in.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use quorate_core::settings::normalize_name;
use quorate_sim::Scenario;
use quorate_sim::scenario::{Builtin, ParseError};
use quorate_sim::scenario::{Place, ScenarioText, unknown_name};

use super::read::{cannot_read, read_bounded};
use crate::exit::{Error, Result};
use crate::output::warn;

/// A valid scenario, and where it came from.
#[derive(Debug)]
pub(crate) struct ScenarioFile {
    pub(crate) scenario: Scenario,
    pub(super) origin: Origin,
    source: Option<ScenarioText>,
}

#[derive(Debug)]
pub(super) enum Origin {
    Path(PathBuf),
    Builtin(Builtin),
    Stdin,
    Generated,
}

impl Origin {
    fn label(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Builtin(builtin) => builtin.name().to_owned(),
            Self::Stdin => "<stdin>".to_owned(),
            Self::Generated => "<generated>".to_owned(),
        }
    }

    fn error(&self, error: ParseError) -> Error {
        Error::InFile { file: self.label(), error: Box::new(error) }
    }
}

impl ScenarioFile {
    /// A file wins over a built-in scenario of the same name.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::read(Origin::Stdin, read_bounded(io::stdin()));
        }
        if path.is_dir() || matches!(path.try_exists(), Ok(false)) {
            return Builtin::find(&path.to_string_lossy()).map_or_else(|| Err(not_a_file(path)), Self::builtin);
        }
        Self::read(Origin::Path(path.to_owned()), File::open(path).and_then(read_bounded))
    }

    /// Like [`load`](Self::load), but a folder or a built-in group stands for all its scenarios.
    pub(crate) fn load_all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut files = Vec::new();
        for path in paths {
            let name = normalize_name(&path.to_string_lossy());
            let group = || Builtin::all().iter().filter(|builtin| builtin.group() == name);
            let before = files.len();
            if path.is_dir() {
                Self::load_folder(path, &mut BTreeSet::new(), &mut files)?;
            } else if !path.exists() && group().next().is_some() {
                files.extend(group().map(|&builtin| Self::builtin(builtin)).collect::<Result<Vec<_>>>()?);
            } else {
                files.push(Self::load(path)?);
            }
            if files.len() == before {
                return Err(Error::usage(format!("there is no .json file in {}", path.display())));
            }
        }
        Ok(files)
    }

    /// Links are followed. They may lead in a circle, so each folder is read once.
    fn load_folder(folder: &Path, seen: &mut BTreeSet<PathBuf>, files: &mut Vec<Self>) -> Result<()> {
        if !seen.insert(folder.canonicalize().map_err(|error| cannot_read(folder.display(), error))?) {
            return Ok(());
        }
        let listing = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = listing.map_err(|error| cannot_read(folder.display(), error))?;
        paths.sort_by_key(|path| (path.is_dir(), path.clone()));
        for path in paths {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            if name.starts_with('.') || name == "schema.json" {
                continue;
            }
            let is_scenario = name.ends_with(".json") || name.ends_with(".jsonc");
            match fs::metadata(&path) {
                Ok(target) if target.is_dir() => Self::load_folder(&path, seen, files)?,
                Ok(_) if is_scenario => files.push(Self::load(&path)?),
                Ok(_) => {}
                Err(error) if is_scenario || error.kind() == io::ErrorKind::PermissionDenied => {
                    return Err(cannot_read(path.display(), error));
                }
                Err(error) => warn(format_args!("skipping {}, a link that leads nowhere: {error}", path.display())),
            }
        }
        Ok(())
    }

    pub(crate) fn builtin(builtin: Builtin) -> Result<Self> {
        Self::read(Origin::Builtin(builtin), Ok(builtin.text().into()))
    }

    /// A scenario that has no file.
    pub(crate) fn generated(scenario: Scenario) -> Self {
        Self { scenario, origin: Origin::Generated, source: None }
    }

    fn read(origin: Origin, bytes: io::Result<Vec<u8>>) -> Result<Self> {
        let bytes = bytes.map_err(|error| cannot_read(origin.label(), error))?;
        let source = ScenarioText::new(&bytes).map_err(|error| origin.error(error))?;
        let scenario = source.scenario().map_err(|error| origin.error(error))?;
        Ok(Self { scenario, origin, source: Some(source) })
    }

    /// Its path or built-in name, for messages.
    pub(crate) fn label(&self) -> String {
        self.origin.label()
    }

    /// Bad input, with the line and column of `place`.
    pub(crate) fn error_at(&self, place: &Place, message: impl Display) -> Error {
        match &self.source {
            Some(source) => self.origin.error(source.error_at(place, message)),
            None => Error::usage(message),
        }
    }
}

fn not_a_file(path: &Path) -> Error {
    if path.is_dir() {
        return Error::usage(format!("{} is a folder, and this command takes one scenario", path.display()));
    }
    let with_extension = path.with_added_extension("json");
    if with_extension.is_file() {
        return Error::usage(format!(
            "there is no file {}: did you mean {}?",
            path.display(),
            with_extension.display()
        ));
    }
    let unknown =
        unknown_name("scenario", &path.to_string_lossy(), Builtin::all().iter().map(|builtin| builtin.name()));
    Error::usage(format!("{unknown}\nThere is no such file, and `list` shows the scenarios that are built in."))
}
