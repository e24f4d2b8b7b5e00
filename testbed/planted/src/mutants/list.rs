//! What cargo-mutants offers.

use std::path::PathBuf;
use std::process::Command;

use quorate_core::Rng;
use serde_json::Value;

use crate::{Result, copy, repository};

/// A line and a column, both from 1.
pub(super) type Place = (usize, usize);

#[derive(Clone)]
pub(super) struct Mutant {
    /// The name that switches it on.
    pub(super) switch: String,
    pub(super) description: String,
    pub(super) file: PathBuf,
    pub(super) function: (Place, Place),
    /// The text that `replacement` takes the place of.
    pub(super) span: (Place, Place),
    pub(super) replacement: String,
}

/// Every mutant inside a function of `consensus`, in the order of `sample`.
pub(super) fn shuffled(sample: u64) -> Result<Vec<Mutant>> {
    let mut list = Command::new(copy::cargo());
    list.args(["mutants", "--list", "--json", "--package", "quorate-core", "--file", "core/src/consensus/**"]);
    let output = list.current_dir(repository()).output().map_err(|error| format!("cannot run cargo: {error}"))?;
    let listed: Vec<Value> = serde_json::from_slice(&output.stdout).map_err(|_| {
        format!("`cargo mutants` listed nothing; is it installed?\n{}", String::from_utf8_lossy(&output.stderr))
    })?;
    let mut mutants: Vec<Mutant> = listed.iter().enumerate().filter_map(read).collect();
    Rng::new(sample, 0).shuffle(&mut mutants);
    Ok(mutants)
}

fn read((number, listed): (usize, &Value)) -> Option<Mutant> {
    let place = |at: &Value| Some((at["line"].as_u64()? as usize, at["column"].as_u64()? as usize));
    let span = |span: &Value| place(&span["start"]).zip(place(&span["end"]));
    Some(Mutant {
        switch: format!("m{number}"),
        description: listed["name"].as_str()?.trim_start_matches("core/src/consensus/").to_owned(),
        file: repository().join(listed["file"].as_str()?),
        function: span(&listed["function"]["span"])?,
        span: span(&listed["span"])?,
        replacement: listed["replacement"].as_str()?.to_owned(),
    })
}
