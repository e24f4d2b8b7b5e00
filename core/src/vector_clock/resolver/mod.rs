//! The split-brain resolver: when it decides. What it decides is in the files beside this one.

mod indirect;
mod lease;
mod split;
mod strategies;
#[cfg(test)]
mod tests;

use self::lease::Arbiter;
use self::split::Split;
use super::bits::Bits;
use super::convergence::Outlook;
use super::document::Document;
use super::marks;
use super::membership::Membership;
use super::process::Step;
use crate::{Address, Downing, Instant, MemberId, Status};

#[derive(Clone, Debug)]
pub(super) struct Resolver<A> {
    stable_since: Instant,
    /// Since when some up or leaving member has been unreachable with no decision.
    unstable_since: Option<Instant>,
    /// Accused members that saw an earlier version with the same accusations. Any edit empties the seen set, and a
    /// join just before a decision must not make them look silent.
    heard_earlier: Vec<MemberId<A>>,
    arbiter: Arbiter,
}

/// Whom to down, and the mark that says why.
#[derive(Debug, PartialEq, Eq)]
struct Decision<A> {
    victims: Vec<MemberId<A>>,
    reason: &'static str,
}

impl<A: Address> Resolver<A> {
    pub(super) fn new(now: Instant) -> Self {
        Self { stable_since: now, unstable_since: None, heard_earlier: Vec::new(), arbiter: Arbiter::default() }
    }

    pub(super) fn observe(&mut self, document: &Document<A>, outlook: &Outlook, disturbed: bool, now: Instant) {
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
            && self.status() != Status::Joining
            && now >= self.resolver.stable_since + self.config.gossip.stable_after
            && self.split().decider() == Some(self.outlook.me)
    }

    fn split(&self) -> Split<'_, A> {
        let mut heard: Bits = self.resolver.heard_earlier.iter().filter_map(|&id| self.document.index_of(id)).collect();
        heard.unite(&self.seen);
        Split::new(&self.config, &self.document, &heard, self.outlook.me)
    }

    /// Call before moving on to the version `next`.
    pub(super) fn remember_who_was_heard(&mut self, next: &Document<A>) {
        if !self.outlook.blocked || next.reachability != self.document.reachability {
            return self.resolver.heard_earlier.clear();
        }
        for (index, record) in self.document.members.iter().enumerate() {
            let heard = self.outlook.unreachable.contains(index) && self.seen.contains(index);
            if heard && !self.resolver.heard_earlier.contains(&record.id) {
                self.resolver.heard_earlier.push(record.id);
            }
        }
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
