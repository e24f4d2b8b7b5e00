/// Why some text is not a [`Node`](crate::Node), a [`Shard`](crate::explore::Shard) or a
/// [`Summary`](crate::explore::Summary), in a sentence.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(pub(crate) String);

/// Why a run could not be finished. A broken invariant is not one: it is in the [`Outcome`](crate::Outcome).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// The run was longer than [`Simulation::with_max_events`](crate::Simulation::with_max_events) allows.
    #[error("the run exceeded the limit of {limit} events")]
    #[non_exhaustive]
    TooManyEvents {
        /// The limit.
        limit: u64,
    },
    /// The protocol sent frames faster than they arrived.
    #[error("the run flooded the queue: more than {limit} frames were waiting at once")]
    #[non_exhaustive]
    Flooded {
        /// The limit.
        limit: u64,
    },
    /// Too much happened before time zero, until which observations are kept in memory.
    #[error("the cluster made more than {limit} observations before it had formed")]
    #[non_exhaustive]
    TooManyObservations {
        /// The limit.
        limit: u64,
    },
    /// The design's [monitor](crate::Design::with_monitor) stopped it.
    #[error("the run was stopped with {progress}")]
    #[non_exhaustive]
    Stopped {
        /// How far it had come.
        progress: crate::Progress,
    },
    /// A process could not be started, or a bridged program failed.
    #[error("{0}")]
    Driver(String),
}
