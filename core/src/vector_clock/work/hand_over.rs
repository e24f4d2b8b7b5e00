//! The owner's part: it runs what it has the token for, and passes a token on only when the item has stopped.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::vector_clock::document::Token;
use crate::vector_clock::marks;
use crate::vector_clock::membership::Membership;
use crate::vector_clock::message::Purpose;
use crate::vector_clock::process::Step;
use crate::{Address, Instant, Item, Status};

/// Releases that end this close together share one new version.
const BATCH: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, Default)]
pub(crate) struct HandOver {
    due: Option<Instant>,
    /// When the down-removal margin ends, for each item and turn that came here from a removed member.
    margins: BTreeMap<(Item, u64), Instant>,
}

impl HandOver {
    #[inline]
    pub(crate) fn wake_at(&self) -> Instant {
        self.due.unwrap_or(Instant::MAX)
    }

    #[inline]
    pub(crate) fn is_due(&self, now: Instant) -> bool {
        self.due.is_some_and(|due| now >= due)
    }

    pub(crate) fn tend_by(&mut self, time: Instant) {
        self.due = Some(self.wake_at().min(time));
    }
}

impl<A: Address> Membership<A> {
    pub(crate) fn on_released(&mut self, item: Item, step: &mut Step<A>) {
        if self.custody.released(item, step.out) {
            self.hand_over.tend_by(step.now + BATCH);
        }
    }

    pub(crate) fn tend_work(&mut self, step: &mut Step<A>) {
        self.hand_over.due = None;
        let (me, status, tokens) = (Some(self.id()), self.status(), Arc::clone(&self.document.tokens));
        if status == Status::Down {
            return;
        }
        self.custody.revoke_if(|item| tokens[item.index()].owner != me, step.out);
        self.custody.release_if(|item| status == Status::Exiting || tokens[item.index()].heir.is_some(), step.out);
        self.hand_over.margins.retain(|&(item, turn), _| tokens[item.index()].turn == turn);

        let mut passes = Vec::new();
        for (item, token) in self.plan.items().zip(tokens.iter()).filter(|(_, token)| token.owner == me) {
            let safe = token.released || self.margin_has_passed(item, token, step);
            let idle = self.custody.holdings().get(item).is_none();
            match (status, token.heir) {
                (Status::Up, None) if safe => self.custody.claim(item, None, step.now, step.out),
                (Status::Up, Some(_)) if safe && idle => passes.push((item, safe)),
                // A leaver starts nothing new.
                (Status::Leaving | Status::Exiting, _) if idle => passes.push((item, safe)),
                _ => {}
            }
        }
        if !passes.is_empty() {
            self.pass_on(&passes, step);
        }
    }

    /// The margin counts from when this member learned that the token is its own, which is after the removal.
    fn margin_has_passed(&mut self, item: Item, token: &Token<A>, step: &mut Step<A>) -> bool {
        let end = *self.hand_over.margins.entry((item, token.turn)).or_insert_with(|| {
            step.out.mark(marks::MARGIN_WAITED);
            step.now + self.config.margin()
        });
        if step.now < end {
            self.hand_over.tend_by(end);
        }
        step.now >= end
    }

    /// A token whose heir can no longer take work goes to nobody, and the leader places it afresh.
    fn pass_on(&mut self, passes: &[(Item, bool)], step: &mut Step<A>) {
        let mut heirs = Vec::new();
        self.edit(step, |document| {
            for &(item, released) in passes {
                let token = document.tokens[item.index()];
                let heir = token.heir.filter(|&heir| document.status(heir) == Some(Status::Up));
                heirs.extend(heir);
                Arc::make_mut(&mut document.tokens)[item.index()] = token.passed(heir, released);
            }
        });
        self.tell(heirs.into_iter().chain(self.leader()), Purpose::HandOver, step);
    }
}
