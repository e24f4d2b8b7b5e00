use quorate_sim::Simulation;

use crate::exit::{Error, Result};

/// The page that `--html` writes for one seed.
pub(crate) fn render(_simulation: &Simulation, _seed: u64) -> Result<String> {
    Err(Error::tool("--html is not built yet"))
}
