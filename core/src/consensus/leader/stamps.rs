//! The leader's part in leases. `replica/lease.rs` has the argument for their safety.

use std::collections::VecDeque;

use crate::Instant;

/// One member's stamps, on their way through the leader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stamps {
    arrived: Option<Instant>,
    /// Stamps, each with the first round that was sent after it arrived. A slow leader has several rounds open, and if
    /// stamps took turns, each would wait two round trips and leases would lapse.
    waiting: VecDeque<(Instant, u64)>,
    confirmed: Option<Instant>,
}

impl Stamps {
    #[inline]
    pub(crate) fn arrived(&mut self, stamp: Instant) {
        self.arrived = self.arrived.max(Some(stamp));
    }

    /// A quorum has answered the round `quorate`, and the round `outgoing` is about to be sent.
    #[inline]
    pub(crate) fn advance(&mut self, quorate: u64, outgoing: u64) {
        while let Some((stamp, _)) = self.waiting.pop_front_if(|(_, round)| *round <= quorate) {
            self.confirmed = self.confirmed.max(Some(stamp));
        }
        if let Some(stamp) = self.arrived.take() {
            self.waiting.push_back((stamp, outgoing));
        }
    }

    pub(crate) fn confirmed(&self) -> Option<Instant> {
        self.confirmed
    }
}
