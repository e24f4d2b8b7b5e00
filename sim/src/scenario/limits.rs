//! The most that a scenario may ask for. A later release may raise these.

use std::time::Duration;

/// The size of a file.
pub const FILE_BYTES: usize = 16 << 20;
/// Lists and objects inside one another.
pub(super) const NESTING: usize = 64;
/// The entries of any one list or object.
pub(super) const ENTRIES: usize = 100_000;
/// The keys and values of a whole file. It bounds the memory that reading takes.
pub(super) const VALUES: usize = 4_000_000;
/// The initial nodes and those that steps start.
pub const NODES: u32 = 10_000;
/// Steps, with repeats expanded and `chaos` included.
pub const STEPS: u32 = 100_000;
/// The names of nodes, roles and items in all steps, with repeats expanded. A step of `chaos` counts as naming every node.
pub const NAMES: u64 = 4_000_000;
/// Singletons and shards together.
pub const WORK_ITEMS: u32 = 100_000;
/// The data of one `command`, as JSON.
pub const DATA_BYTES: usize = 4_096;
/// From time zero until the run ends.
pub const SIMULATED: Duration = Duration::from_secs(30 * 86_400);
/// The highest seed. JavaScript reads every number up to it exactly.
pub const SEED: u64 = (1 << 53) - 1;
