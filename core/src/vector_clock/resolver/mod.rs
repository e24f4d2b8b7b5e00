//! The split-brain resolver: when it decides. What it decides is in the files beside this one.

mod indirect;
mod lease;
mod split;
mod strategies;
#[cfg(test)]
mod tests;

use self::lease::Arbiter;
use self::split::Split;
use super::convergence::Outlook;
use super::document::Document;
use super::marks;
use super::membership::Membership;
use super::process::Step;
use crate::{Address, Downing, Instant, MemberId, Status};

#[derive(Clone, Debug)]
pub(super) struct Resolver {
    stable_since: Instant,
    /// Since when some up or leaving member has been unreachable with no decision.
    unstable_since: Option<Instant>,
    arbiter: Arbiter,
}

/// Whom to down, and the mark that says why.
#[derive(Debug, PartialEq, Eq)]
struct Decision<A> {
    victims: Vec<MemberId<A>>,
    reason: &'static str,
}

impl Resolver {
    pub(super) fn new(now: Instant) -> Self {
        Self { stable_since: now, unstable_since: None, arbiter: Arbiter::default() }
    }

    pub(super) fn observe<A: Address>(
        &mut self,
        document: &Document<A>,
        outlook: &Outlook,
        disturbed: bool,
        now: Instant,
    ) {
        if disturbed {
            self.stable_since = now;
            self.arbiter.abandon();
        }
        let mut members = document.members.iter().enumerate();
        let troubled =
            outlook.blocked && members.any(|(at, record)| record.is_full() && outlook.unreachable.contains(at));
        self.unstable_since = troubled.then(|| self.unstable_since.unwrap_or(now));
    }
}

impl<A: Address> Membership<A> {
    pub(super) fn resolve(&mut self, step: &mut Step<A>) {
        if self.config.gossip.downing == Downing::None || self.heartbeats.is_catching_up(step.now) {
            return;
        }
        self.keep_downing_lease(step);
        if !self.outlook.blocked {
            return;
        }
        // Any member does this: a losing side that never calms down must not outlive the winners' margin.
        let unstable = self.resolver.unstable_since.zip(self.config.longest_instability());
        if unstable.is_some_and(|(since, longest)| step.now > since + longest) {
            let decision = self.split().down_all(marks::UNSTABLE);
            self.carry_out(decision, step);
        } else if !self.is_to_decide(step.now) {
            self.resolver.arbiter.abandon();
        } else if self.config.gossip.downing == Downing::LeaseMajority {
            self.ask_for_downing_lease(step);
        } else {
            let decision = self.split().decide();
            self.carry_out(decision, step);
        }
    }

    fn is_to_decide(&self, now: Instant) -> bool {
        self.outlook.blocked
            && self.outlook.leads()
            && self.status() != Status::Joining
            && now >= self.resolver.stable_since + self.config.gossip.stable_after
    }

    fn split(&self) -> Split<'_, A> {
        Split::new(&self.config, &self.document, &self.seen, self.outlook.me)
    }

    fn carry_out(&mut self, decision: Decision<A>, step: &mut Step<A>) {
        (self.resolver.stable_since, self.resolver.unstable_since) = (step.now, None);
        self.resolver.arbiter.abandon();
        if !decision.victims.is_empty() {
            step.out.mark(decision.reason);
            self.down(decision.victims, step);
        }
    }
}
