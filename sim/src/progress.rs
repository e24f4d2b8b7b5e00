//! How far a run has come, for whoever waits for it.

use std::fmt::{self, Display};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

/// A run reports once in this many events.
pub(crate) const EVENTS_BETWEEN_REPORTS: u64 = 1024;

pub(crate) type Monitor = Arc<dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync>;

/// What [`Design::with_monitor`](crate::Design::with_monitor) is told of a run that is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The run's seed.
    pub seed: u64,
    /// The time that has passed in it, with the forming.
    pub simulated: Duration,
    /// Whether time zero is still to come.
    pub is_forming: bool,
    /// The frames, ticks and steps that it has handled.
    pub events: u64,
    /// The frames that are in flight, or wait for a paused process.
    pub waiting: u64,
}

impl Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { simulated, events, waiting, .. } = self;
        let stage = if self.is_forming { " and still forming" } else { "" };
        write!(f, "{:.3}s simulated{stage}, {events} events handled, {waiting} frames waiting", simulated.as_secs_f64())
    }
}
