mod expectations;
mod hunts;
mod shards;
mod sweeps;
