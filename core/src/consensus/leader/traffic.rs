//! How much one view may change. Each changed entry goes to every member twice, as a proposal and as a decision, and
//! each joiner is sent the whole view. The leader's rounds queue behind all of that.

use std::time::Duration;

use crate::consensus::frames::{AgreedView, Entry};
use crate::{Address, Timing, wire};

/// Two thirds of 1 Gbit/s, in bytes for each microsecond.
const USUAL_RATE: u128 = 80;

/// The bytes that one view may cost the leader: a heartbeat's worth at the usual rate, or more on a faster link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Allowance {
    doublings: u8,
    /// The last draft had no room left for a joiner.
    pub(super) was_spent: bool,
}

impl Allowance {
    /// For the next draft. It doubles for as long as full views are answered quickly.
    pub(super) fn renew(&mut self, round_trip: Duration, timing: &Timing) -> u128 {
        let has_more_room = self.was_spent && round_trip < timing.heartbeat / 8;
        self.doublings = if has_more_room { (self.doublings + 1).min(16) } else { 0 };
        (timing.heartbeat.as_micros() * USUAL_RATE) << self.doublings
    }
}

/// What a draft will cost so far.
pub(super) struct Traffic {
    allowance: u128,
    members: u128,
    changed_bytes: u128,
    joiners: u128,
    /// Measured at the first admission, since most drafts have none.
    view_bytes: u128,
}

impl Traffic {
    pub(super) fn new(allowance: u128, members: usize) -> Self {
        Self { allowance, members: members as u128, changed_bytes: 0, joiners: 0, view_bytes: 0 }
    }

    pub(super) fn add<A: Address>(&mut self, view: &AgreedView<A>, entry: &Entry<A>) {
        self.changed_bytes += wire::encoded_len(entry) as u128;
        if !view.members.contains(entry.id) {
            if self.joiners == 0 {
                self.view_bytes = wire::encoded_len(view) as u128;
            }
            self.joiners += 1;
        }
    }

    fn bytes(&self) -> u128 {
        2 * self.changed_bytes * self.members + self.joiners * (self.view_bytes + self.changed_bytes)
    }

    /// There is always room for a first change.
    pub(super) fn has_room(&self) -> bool {
        self.bytes() < self.allowance
    }

    /// Joiners leave the last quarter to members, so that a leave need not wait for the end of a crowd.
    pub(super) fn has_room_for_a_joiner(&self) -> bool {
        self.bytes() < self.allowance - self.allowance / 4
    }
}
