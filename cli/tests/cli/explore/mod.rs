mod expectations;
mod hunts;
mod shards;
#[cfg(target_os = "linux")]
mod stopping;
mod sweeps;
