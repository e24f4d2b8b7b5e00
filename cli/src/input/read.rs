//! Reading that ends, however endless the input is.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use quorate_sim::scenario::limits;

use crate::exit::{Error, Result};

/// The whole of a file, or of standard input for `-`.
pub(crate) fn read_input(path: &Path, most_mib: usize) -> Result<Vec<u8>> {
    let most = most_mib << 20;
    let bytes = match path == "-" {
        true => read_past(most, io::stdin()),
        false => File::open(path).and_then(|file| read_past(most, file)),
    };
    match bytes.map_err(|error| cannot_read(path.display(), error))? {
        bytes if bytes.len() <= most => Ok(bytes),
        _ => Err(cannot_read(path.display(), format_args!("it is larger than the limit of {most_mib} MiB"))),
    }
}

/// A scenario, or just enough beyond the limit for the parser to refuse it.
pub(crate) fn read_bounded(input: impl Read) -> io::Result<Vec<u8>> {
    read_past(limits::FILE_BYTES, input)
}

fn read_past(limit: usize, input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limit as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

pub(super) fn cannot_read(what: impl Display, cause: impl Display) -> Error {
    Error::usage(format!("cannot read {what}: {cause}"))
}
