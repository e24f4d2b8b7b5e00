use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use quorate_net::Key;

use crate::exit::{Error, Result, Status};
use crate::output::{cannot_write, folder_of, print_raw};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Write the key to a new file that only you can read
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let line = Key::generate().map_err(Error::tool)?.to_hex() + "\n";
    match args.out.filter(|path| path != "-") {
        None => print_raw(&line),
        Some(path) => save(&path, &line).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => Error::usage(format!("{} exists, and a key is never replaced", path.display())),
            _ => Error::usage(cannot_write(&path, error)),
        })?,
    }
    Ok(Status::Sound)
}

fn save(path: &Path, line: &str) -> io::Result<()> {
    // A temporary file is private from the start.
    let mut draft = tempfile::NamedTempFile::new_in(folder_of(path).canonicalize()?)?;
    draft.write_all(line.as_bytes())?;
    draft.persist_noclobber(path)?.sync_all()
}
