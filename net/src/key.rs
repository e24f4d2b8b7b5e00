use std::fmt::{self, Debug};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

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

    /// Reads a file that holds one key, in UTF-8 or UTF-16.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, KeyError> {
        let read = || {
            let mut bytes = Vec::new();
            File::open(&path)?.take(LONGEST_FILE).read_to_end(&mut bytes)?;
            decode_text(&bytes).parse().map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
        };
        read().map_err(|cause| KeyError::File { path: path.as_ref().to_owned(), cause })
    }

    /// The key as text. There is no `Display`, so that it does not end up in a log by accident.
    pub fn to_hex(&self) -> String {
        self.0.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub(crate) fn bytes(&self) -> &[u8; KEY_BYTES] {
        &self.0
    }
}

/// Windows PowerShell writes redirected output as UTF-16.
fn decode_text(bytes: &[u8]) -> String {
    let unit = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8_lossy(bytes).into_owned(),
    };
    String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
}

impl FromStr for Key {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let malformed = |reason: &str| KeyError::Malformed(reason.to_owned());
        let digits = text.trim_start_matches('\u{feff}').trim().chars().map(|c| c.to_digit(16).map(|d| d as u8));
        let digits: Vec<u8> = digits.collect::<Option<_>>().ok_or_else(|| malformed("it has other characters"))?;
        match digits.len() {
            0 => Err(malformed("it is empty")),
            count if count != 2 * KEY_BYTES => Err(malformed(&format!("it has {count} digits"))),
            _ if digits.iter().all(|&digit| digit == 0) => Err(malformed("it is all zeros")),
            _ => Ok(Self(std::array::from_fn(|index| digits[2 * index] << 4 | digits[2 * index + 1]))),
        }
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
