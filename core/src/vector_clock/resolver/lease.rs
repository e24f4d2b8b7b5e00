//! `lease-majority`: the side whose leader gets one external lease survives.

use std::time::Duration;

use crate::vector_clock::marks;
use crate::vector_clock::membership::Membership;
use crate::vector_clock::process::Step;
use crate::{Address, Instant, LeaseAnswer, LeaseName, LeaseOperation, LeaseOutcome};

/// The head start of the majority.
const MINORITY_DELAY: Duration = Duration::from_secs(2);
/// A store that has not answered by then has refused.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
const RENEW_EVERY: Duration = Duration::from_secs(12);
const SHORTEST_HOLD: Duration = Duration::from_secs(40);

#[derive(Clone, Debug, Default)]
pub(super) struct Arbiter {
    attempt: Option<Attempt>,
    /// When to give the lease back. Set from the first request on, since a grant may have been lost on its way.
    release_at: Option<Instant>,
    renew_at: Option<Instant>,
}

#[derive(Clone, Debug)]
struct Attempt {
    ask_from: Instant,
    first_request: Option<u64>,
}

impl Arbiter {
    /// The split has changed, so an answer to an earlier request decides nothing.
    pub(super) fn abandon(&mut self) {
        self.attempt = None;
    }
}

impl<A: Address> Membership<A> {
    pub(super) fn ask_for_downing_lease(&mut self, step: &mut Step<A>) {
        let mut attempt = self.resolver.arbiter.attempt.take().unwrap_or_else(|| {
            let split = self.split();
            let waits = split.is_clean() && split.is_minority();
            Attempt { ask_from: if waits { step.now + MINORITY_DELAY } else { step.now }, first_request: None }
        });
        if attempt.first_request.is_some() && step.now >= attempt.ask_from + ANSWER_TIMEOUT {
            return self.lose_downing_lease(step);
        }
        if step.now >= attempt.ask_from {
            attempt.first_request.get_or_insert(self.acquire_downing_lease(step));
        }
        self.resolver.arbiter.attempt = Some(attempt);
    }

    pub(crate) fn on_downing_lease(&mut self, answer: LeaseAnswer, step: &mut Step<A>) {
        let first_request = self.resolver.arbiter.attempt.as_ref().and_then(|attempt| attempt.first_request);
        let awaited = answer.name == LeaseName::Downing && first_request.is_some_and(|first| answer.id >= first);
        if !awaited || !self.is_to_decide(step.now) || self.heartbeats.is_catching_up(step.now) {
            return;
        }
        if let LeaseOutcome::Granted { .. } = answer.outcome {
            step.out.mark(marks::DOWNING_LEASE_WON);
            self.resolver.arbiter.renew_at = Some(step.now + RENEW_EVERY);
            let decision = self.split().decide();
            self.carry_out(decision, step);
        } else {
            self.lose_downing_lease(step);
        }
    }

    /// The winner holds on until the losers, who may decide much later, have been removed for a good while.
    pub(super) fn keep_downing_lease(&mut self, step: &mut Step<A>) {
        let Some(release_at) = self.resolver.arbiter.release_at else { return };
        if self.outlook.any_down || self.resolver.arbiter.attempt.is_some() {
            self.resolver.arbiter.release_at = Some(step.now + self.downing_lease_hold());
        } else if step.now >= release_at {
            self.resolver.arbiter = Arbiter::default();
            self.custody.ask_store(LeaseName::Downing, LeaseOperation::Release, step.out);
        }
        if self.resolver.arbiter.renew_at.is_some_and(|renew_at| step.now >= renew_at) {
            self.resolver.arbiter.renew_at = Some(step.now + RENEW_EVERY);
            self.acquire_downing_lease(step);
        }
    }

    fn acquire_downing_lease(&mut self, step: &mut Step<A>) -> u64 {
        let hold = self.downing_lease_hold();
        self.resolver.arbiter.release_at.get_or_insert(step.now + hold);
        self.custody.ask_store(LeaseName::Downing, LeaseOperation::Acquire(hold * 3), step.out)
    }

    fn lose_downing_lease(&mut self, step: &mut Step<A>) {
        step.out.mark(marks::DOWNING_LEASE_LOST);
        let decision = self.split().concede();
        self.carry_out(decision, step);
    }

    fn downing_lease_hold(&self) -> Duration {
        SHORTEST_HOLD.max(self.config.gossip.stable_after * 2)
    }
}
