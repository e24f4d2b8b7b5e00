//! What a member keeps whatever its role, and the rules that are the same in every role.

pub(super) mod lease;
mod precedence;
mod report;
mod requests;
mod work;

use std::sync::Arc;

pub(super) use self::precedence::Precedence;
use self::precedence::Setbacks;
use self::report::Reporter;
pub(super) use self::report::ViewOrigin;
use self::requests::Requests;
use self::work::Work;
use super::context::Context;
use super::frames::{Acceptor, AgreedView, Ballot, Body, Delta, Exit, JoinTerms, Version, ViewUpdate, Vote};
use crate::{Address, Instant, MemberId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Replica<A> {
    pub(super) view: Arc<AgreedView<A>>,
    /// What made the view, unless it came as a snapshot.
    pub(super) last_delta: Option<Arc<Delta<A>>>,
    /// The latest epoch that a quorum of its own view is known to have.
    pub(super) settled: u64,
    /// No snapshot is asked for before this.
    pull_at: Instant,
    pub(super) acceptor: Acceptor<A>,
    pub(super) setbacks: Setbacks,
    pub(super) work: Work,
    pub(super) requests: Requests<A>,
    pub(super) reporter: Reporter<A>,
}

/// What a role cannot do by itself, because it changes the view or the role. It is the last thing that a rule does.
#[must_use]
pub(super) enum Next<A> {
    Stay,
    /// A quorum has accepted this proposal.
    Decide(Arc<Delta<A>>),
    /// The leader gives up its first ballot for good. It may still win a later one.
    StepAside,
    /// As `StepAside`, and it gives the candidate that it has voted for the time to finish.
    YieldToRival,
}

impl<A: Address> Replica<A> {
    /// `view` is the first that lists the process.
    pub(super) fn new(cx: &mut Context<A>, view: Arc<AgreedView<A>>) -> Self {
        let mut work = Work::default();
        work.saw(cx, &view);
        Self {
            reporter: Reporter::new(cx, &view),
            view,
            last_delta: None,
            settled: 0,
            pull_at: cx.now,
            acceptor: Acceptor::new(),
            setbacks: Setbacks::default(),
            work,
            requests: Requests::new(),
        }
    }

    /// Moves to a decided view, and returns the one before.
    pub(super) fn install(
        &mut self,
        cx: &mut Context<A>,
        view: Arc<AgreedView<A>>,
        origin: ViewOrigin<A>,
    ) -> Arc<AgreedView<A>> {
        let old = std::mem::replace(&mut self.view, view);
        let recovered = old.version.era != self.view.version.era;
        if recovered || !self.view.members.contains(cx.me()) {
            self.work.surrender(cx);
            self.settled = 0;
        }
        self.reporter.view_changed(cx, &old, &self.view, &origin);
        self.acceptor = Acceptor::new();
        self.last_delta = origin.into_delta().filter(|_| !recovered);
        self.work.saw(cx, &self.view);
        if !Arc::ptr_eq(&old.grants, &self.view.grants) && self.work.reconcile(cx, &self.view) {
            self.requests.send_soon(cx);
        }
        old
    }

    /// Asks for the view of a process that is ahead, unless it has just asked.
    pub(super) fn pull(&mut self, cx: &mut Context<A>, from: MemberId<A>) {
        if cx.now >= self.pull_at {
            self.pull_at = cx.now + cx.config().retry();
            cx.send(&self.view, from, Body::Pull);
        }
    }

    pub(super) fn send_snapshot(&self, cx: &mut Context<A>, to: MemberId<A>) {
        cx.send(&self.view, to, Body::Update(ViewUpdate::Snapshot(Arc::clone(&self.view))));
    }

    pub(super) fn due_requests(&mut self, cx: &Context<A>, leader_is_unheard: bool) -> Vec<Body<A>> {
        self.requests.take_due(cx, &self.view, &self.last_delta, &self.work, leader_is_unheard)
    }

    /// Answers a candidate's request for a promise, and says whether it gave one.
    pub(super) fn promise(&mut self, cx: &mut Context<A>, candidate: MemberId<A>, ballot: Ballot) -> bool {
        let granted = self.acceptor.promise(ballot);
        let accepted = self.acceptor.accepted().cloned().map(Box::new);
        let answer = if granted { Body::Promise { ballot, accepted } } else { Body::Outbid(self.acceptor.promised()) };
        cx.send(&self.view, candidate, answer);
        granted
    }

    /// Answers a candidate's proposal, and says whether it accepted that.
    pub(super) fn vote(&mut self, cx: &mut Context<A>, candidate: MemberId<A>, vote: Vote<A>) -> bool {
        if !vote.delta.follows(&self.view) {
            return false;
        }
        let ballot = vote.ballot;
        let granted = self.acceptor.accept(vote);
        let answer = if granted { Body::Accepted(ballot) } else { Body::Outbid(self.acceptor.promised()) };
        cx.send(&self.view, candidate, answer);
        granted
    }

    /// Says whether `joiner` may apply. If it is a member, was removed or does not fit, it is answered here.
    pub(super) fn screen_joiner(&self, cx: &mut Context<A>, joiner: MemberId<A>, terms: &JoinTerms) -> bool {
        if self.view.members.contains(joiner) {
            self.send_snapshot(cx, joiner);
        } else if let Some(tombstone) = self.view.tombstone(joiner) {
            if !self.is_still_needed(joiner) {
                cx.send(&self.view, joiner, Body::Farewell(tombstone.exit));
            }
        } else if *terms != cx.local.terms {
            cx.send(&self.view, joiner, Body::Reject(Box::new(cx.local.terms)));
        } else {
            return true;
        }
        false
    }

    pub(super) fn refer_to_leader(&self, cx: &mut Context<A>, joiner: MemberId<A>) {
        cx.send(&self.view, joiner, Body::Refer(self.view.leader.address));
    }

    /// Whether `id` is removed, but must not be told to stop yet. Even its oldest frames may still turn up.
    pub(super) fn is_still_needed(&self, id: MemberId<A>) -> bool {
        self.view.tombstone(id).is_some_and(|tombstone| self.settled < tombstone.epoch)
    }

    /// The sender is not in this process's view, nor ahead of it.
    pub(super) fn answer_outsider(&self, cx: &mut Context<A>, sender: MemberId<A>, version: Version) {
        let view = &self.view;
        let (exit, epoch) = match view.tombstone(sender) {
            Some(tombstone) => (tombstone.exit, tombstone.epoch),
            // It has a view, so it was a member, and its tombstone is gone.
            None if version > Version::default() => (Exit::Evicted, view.pruned),
            None => return,
        };
        let may_stop = self.settled >= epoch;
        if may_stop {
            cx.send(view, sender, Body::Farewell(exit));
        }
        if version < (Version { epoch, ..view.version }) && (exit == Exit::Left || !may_stop) {
            self.send_snapshot(cx, sender);
        }
    }
}
