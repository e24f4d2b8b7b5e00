use std::time::Duration;

use super::request;
use crate::{Effects, Instant, Item, LeaseName, LeaseOperation, Ratio};

/// The periods that follow from `lease` and `max-drift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Terms {
    life: Duration,
    /// What the slowest allowed clock shows when the store's has run through `life`.
    safe_life: Duration,
    renew_after: Duration,
    retry_after: Duration,
}

impl Terms {
    pub(super) fn new(life: Duration, max_drift: Ratio) -> Self {
        Self { life, safe_life: life.saturating_sub(max_drift.of(life)), renew_after: life / 3, retry_after: life / 12 }
    }
}

/// One item's lease, on the holder's clock.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Lease {
    held_until: Option<Instant>,
    ask_at: Instant,
    /// Each request's id and when it was sent, oldest first.
    unanswered: Vec<(u64, Instant)>,
}

impl Lease {
    pub(super) fn held_until(&self) -> Option<Instant> {
        self.held_until
    }

    pub(super) fn is_held(&self, now: Instant) -> bool {
        self.held_until.is_some_and(|end| now < end)
    }

    pub(super) fn wake_at(&self) -> Instant {
        self.held_until.map_or(self.ask_at, |end| end.min(self.ask_at))
    }

    pub(super) fn ask_if_due<A, M>(
        &mut self,
        item: Item,
        now: Instant,
        terms: &Terms,
        last_id: &mut u64,
        out: &mut Effects<A, M>,
    ) {
        if now >= self.ask_at {
            self.unanswered.retain(|&(_, sent_at)| now < sent_at + terms.safe_life);
            let id = request(last_id, LeaseName::Item(item), LeaseOperation::Acquire(terms.life), out);
            self.unanswered.push((id, now));
            self.ask_at = now + terms.retry_after;
        }
    }

    /// When request `id` was sent, unless this answer is a repeat or a later one overtook it.
    pub(super) fn answered(&mut self, id: u64) -> Option<Instant> {
        let position = self.unanswered.iter().position(|&(asked, _)| asked == id)?;
        self.unanswered.drain(..=position).next_back().map(|(_, sent_at)| sent_at)
    }

    /// Counts from the sending, because the store's count began no earlier. False if that leaves no time.
    pub(super) fn granted(&mut self, sent_at: Instant, now: Instant, terms: &Terms) -> bool {
        self.held_until = Some(sent_at + terms.safe_life).filter(|&end| now < end);
        self.ask_at = self.ask_at.max(sent_at + terms.renew_after);
        self.held_until.is_some()
    }

    pub(super) fn lost(&mut self) {
        self.held_until = None;
    }
}
