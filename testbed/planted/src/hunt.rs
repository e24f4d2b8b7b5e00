//! Runs the copy's `quorate`, and decides whether a failure is the bug's doing.

use std::fs::{self, File};
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use wait4::Wait4;

use crate::bugs::{Bug, Design};
use crate::copy::{self, Changes, SWITCH};
use crate::{Result, repository};

/// A bug shifts the timing of a run, which alone can bring out a limit of the design. So the control runs a failing
/// scenario under this many seeds, beginning with the one that failed.
const ALIBI_SEEDS: u64 = 200;
/// Ten times what a seed takes. A bug that needs more has a step that never returns.
const PATIENCE_FOR_EACH_SEED: Duration = Duration::from_millis(100);
const LEAST_PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Quorate {
    binary: PathBuf,
    folder: PathBuf,
}

/// A bug that the copy can switch on, and how to hunt it.
#[derive(Clone, Copy)]
pub(crate) struct Suspect<'a> {
    pub(crate) design: &'a str,
    pub(crate) name: &'a str,
    pub(crate) settings: &'a [&'a str],
    pub(crate) flags: &'a [&'a str],
}

pub(crate) struct Search {
    pub(crate) catch: Option<Catch>,
    /// Of the hunt alone, without the controls.
    pub(crate) cpu_seconds: f64,
    /// The result of its last stretch of seeds.
    pub(crate) summary: Value,
}

pub(crate) struct Catch {
    pub(crate) seed: u64,
    /// Those that the bug broke and the control never does.
    pub(crate) invariants: Vec<String>,
}

impl Suspect<'static> {
    pub(crate) fn of(design: &Design, bug: &Bug) -> Self {
        Self { design: design.name, name: bug.name, settings: bug.settings, flags: &[] }
    }
}

impl Quorate {
    /// Builds a copy with `changes` in the folder `name` of `target`. Failures are saved there too.
    pub(crate) fn build(name: &str, changes: &Changes, profile: &str) -> Result<Self> {
        let folder = repository().join("target").join(name);
        Ok(Self { binary: copy::build(&folder, changes, profile)?, folder })
    }

    /// The invariants that the design breaks with no bug, each with its number of runs.
    pub(crate) fn control(&self, design: &str, seeds: u64) -> Result<Vec<(String, u64)>> {
        Ok(broken(&self.hunt(&Suspect { design, name: "control", settings: &[], flags: &[] }, 0..seeds)?))
    }

    /// The result of hunting all of `seeds`.
    pub(crate) fn hunt(&self, suspect: &Suspect, seeds: Range<u64>) -> Result<Value> {
        Ok(self.summary(self.hunt_command(suspect).arg("--no-shrink"), seeds, suspect.name)?.0)
    }

    /// The lowest of `seeds` that shows the bug.
    pub(crate) fn catch(&self, suspect: &Suspect, mut seeds: Range<u64>) -> Result<Search> {
        let mut search = Search { catch: None, cpu_seconds: 0.0, summary: Value::Null };
        while search.catch.is_none() && !seeds.is_empty() {
            let mut hunt = self.hunt_command(suspect);
            let (summary, cpu_seconds) =
                self.summary(hunt.args(["--fail-fast", "--no-shrink"]), seeds.clone(), suspect.name)?;
            (search.cpu_seconds, search.summary) = (search.cpu_seconds + cpu_seconds, summary);
            let invariants: Vec<String> = broken(&search.summary).into_iter().map(|(name, _)| name).collect();
            let Some(first) = invariants.first() else { break };
            let seed = search.summary["invariants"][first]["first_seed"].as_u64().ok_or("a failure has no seed")?;

            let invariants = self.kept_without(suspect, seed, invariants)?;
            search.catch = (!invariants.is_empty()).then_some(Catch { seed, invariants });
            seeds.start = seed + 1;
        }
        Ok(search)
    }

    /// Those of `invariants` that the scenario of `seed` keeps with the bug switched off.
    fn kept_without(&self, suspect: &Suspect, seed: u64, mut invariants: Vec<String>) -> Result<Vec<String>> {
        let (scenario, _) = self.output(self.hunt_command(suspect).args(["--emit", &seed.to_string()]), 1)?;
        let file = self.folder.join(format!("{}.json", suspect.name));
        fs::write(&file, scenario).map_err(|error| format!("cannot write {}: {error}", file.display()))?;
        // Most alibis show in the first seed.
        for seeds in [seed..seed + 1, seed + 1..seed + ALIBI_SEEDS / 10, seed + ALIBI_SEEDS / 10..seed + ALIBI_SEEDS] {
            if !invariants.is_empty() {
                let mut sweep = Command::new(&self.binary);
                let innocent =
                    broken(&self.summary(sweep.env_remove(SWITCH).arg("sweep").arg(&file), seeds, "control")?.0);
                invariants.retain(|name| innocent.iter().all(|(other, _)| other != name));
            }
        }
        Ok(invariants)
    }

    fn hunt_command(&self, suspect: &Suspect) -> Command {
        let mut command = Command::new(&self.binary);
        command.env(SWITCH, suspect.name).args(["hunt", "--protocol", suspect.design]).args(suspect.flags);
        command.args(suspect.settings.iter().flat_map(|setting| ["--set", setting]));
        command
    }

    fn summary(&self, command: &mut Command, seeds: Range<u64>, label: &str) -> Result<(Value, f64)> {
        let failures = self.folder.join("failures").join(label);
        // Only the latest failures are of interest, and there may be none yet.
        _ = fs::remove_dir_all(&failures);
        command.args(["--json", "--seeds", &format!("{}..{}", seeds.start, seeds.end), "--out"]).arg(failures);
        let (output, cpu_seconds) = self.output(command, seeds.end - seeds.start)?;
        let summary = serde_json::from_slice::<Value>(&output).ok().filter(|it| it["invariants"].is_object());
        Ok((summary.ok_or(format!("{command:?} printed no summary"))?, cpu_seconds))
    }

    /// What `command` prints, and its CPU seconds. A run that could not finish is an error, never a catch.
    fn output(&self, command: &mut Command, seeds: u64) -> Result<(Vec<u8>, f64)> {
        let [printed, errors] = ["stdout", "stderr"].map(|name| self.folder.join(format!("{name}.txt")));
        let deadline = Instant::now() + LEAST_PATIENCE + PATIENCE_FOR_EACH_SEED.mul_f64(seeds as f64);
        let mut run = || {
            let mut child = command.stdout(File::create(&printed)?).stderr(File::create(&errors)?).spawn()?;
            loop {
                match child.try_wait4()? {
                    Some(used) => return std::io::Result::Ok((used, fs::read(&printed)?, fs::read(&errors)?)),
                    None if Instant::now() > deadline => child.kill()?,
                    None => std::thread::sleep(Duration::from_millis(10)),
                }
            }
        };
        let (used, printed, errors) =
            run().map_err(|error| format!("cannot run {}: {error}", self.binary.display()))?;
        match used.status.code() {
            Some(0 | 1) => Ok((printed, (used.rusage.utime + used.rusage.stime).as_secs_f64())),
            _ => Err(format!("the hunt ended with {}. {}", used.status, String::from_utf8_lossy(&errors).trim())),
        }
    }
}

fn broken(summary: &Value) -> Vec<(String, u64)> {
    let tallies = summary["invariants"].as_object().into_iter().flatten();
    let counts = tallies.filter_map(|(name, tally)| Some((name.clone(), tally["violated"].as_u64()?)));
    counts.filter(|&(_, runs)| runs > 0).collect()
}
