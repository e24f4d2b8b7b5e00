//! Files that are written whole or not at all.

use std::fmt::Display;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use quorate_sim::Scenario;

use super::streams;
use crate::exit::{Error, Result};
use crate::input::read_bounded;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// A path that was found writable. Nothing is created until it is written.
#[derive(Debug)]
pub(crate) struct OutputFile {
    path: PathBuf,
    destination: Destination,
}

#[derive(Debug)]
enum Destination {
    /// A regular file, behind any links, that a finished draft replaces.
    Regular(PathBuf),
    /// A device, pipe or open descriptor, which must stay what it is.
    Special(File),
    Stdout,
}

impl OutputFile {
    /// Call it before a long run. `-` is standard output. A scenario, a saved failure or a key is never replaced.
    pub(crate) fn reserve(path: &Path) -> Result<Self> {
        let file = Self::reserve_any(path)?;
        if file.holds_scenario() {
            return Err(Error::usage(cannot_write(
                path,
                "it holds a scenario or a saved failure, which would be lost",
            )));
        }
        Ok(file)
    }

    pub(super) fn reserve_any(path: &Path) -> Result<Self> {
        let destination = Destination::of(path).map_err(|error| Error::usage(cannot_write(path, error)))?;
        if matches!(destination, Destination::Stdout) {
            streams::claim_stdout();
        }
        let file = Self { path: path.to_owned(), destination };
        if file.contents().is_some_and(|bytes| is_key(&bytes)) {
            return Err(Error::usage(cannot_write(path, "it holds a key, which would be lost")));
        }
        Ok(file)
    }

    /// Whether both would end up in one place, however their paths are spelt.
    pub(crate) fn collides_with(&self, other: &Self) -> bool {
        match (&self.destination, &other.destination) {
            (Destination::Regular(one), Destination::Regular(other)) => one == other,
            (Destination::Stdout, Destination::Stdout) => true,
            _ => false,
        }
    }

    pub(super) fn holds_scenario(&self) -> bool {
        self.contents().is_some_and(|bytes| Scenario::parse(&bytes).is_ok())
    }

    /// What writing would replace.
    fn contents(&self) -> Option<Vec<u8>> {
        let Destination::Regular(path) = &self.destination else { return None };
        File::open(path).and_then(read_bounded).ok()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn write(self, contents: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(|out| Ok(out.write_all(contents.as_ref())))
    }

    /// Keeps what `fill` writes, unless it fails. Its inner result is that of its writes.
    pub(crate) fn write_with(self, fill: impl FnOnce(&mut dyn Write) -> Result<io::Result<()>>) -> Result<()> {
        let failed = |error| Error::tool(cannot_write(&self.path, error));
        let fill = |sink: &mut dyn Write| {
            let mut buffer = BufWriter::new(sink);
            match fill(&mut buffer)?.and_then(|()| buffer.flush()) {
                Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(failed(error)),
                _ => Ok(()),
            }
        };
        match self.destination {
            Destination::Stdout => fill(&mut io::stdout()),
            Destination::Special(mut file) => fill(&mut file),
            Destination::Regular(path) => {
                // On Linux no folder lists the draft, so it vanishes however the program ends.
                let mut draft = AtomicWriteFile::open(path).map_err(failed)?;
                fill(&mut draft)?;
                draft.commit().map_err(failed)
            }
        }
    }
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stdout);
        }
        let open = |path: &Path| OpenOptions::new().append(true).open(path);
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let folder = folder_of(&path).canonicalize()?;
            // `/dev/stdout` leads here, and may lead on to a regular file that the shell has open.
            if folder.ends_with("fd") && (folder.starts_with("/proc") || folder.starts_with("/dev")) {
                return if path.ends_with("1") { Ok(Self::Stdout) } else { open(&path).map(Self::Special) };
            }
            let Ok(link) = fs::read_link(&path) else { break };
            path = folder.join(link);
        }
        match open(&path) {
            Ok(file) if !file.metadata()?.is_file() => return Ok(Self::Special(file)),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let name = path.file_name().filter(|_| !path.to_string_lossy().ends_with(std::path::is_separator));
        let name = name.ok_or_else(|| io::Error::other("it does not name a file"))?;
        let path = folder_of(&path).canonicalize()?.join(name);
        AtomicWriteFile::open(&path)?.discard().map(|()| Self::Regular(path))
    }
}

/// 64 hexadecimal digits, in any encoding that a node reads. A build without real nodes must spare their keys too.
fn is_key(bytes: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let digits = text.trim_start_matches('\u{feff}').trim();
    digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(crate) fn cannot_write(path: &Path, cause: impl Display) -> String {
    format!("cannot write {}: {cause}", path.display())
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
