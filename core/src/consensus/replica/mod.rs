//! What a member keeps whatever its role, and the rules that are the same in every role.

mod anchoring;
mod failures;
pub(super) mod lease;
mod precedence;
mod probation;
mod report;
mod requests;
mod work;

use std::sync::Arc;

pub(super) use self::precedence::Precedence;
use self::precedence::Setbacks;
use self::probation::Probation;
use self::report::Reporter;
pub(super) use self::report::ViewOrigin;
use self::requests::Requests;
use self::work::Work;
use super::context::{Context, Local};
use super::frames::{
    Acceptor, AgreedView, Amendment, Ballot, Body, ClusterState, Delta, Exit, JoinTerms, Suspicion, Version,
    ViewUpdate, Vote,
};
use crate::{Address, Instant, Item, MemberId, Timing, View};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Replica<A> {
    pub(super) view: Arc<AgreedView<A>>,
    /// What made the view, unless it came as a snapshot.
    pub(super) last_delta: Option<Arc<Delta<A>>>,
    /// The latest epoch that a quorum of its own view is known to have.
    pub(super) settled: u64,
    /// No snapshot is asked for before this.
    pull_at: Instant,
    /// Since when it has been asking for a later view than this one, and whom it asked last.
    pulling: Option<(Instant, MemberId<A>)>,
    pub(super) acceptor: Acceptor<A>,
    /// When it last backed a round or installed a view. No stamp that it has helped to confirm is later.
    pub(super) backed_at: Instant,
    pub(super) probation: Probation,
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
        let (work, mut probation) = (Work::new(cx, &view), Probation::new(cx.now));
        probation.enter_view(cx, &view);
        Self {
            work,
            probation,
            backed_at: cx.now,
            reporter: Reporter::new(cx, &view),
            view,
            last_delta: None,
            settled: 0,
            pull_at: cx.now,
            pulling: None,
            acceptor: Acceptor::new(),
            setbacks: Setbacks::default(),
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
        (self.acceptor, self.backed_at) = (Acceptor::new(), cx.now);
        self.pulling = None;
        self.last_delta = origin.into_delta().filter(|_| !recovered);
        self.work.saw(cx, &self.view, recovered || old.work.numbered_at != self.view.work.numbered_at);
        self.probation.enter_view(cx, &self.view);
        let gives_up = !Arc::ptr_eq(&old.work, &self.view.work) && self.work.reconcile(cx, &self.view);
        if gives_up || self.amendments(cx).next().is_some() {
            self.requests.send_soon(cx);
        }
        old
    }

    /// The leader has confirmed `stamp`.
    #[inline]
    pub(super) fn confirm(&mut self, cx: &mut Context<A>, stamp: Instant) {
        self.work.confirm(cx, &self.view, stamp);
        if self.probation.earned(&self.work.lease, cx.now).is_some() {
            self.requests.send_soon(cx);
        }
    }

    /// The application has stopped `item` unasked.
    pub(super) fn stopped(&mut self, cx: &mut Context<A>, item: Item, is_declined: bool) {
        if self.work.stopped(cx, &self.view, item, is_declined) {
            self.probation.on_decline(cx.now);
        }
    }

    /// Whether a quorum has lately confirmed its lease.
    pub(super) fn has_quorum(&self, now: Instant, timing: &Timing) -> bool {
        self.work.lease.is_valid(now) && now.since(self.work.lease.renewed_at()) < timing.unreachable_after
    }

    pub(super) fn cluster_state(&self, cx: &Context<A>) -> ClusterState {
        let (generation, is_anchored) = (self.view.generation, self.view.members.quorum.is_anchored());
        ClusterState {
            generation,
            is_anchored,
            has_quorum: self.has_quorum(cx.now, cx.timing()),
            needs_seeds: self
                .view
                .members
                .quorum
                .anchors()
                .and_then(|anchors| cx.local.seeds.digest_if_including(anchors)),
        }
    }

    pub(super) fn describe(&self, local: &Local<A>, now: Instant) -> View<A> {
        let owner = |item| Some(self.view.members.at(self.work.grant(&self.view, item)?.1.owner?)?.id);
        let plan = self.work.whole_plan.as_ref().unwrap_or(&local.work);
        let mut view = self.reporter.describe(&self.view, plan.items().map(owner).collect());
        view.work = Some(plan.clone());
        view.states = plan.items().map(|item| self.work.state(local, &self.view, item, now)).collect();
        view
    }

    fn amendments(&self, cx: &Context<A>) -> impl Iterator<Item = Amendment> + use<A> {
        let generation = (self.requests.generation > self.view.generation).then_some(self.requests.generation);
        let earned = self.probation.earned(&self.work.lease, cx.now);
        [anchoring::amendment(cx.local, &self.view), earned, generation.map(Amendment::Generation)]
            .into_iter()
            .flatten()
    }

    /// Asks for the view of a process that is ahead, unless it has just asked.
    pub(super) fn pull(&mut self, cx: &mut Context<A>, from: MemberId<A>) {
        let (since, asked) = self.pulling.unwrap_or((cx.now, from));
        // A deaf process whose frames always come first must not take every turn.
        let tries_another = from != asked && cx.now.since(since) >= cx.timing().down_after;
        if cx.now >= self.pull_at || tries_another {
            (self.pull_at, self.pulling) = (cx.now + cx.config().retry(), Some((since, from)));
            cx.send(&self.view, from, Body::Pull);
        }
    }

    pub(super) fn send_snapshot(&self, cx: &mut Context<A>, to: MemberId<A>) {
        cx.send(&self.view, to, Body::Update(ViewUpdate::Snapshot(Arc::clone(&self.view))));
    }

    pub(super) fn due_requests(&mut self, cx: &Context<A>, leader_is_unheard: bool) -> Vec<Body<A>> {
        let Some(mut requests) = self.requests.take_due(cx, &self.view, &self.last_delta, leader_is_unheard) else {
            return Vec::new();
        };
        let released = self.work.given_up(cx, &self.view);
        if !released.is_empty() {
            requests.push(Body::Released(released));
        }
        requests.extend(self.amendments(cx).map(Body::Amend));
        requests
    }

    /// Answers a candidate's request for a promise, and says whether it gave one.
    pub(super) fn promise(
        &mut self,
        cx: &mut Context<A>,
        candidate: MemberId<A>,
        ballot: Ballot,
        silent: Option<Arc<Vec<Suspicion<A>>>>,
    ) -> bool {
        let granted = self.acceptor.promise(ballot);
        let accepted = self.acceptor.accepted().cloned().map(Box::new);
        let idle_micros = cx.now.since(self.backed_at).as_micros() as u64;
        let promise = Body::Promise { ballot, accepted, idle_micros, silent };
        let answer = if granted { promise } else { Body::Outbid(self.acceptor.promised()) };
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
        } else if let Some(difference) = terms.difference(&cx.local.terms) {
            cx.turn_away(&self.view, joiner, difference);
        } else {
            return true;
        }
        false
    }

    pub(super) fn refer_to_leader(&self, cx: &mut Context<A>, joiner: MemberId<A>) {
        cx.send(&self.view, joiner, Body::Refer(self.view.leader.address, self.cluster_state(cx)));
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
