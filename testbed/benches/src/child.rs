//! Everything is measured as a child process, so that all contenders are timed the same way.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use quorate_sim::Scenario;
use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

use crate::Result;

pub(crate) struct Programs {
    quorate: PathBuf,
    scratch: TempDir,
}

/// What one child cost, and what it printed.
pub(crate) struct Cost {
    pub(crate) cpu_seconds: f64,
    pub(crate) wall_seconds: f64,
    pub(crate) peak_mib: f64,
    pub(crate) output: Value,
}

impl Cost {
    pub(crate) fn stat(&self, name: &str) -> f64 {
        self.output["stats"][name].as_f64().unwrap_or(f64::NAN)
    }
}

impl Programs {
    pub(crate) fn build() -> Result<Self> {
        cargo(Path::new(env!("CARGO_MANIFEST_DIR")), &["--package", "quorate"])?;
        Ok(Self { quorate: quorate_path()?, scratch: TempDir::new()? })
    }

    /// The same, with `quorate` as it was at `commit`.
    pub(crate) fn build_at(commit: &str) -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let folder = root.join("target/earlier").join(commit);
        if !folder.exists() {
            succeed(Command::new("git").args(["clone", "--quiet"]).args([&root, &folder]))?;
            succeed(Command::new("git").current_dir(&folder).args(["checkout", "--quiet", commit]))?;
        }
        cargo(&folder, &["--package", "quorate", "--target-dir", "target"])?;
        Ok(Self { quorate: folder.join("target/release/quorate"), scratch: TempDir::new()? })
    }

    /// Builds the peers, and returns their program.
    pub(crate) fn peers(&self) -> Result<PathBuf> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("peers");
        cargo(&folder, &["--target-dir", "target"])?;
        Ok(folder.join("target/release/peers"))
    }

    /// Runs `quorate ARGUMENTS --json`, in a folder where `scenario.json` is `scenario`.
    pub(crate) fn quorate(&self, arguments: &str, scenario: Option<&Scenario>) -> Result<Cost> {
        if let Some(scenario) = scenario {
            std::fs::write(self.scratch.path().join("scenario.json"), scenario.to_json())?;
        }
        measure(Command::new(&self.quorate).current_dir(&self.scratch).args(arguments.split(' ')).arg("--json"))
    }
}

pub(crate) fn quorate_path() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("../release/quorate"))
}

fn cargo(folder: &Path, arguments: &[&str]) -> Result<()> {
    succeed(Command::new(env!("CARGO")).current_dir(folder).args(["build", "--release"]).args(arguments))
}

fn succeed(command: &mut Command) -> Result<()> {
    if command.status()?.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

pub(crate) fn measure(command: &mut Command) -> Result<Cost> {
    let started = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut printed = String::new();
    child.stdout.take().ok_or("no output")?.read_to_string(&mut printed)?;
    let used = child.wait4()?;
    if !used.status.success() {
        return Err(format!("{command:?} ended with {}", used.status).into());
    }
    let wall_seconds = started.elapsed().as_secs_f64();
    Ok(Cost {
        cpu_seconds: (used.rusage.utime + used.rusage.stime).as_secs_f64(),
        wall_seconds,
        peak_mib: used.rusage.maxrss as f64 / f64::from(1 << 20),
        output: serde_json::from_str(&printed).unwrap_or_default(),
    })
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median and the range, as in `2.0 (1.5 to 3.1)`.
pub(crate) fn spread(mut samples: Vec<f64>, decimals: usize) -> String {
    samples.sort_by(f64::total_cmp);
    let [least, median, most] = [0, samples.len() / 2, samples.len() - 1].map(|index| samples[index]);
    format!("{median:.decimals$} ({least:.decimals$} to {most:.decimals$})")
}
