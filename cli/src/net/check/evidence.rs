use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use quorate_sim::scenario::Settings;
use quorate_sim::trace::Logs;
use serde::Deserialize;

use crate::exit::{Error, Result};
use crate::input::read_input;
use crate::output::warn;

const LARGEST_LOG_MIB: usize = 256;

/// Everything that the logs say.
#[derive(Default)]
pub(super) struct Evidence {
    pub(super) logs: Logs,
    /// For each design that a node ran, the settings of the first such node.
    pub(super) setups: BTreeMap<String, Settings>,
}

/// What `node` adds to a `start` line.
#[derive(Deserialize)]
struct Setup {
    protocol: String,
    settings: Settings,
}

impl Evidence {
    pub(super) fn read(paths: &[PathBuf]) -> Result<Self> {
        let (mut evidence, mut seen) = (Self::default(), BTreeSet::new());
        // A log that two patterns match would repeat every event.
        for path in paths.iter().filter(|&path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))) {
            let bytes = read_input(path, LARGEST_LOG_MIB)?;
            if bytes.trim_ascii().is_empty() {
                warn(format_args!("{} is empty", path.display()));
            }
            let added = evidence.logs.add(&bytes[..]);
            added.map_err(|error| Error::usage(format!("{}:{}: {}", path.display(), error.line, error.message)))?;
            evidence.take_setup(&bytes);
        }
        if evidence.logs.is_empty() {
            return Err(Error::usage(
                "the logs have no events of any node: give what each `quorate node --json` printed",
            ));
        }
        Ok(evidence)
    }

    fn take_setup(&mut self, log: &[u8]) {
        let setup = log.split(|&byte| byte == b'\n').find_map(|line| serde_json::from_slice(line).ok());
        if let Some(Setup { protocol, mut settings }) = setup {
            // No checker reads these, and a real referee's address means nothing to the simulator.
            settings.retain(|name, _| name != "downing" && name != "referee");
            self.setups.entry(protocol).or_insert(settings);
        }
    }
}
