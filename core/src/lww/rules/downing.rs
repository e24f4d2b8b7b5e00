//! The downing strategies. Every node consults one after every failure check, and acts on its own verdict.

use std::time::Duration;

use crate::lww::gate::Gate;
use crate::lww::marks;
use crate::lww::node::{Node, Out};
use crate::lww::record::{Record, State};
use crate::parts::downing::{Side, Sides, Verdict};
use crate::{Address, Downing, Instant, LeaseAnswer, LeaseName, LeaseOperation, LeaseOutcome, StopReason};

const LEASE_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(in crate::lww) struct Resolver<A> {
    /// Whether `downing-from` members have been counted.
    armed: bool,
    calm_since: Instant,
    states_at_last_verdict: Vec<(A, State)>,
    /// The count that `attempt` is about.
    tie: Vec<(A, Side)>,
    attempt: Attempt,
}

/// How far `lease-majority` has come in breaking a tie.
#[derive(Clone, Copy, Debug)]
enum Attempt {
    None,
    Acquiring {
        id: u64,
        since: Instant,
    },
    Decided(Verdict),
    /// An acquisition went unanswered. Until its release is confirmed, the node abstains.
    Releasing {
        id: u64,
    },
}

impl<A> Default for Resolver<A> {
    fn default() -> Self {
        Self {
            armed: false,
            calm_since: Instant::ZERO,
            states_at_last_verdict: Vec::new(),
            tie: Vec::new(),
            attempt: Attempt::None,
        }
    }
}

impl<A> Resolver<A> {
    pub(super) fn disturbed(&mut self, now: Instant) {
        self.calm_since = now;
    }

    pub(in crate::lww) fn answered(&mut self, answer: LeaseAnswer) {
        self.attempt = match self.attempt {
            Attempt::Acquiring { id, .. } if id == answer.id => {
                Attempt::Decided(Verdict::keep(Side::of(matches!(answer.outcome, LeaseOutcome::Granted { .. }))))
            }
            Attempt::Releasing { id } if id == answer.id => Attempt::None,
            attempt => attempt,
        };
    }
}

impl<A: Address, G: Gate<A>> Node<A, G> {
    pub(super) fn consult_strategy(&mut self, out: &mut Out<A>) {
        let settings = &self.config.gossip;
        if matches!(settings.downing, Downing::Timeout | Downing::None) {
            return;
        }
        let is_counted = |record: &&Record<A>| record.state.is_full_member() && settings.counts(&record.profile);
        let side = |record: &Record<A>| (record.address, Side::of(record.state != State::Unreachable));
        let counted: Vec<(A, Side)> = self.table.records().filter(is_counted).map(side).collect();
        let states = || self.table.records().map(|record| (record.address, record.state));
        self.resolver.armed |= counted.len() >= self.config.downing_from as usize;
        if !self.resolver.armed
            || self.now.monotonic < self.resolver.calm_since + settings.stable_after
            || states().eq(self.resolver.states_at_last_verdict.iter().copied())
        {
            return;
        }
        if counted != self.resolver.tie {
            self.resolver.tie.clone_from(&counted);
            self.resolver.attempt = Attempt::None;
        }
        if let Some(verdict) = self.decide(&counted, out) {
            let named = counted.into_iter().filter(|&(_, side)| verdict.downs(side));
            self.carry_out(named.map(|(address, _)| address).collect(), out);
        }
    }

    fn decide(&mut self, counted: &[(A, Side)], out: &mut Out<A>) -> Option<Verdict> {
        let settings = &self.config.gossip;
        let sides: Sides = counted.iter().map(|&(_, side)| side).collect();
        match settings.downing {
            Downing::Timeout | Downing::None => None,
            Downing::KeepMajority => sides.keep_majority(),
            // Also when nobody is unreachable, as while the cluster forms.
            Downing::StaticQuorum => Some(sides.static_quorum(settings.quorum_size?)),
            // "Oldest" is the lowest address here, and actor-ts never reads its down-if-alone option.
            Downing::KeepOldest => Some(sides.keep_oldest(counted.first()?.1, false)),
            Downing::KeepReferee => {
                let &(_, side) = counted.iter().find(|&&(address, _)| Some(address) == settings.referee.0)?;
                Some(sides.keep_referee(side, settings.referee_minimum))
            }
            Downing::DownAll | Downing::LeaseMajority if sides.unreachable == 0 => None,
            Downing::DownAll => Some(Verdict::DownAll),
            Downing::LeaseMajority => sides.keep_majority().or_else(|| self.break_tie(out)),
        }
    }

    /// Each node asks for itself, so all but one lose, even on the winner's side.
    fn break_tie(&mut self, out: &mut Out<A>) -> Option<Verdict> {
        let now = self.now.monotonic;
        let mut ask = |operation, out: &mut Out<A>| self.custody.ask_store(LeaseName::Downing, operation, out);
        self.resolver.attempt = match self.resolver.attempt {
            Attempt::Decided(verdict) => return Some(verdict),
            Attempt::None => {
                out.mark(marks::TIE_PUT_TO_LEASE);
                Attempt::Acquiring { id: ask(LeaseOperation::Acquire(self.config.gossip.lease), out), since: now }
            }
            Attempt::Acquiring { since, .. } if now.since(since) > LEASE_PATIENCE => {
                Attempt::Releasing { id: ask(LeaseOperation::Release, out) }
            }
            waiting => waiting,
        };
        None
    }

    fn carry_out(&mut self, named: Vec<A>, out: &mut Out<A>) {
        if named.is_empty() {
            return;
        }
        let own = self.table.own_address();
        let states = self.table.records().map(|record| (record.address, record.state));
        self.resolver.states_at_last_verdict = states.collect();
        for &address in named.iter().filter(|&&address| address != own) {
            self.down(address, out);
        }
        if named.contains(&own) {
            out.mark(marks::DOWNED_ITSELF);
            self.report_down(own, out);
            self.bid_farewell(StopReason::Downed, out);
        }
    }
}
