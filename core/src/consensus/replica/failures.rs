//! The items that the application has stopped unasked. Each is tried again here, and given up if it keeps failing.

use std::collections::BTreeMap;

use crate::consensus::context::Context;
use crate::consensus::{Config, marks};
use crate::{Address, Instant, Item};

const ATTEMPTS: u32 = 3;
/// An item's failures are forgotten after this many times `down-after` without another.
const MEMORY: u32 = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Failures(BTreeMap<Item, Failure>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Failure {
    count: u32,
    forgotten_at: Instant,
    retry_at: Instant,
    /// The epoch of the grant that it has given up. The next owner does not wait, so it never starts under that again.
    declined: Option<u64>,
}

impl Failures {
    /// `item` has stopped under the grant of `epoch`. Returns whether it is given up.
    pub(super) fn add<A: Address>(&mut self, cx: &mut Context<A>, item: Item, epoch: u64, is_declined: bool) -> bool {
        let (failure, timing) = (self.0.entry(item).or_default(), cx.timing());
        failure.count = if cx.now < failure.forgotten_at { failure.count.saturating_add(1) } else { 1 };
        failure.forgotten_at = cx.now + timing.down_after * MEMORY;
        let gives_up = is_declined || failure.count >= ATTEMPTS;
        // An item that every member gives up comes round again, and must not spin.
        failure.retry_at = cx.now + if gives_up { timing.down_after } else { timing.heartbeat * 2 };
        if gives_up {
            cx.out.mark(marks::ITEM_DECLINED);
            failure.declined = Some(epoch);
        }
        gives_up
    }

    pub(super) fn retry_at(&self, item: Item) -> Instant {
        self.0.get(&item).map_or(Instant::ZERO, |failure| failure.retry_at)
    }

    pub(super) fn has_declined(&self, item: Item, epoch: u64) -> bool {
        self.0.get(&item).is_some_and(|failure| failure.declined == Some(epoch))
    }

    /// Whether `item` has failed here, and has not yet run for long since.
    pub(super) fn is_recent(&self, item: Item, now: Instant, config: &Config) -> bool {
        self.0.get(&item).is_some_and(|failure| now < failure.retry_at + config.timing.down_after)
    }
}
