//! Runs the copy's `quorate`, and decides whether a failure is the planted bug's doing.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::Result;
use crate::bugs::{Bug, Design};
use crate::copy::SWITCH;

/// A bug shifts the timing of a run, which alone can bring out a limit of the design. So the control runs a failing
/// scenario under this many seeds, beginning with the one that failed.
const ALIBI_SEEDS: u64 = 200;

pub(crate) struct Quorate {
    binary: PathBuf,
    folder: PathBuf,
}

pub(crate) struct Catch {
    pub(crate) seed: u64,
    /// Those that the bug broke and the control never does.
    pub(crate) invariants: Vec<String>,
}

impl Quorate {
    /// Failures are saved under `folder`.
    pub(crate) fn new(binary: PathBuf, folder: PathBuf) -> Self {
        Self { binary, folder }
    }

    /// The invariants that the design breaks with no bug, each with its number of runs.
    pub(crate) fn control(&self, design: &Design, seeds: u64) -> Result<Vec<(String, u64)>> {
        let mut hunt = self.command("hunt", design, &[]);
        Ok(broken(&self.summary(hunt.arg("--no-shrink"), 0..seeds, "control")?))
    }

    /// The lowest seed below `limit` that shows the bug.
    pub(crate) fn catch(&self, design: &Design, bug: &Bug, limit: u64) -> Result<Option<Catch>> {
        let mut next = 0;
        while next < limit {
            let mut hunt = self.command("hunt", design, bug.settings);
            hunt.env(SWITCH, bug.name).args(["--fail-fast", "--no-shrink"]);
            let summary = self.summary(&mut hunt, next..limit, bug.name)?;
            let mut invariants: Vec<String> = broken(&summary).into_iter().map(|(name, _)| name).collect();
            let Some(first) = invariants.first() else { break };
            let seed = summary["invariants"][first]["first_seed"].as_u64().ok_or("a failure has no seed")?;

            let innocent = self.broken_without(design, bug, seed)?;
            invariants.retain(|name| innocent.iter().all(|(other, _)| other != name));
            if !invariants.is_empty() {
                return Ok(Some(Catch { seed, invariants }));
            }
            next = seed + 1;
        }
        Ok(None)
    }

    /// What the scenario of `seed` breaks with the bug switched off.
    fn broken_without(&self, design: &Design, bug: &Bug, seed: u64) -> Result<Vec<(String, u64)>> {
        let scenario = output(self.command("hunt", design, bug.settings).args(["--emit", &seed.to_string()]))?;
        let file = self.folder.join(format!("{}.json", bug.name));
        fs::write(&file, scenario).map_err(|error| format!("cannot write {}: {error}", file.display()))?;
        let mut sweep = self.command("sweep", design, bug.settings);
        Ok(broken(&self.summary(sweep.arg(file), seed..seed + ALIBI_SEEDS, "control")?))
    }

    fn command(&self, verb: &str, design: &Design, settings: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.env_remove(SWITCH).args([verb, "--protocol", design.name]);
        command.args(settings.iter().flat_map(|setting| ["--set", setting]));
        command
    }

    fn summary(&self, command: &mut Command, seeds: Range<u64>, label: &str) -> Result<Value> {
        let failures = self.folder.join("failures").join(label);
        // Only the latest failures are of interest, and there may be none yet.
        _ = fs::remove_dir_all(&failures);
        command.args(["--json", "--seeds", &format!("{}..{}", seeds.start, seeds.end), "--out"]).arg(failures);
        let summary = serde_json::from_slice::<Value>(&output(command)?).ok();
        summary.filter(|summary| summary["invariants"].is_object()).ok_or(format!("{command:?} printed no summary"))
    }
}

/// A run that could not finish is an error, never a catch.
fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    match output.status.code() {
        Some(0 | 1) => Ok(output.stdout),
        _ => Err(format!("{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr))),
    }
}

fn broken(summary: &Value) -> Vec<(String, u64)> {
    let tallies = summary["invariants"].as_object().into_iter().flatten();
    let counts = tallies.filter_map(|(name, tally)| Some((name.clone(), tally["violated"].as_u64()?)));
    counts.filter(|&(_, runs)| runs > 0).collect()
}
