use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::path::Path;

use super::text::steers_terminals;

/// A command line to paste into a POSIX shell. It is safe to print as it is.
#[derive(Clone, Debug)]
pub(crate) struct ShellCommand(String);

impl ShellCommand {
    pub(crate) fn new(program: impl AsRef<OsStr>) -> Self {
        Self(quote(program.as_ref()))
    }

    pub(crate) fn arg(self, word: impl AsRef<OsStr>) -> Self {
        Self(format!("{} {}", self.0, quote(word.as_ref())))
    }

    pub(crate) fn flag(self, name: &str, value: impl Display) -> Self {
        self.arg(name).arg(value.to_string())
    }

    /// Adds a `--set` for each.
    pub(crate) fn settings<'a>(self, settings: impl IntoIterator<Item = (&'a String, &'a String)>) -> Self {
        settings.into_iter().fold(self, |command, (name, value)| command.flag("--set", format_args!("{name}={value}")))
    }

    /// Adds a path, in a form that cannot be taken for a flag.
    pub(crate) fn path(self, path: &Path) -> Self {
        if path.as_os_str().as_encoded_bytes().starts_with(b"-") {
            self.arg(Path::new(".").join(path))
        } else {
            self.arg(path)
        }
    }

    pub(crate) fn piped_to(self, reader: &Self) -> Self {
        Self(format!("{self} | {reader}"))
    }

    /// `comment` is our own text.
    pub(crate) fn with_comment(self, comment: &'static str) -> Self {
        Self(format!("{self}  # {comment}"))
    }
}

impl Display for ShellCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn quote(word: &OsStr) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "-_./,:=+@%".contains(c);
    match word.to_str() {
        Some(text) if !text.is_empty() && !text.starts_with('=') && text.chars().all(is_bare) => text.to_owned(),
        Some(text) if !text.contains(steers_terminals) => format!("'{}'", text.replace('\'', r"'\''")),
        // Bytes that cannot be shown are written as escapes.
        _ => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}
