//! Files that are not finished yet.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use tempfile::{Builder, NamedTempFile, TempPath};

/// A hidden file with a new file's usual permissions, which vanishes unless it is persisted.
///
/// A signal leaves it behind, so it must live only for a moment. What takes longer goes into a [`nameless_in`].
pub(super) fn hidden_in(folder: &Path) -> io::Result<NamedTempFile> {
    hidden().make_in(folder, |path| File::create_new(path))
}

/// A file that no folder lists, and that therefore vanishes however the program ends.
pub(super) fn nameless_in(folder: &Path) -> io::Result<File> {
    tempfile::tempfile_in(folder)
}

/// Puts what `nameless` holds on disk, under a hidden name that is ready to be renamed.
pub(super) fn name(nameless: File, folder: &Path) -> io::Result<TempPath> {
    link(&nameless, folder).or_else(|_| copy(nameless, folder))
}

#[cfg(target_os = "linux")]
fn link(nameless: &File, folder: &Path) -> io::Result<TempPath> {
    use rustix::fs::{AtFlags, CWD, linkat};
    use std::os::fd::AsRawFd;

    nameless.sync_all()?;
    let source = format!("/proc/self/fd/{}", nameless.as_raw_fd());
    let linked = hidden().make_in(folder, |path| Ok(linkat(CWD, &source, CWD, path, AtFlags::SYMLINK_FOLLOW)?))?;
    Ok(linked.into_temp_path())
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<TempPath> {
    Err(io::ErrorKind::Unsupported.into())
}

fn copy(mut nameless: File, folder: &Path) -> io::Result<TempPath> {
    let mut copy = hidden_in(folder)?;
    nameless.rewind()?;
    io::copy(&mut nameless, copy.as_file_mut())?;
    copy.as_file().sync_all()?;
    Ok(copy.into_temp_path())
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".quorate-");
    builder
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied() {
        let folder = tempfile::tempdir().unwrap();
        // What a file system without nameless files gives: one that has lost its name.
        let mut unlinked = hidden_in(folder.path()).unwrap().into_file();
        unlinked.write_all(b"whole").unwrap();
        assert_eq!(fs::read(name(unlinked, folder.path()).unwrap()).unwrap(), b"whole");
    }
}
