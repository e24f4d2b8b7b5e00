use crate::{Instant, Timing};

/// The two deadlines of a leave handshake, on the leaver's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Departure {
    pub(crate) began_at: Instant,
    /// Work still held is revoked here, so that the leaver is removed while it can still take part.
    pub(crate) revoke_at: Instant,
    /// The leaver stops here, removed or not.
    pub(crate) give_up_at: Instant,
}

impl Departure {
    pub(crate) fn begin(now: Instant, timing: &Timing) -> Self {
        Self { began_at: now, revoke_at: now + timing.release_deadline(), give_up_at: now + timing.leave_deadline }
    }

    pub(crate) fn next_deadline(&self, now: Instant) -> Instant {
        if now < self.revoke_at { self.revoke_at } else { self.give_up_at }
    }
}
