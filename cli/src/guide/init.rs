use std::path::PathBuf;

use crate::exit::{Error, Result, Status};
use crate::input::Context;
use crate::output::{OutputFile, note, plain};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to write it, or - for standard output
    #[arg(default_value = FILE_NAME)]
    file: PathBuf,
}

const FILE_NAME: &str = "scenario.json";

pub(crate) fn run(args: Args, context: &Context) -> Result<Status> {
    let path = if args.file.is_dir() { args.file.join(FILE_NAME) } else { args.file };
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        return Err(Error::usage(format!("{} already exists: name another file", path.display())));
    }
    OutputFile::reserve(&path)?.write(include_str!("starter.json"))?;
    if path.is_file() {
        note!("Wrote {}. Try:", plain(path.display()));
        note!("  {}", context.command("run").path(&path));
        note!("  {}", context.command("sweep").path(&path).flag("--protocol", "lww").flag("--seeds", 100));
    }
    Ok(Status::Sound)
}
