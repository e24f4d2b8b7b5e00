use std::time::Duration;

use quorate_core::{Capabilities, OwnCommand};

/// raft counts time in ticks, and a leader sends a heartbeat with each.
pub(crate) const TICK: Duration = Duration::from_millis(250);
/// The shortest election timeout. The longest is twice that.
pub(crate) const ELECTION_TICKS: u32 = 8;
/// Above two election timeouts, by when a leader that hears nobody has stepped down.
pub(crate) const EVICTION_TICKS: u32 = 20;
pub(crate) const LEAVE_TICKS: u32 = 120;

pub(crate) fn capabilities() -> Capabilities {
    let mut capabilities = Capabilities::default();
    capabilities.leader = true;
    capabilities.graceful_leave = true;
    capabilities.incarnations = true;
    capabilities.disk = true;
    capabilities.durable_members = true;
    capabilities.commands = vec![OwnCommand::new(crate::WRITE)];
    capabilities.timing.heartbeat = TICK;
    capabilities.timing.unreachable_after = TICK * ELECTION_TICKS;
    capabilities.timing.down_after = TICK * EVICTION_TICKS;
    capabilities.timing.leave_deadline = TICK * LEAVE_TICKS;
    capabilities
}
