//! The command line.

use crate::Result;
use crate::bugs::{Bug, DESIGNS, Design};

pub(crate) const USAGE: &str = "\
Usage: cargo run -p quorate-planted -- [--seeds N] [--profile NAME] [BUG...]

  --seeds N       Give up on a bug after N seeds [default: 100000]
  --profile NAME  The cargo profile for the copy [default: release]
  BUG...          Hunt only these; docs/planted-bugs.md lists them

Exit status: 0 all were caught, 1 one survived, 2 bad usage, 3 the build or a hunt failed.";

pub(crate) struct Options {
    pub(crate) seeds: u64,
    pub(crate) profile: String,
    names: Vec<String>,
}

impl Options {
    /// `None` asks for the usage.
    pub(crate) fn parse(mut words: impl Iterator<Item = String>) -> Result<Option<Self>> {
        let mut options = Self { seeds: 100_000, profile: "release".to_owned(), names: Vec::new() };
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or(format!("{word} needs a value"));
            match word.as_str() {
                "--help" | "-h" => return Ok(None),
                "--profile" => options.profile = value()?,
                "--seeds" => {
                    let text = value()?;
                    let seeds = text.parse().ok().filter(|&seeds| seeds > 0);
                    options.seeds = seeds.ok_or(format!("--seeds needs a whole number above 0, not {text:?}"))?;
                }
                name if DESIGNS.iter().flat_map(Design::all_bugs).any(|bug| bug.name == name) => {
                    options.names.push(word);
                }
                _ => return Err(format!("{word:?} is neither an option nor a planted bug")),
            }
        }
        Ok(Some(options))
    }

    pub(crate) fn choose(&self, design: &Design) -> Vec<&'static Bug> {
        if self.names.is_empty() {
            return design.bugs.iter().collect();
        }
        design.all_bugs().filter(|bug| self.names.iter().any(|name| name == bug.name)).collect()
    }
}
