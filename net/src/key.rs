use std::fmt::{self, Debug};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use hex::FromHex;

const KEY_BYTES: usize = 32;
const LONGEST_FILE: u64 = 4096;

/// The secret that all members of a cluster share. As text it is 64 hexadecimal digits.
///
/// Whoever has it can join the cluster, read its traffic as a member, and command its nodes.
#[derive(Clone)]
pub struct Key([u8; KEY_BYTES]);

/// Why there is no [`Key`]. No message quotes any of the key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    /// The text is not a key, for this reason.
    #[error("not a key: {0}; a key is 64 hexadecimal digits, as `quorate keygen` prints")]
    Malformed(String),
    /// The file could not be read, or holds no key.
    #[error("cannot use the key file {}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: io::Error,
    },
}

impl Key {
    /// What nodes without a key use in its place, so that there is one transport. It protects nothing.
    pub(crate) const OPEN: Self = Self([0; KEY_BYTES]);

    /// A new key from the operating system's generator.
    pub fn generate() -> io::Result<Self> {
        let mut bytes = [0; KEY_BYTES];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        Ok(Self(bytes))
    }

    /// Reads a file that holds one key, in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, KeyError> {
        let read = || {
            let mut bytes = Vec::new();
            File::open(&path)?.take(LONGEST_FILE).read_to_end(&mut bytes)?;
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            text.parse().map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
        };
        read().map_err(|cause| KeyError::File { path: path.as_ref().to_owned(), cause })
    }

    /// The key as text. There is no `Display`, so that it does not end up in a log by accident.
    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }

    pub(crate) fn bytes(&self) -> &[u8; KEY_BYTES] {
        &self.0
    }
}

impl FromStr for Key {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let digits = text.trim_start_matches('\u{feff}').trim();
        Err(KeyError::Malformed(match <[u8; KEY_BYTES]>::from_hex(digits) {
            Ok(bytes) if bytes == Self::OPEN.0 => "it is all zeros".to_owned(),
            Ok(bytes) => return Ok(Self(bytes)),
            Err(_) if digits.is_empty() => "it is empty".to_owned(),
            Err(_) if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) => format!("it has {} digits", digits.len()),
            Err(_) => "it has other characters".to_owned(),
        }))
    }
}

impl Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_survives_the_ways_that_files_are_saved() {
        let (key, file) = (Key::generate().unwrap(), tempfile::NamedTempFile::new().unwrap());
        let text = format!("\u{feff} {}\r\n", key.to_hex().to_uppercase());
        let utf16 = |unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
        for bytes in [text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            std::fs::write(&file, bytes).unwrap();
            assert_eq!(Key::from_file(&file).unwrap().0, key.0);
        }
    }

    #[test]
    fn what_is_no_key_is_refused_with_the_cause() {
        let zeros = "0".repeat(64);
        for (text, cause) in [("\n", "empty"), ("abc", "3 digits"), ("hunter2", "other characters"), (&zeros, "zeros")]
        {
            let error = text.parse::<Key>().unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains(text), "{error}");
        }
    }
}
