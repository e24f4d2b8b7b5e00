//! The leader's part in leases. `replica/lease.rs` has the argument for their safety.

use std::collections::VecDeque;

use crate::Instant;

/// One member's stamps, on their way through the leader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamps {
    arrived: Option<Instant>,
    /// Stamps, each with the first round that was sent after it arrived. A slow leader has several rounds open, and if
    /// stamps took turns, each would wait two round trips and leases would lapse.
    waiting: VecDeque<(Instant, u64)>,
    confirmed: Option<Instant>,
    horizon: Instant,
}

impl Stamps {
    /// No earlier leader has confirmed, or will confirm, a stamp that was taken after `horizon`.
    pub(crate) fn new(horizon: Instant) -> Self {
        Self { arrived: None, waiting: VecDeque::new(), confirmed: None, horizon }
    }

    #[inline]
    pub(crate) fn arrived(&mut self, stamp: Instant, now: Instant) {
        (self.arrived, self.horizon) = (self.arrived.max(Some(stamp)), now);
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

    /// If the leader now proposes to remove the member, no stamp taken after this moment on its clock is ever confirmed:
    /// the round that would confirm a later one carries the proposal, and decides the removal first.
    pub(crate) fn horizon(&self) -> Instant {
        self.horizon
    }
}
