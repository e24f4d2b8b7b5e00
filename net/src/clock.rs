//! The two clocks of a step. Leases rest on the monotonic one, so it must go on while the machine sleeps.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use quorate_core::{Instant, Now, WallTime};

pub(crate) fn now() -> Now {
    // In this order, a pause between the two readings cannot date a stale decision after the pause.
    let wall = WallTime::from_micros(unix_time().as_micros() as i64);
    Now { wall, monotonic: monotonic() }
}

pub(crate) fn monotonic() -> Instant {
    Instant::ZERO + uptime()
}

pub(crate) fn system_time(wall: WallTime) -> SystemTime {
    UNIX_EPOCH + wall.since(WallTime::default())
}

/// The generation of fences for a founding or recovery now: Unix time in milliseconds.
pub(crate) fn generation() -> u64 {
    unix_time().as_millis() as u64
}

fn unix_time() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

#[cfg(unix)]
fn uptime() -> Duration {
    use rustix::time::{ClockId, clock_gettime};
    #[cfg(any(target_os = "linux", target_os = "android", target_os = "openbsd"))]
    let reading = clock_gettime(ClockId::Boottime);
    // On macOS this counts sleep, unlike the clock behind `std::time::Instant`.
    #[cfg(not(any(target_os = "linux", target_os = "android", target_os = "openbsd")))]
    let reading = clock_gettime(ClockId::Monotonic);
    Duration::new(reading.tv_sec as u64, reading.tv_nsec as u32)
}

#[cfg(not(unix))]
fn uptime() -> Duration {
    static ORIGIN: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    ORIGIN.elapsed()
}
