//! How a voter replaces a silent leader: it canvasses, gathers promises, and proposes.
//!
//! A candidate never leads on the strength of a ballot. It finishes any proposal that may have been decided, then
//! proposes a view that names itself, and leads only from that view on.

use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::frames::{AgreedView, Ballot, Body, Delta, Received, Version, Vote, Votes};
use super::marks;
use super::replica::{Next, Precedence, Replica};
use crate::{Address, Instant, MemberId};

/// A member that has given up on its leader. One that has no vote only waits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Candidate<A> {
    precedence: Precedence,
    /// When it next canvasses, or repeats its campaign's question.
    call_at: Instant,
    canvasses: u32,
    won_first_canvass: bool,
    campaign: Option<Campaign<A>>,
    /// The highest ballot that it was refused for.
    outbid_by: Ballot,
    /// The view in which a quorum last gave it promises, and the latest moment at which any of them had backed a round.
    /// The quorum that confirms a stamp overlaps that one, so no later stamp is confirmed in that view or before it.
    pub(super) horizon: Option<(Version, Instant)>,
    /// When it next says whether the leader is reachable.
    report_at: Instant,
    /// When the leader last showed that it runs, although it no longer leads.
    pub(super) leader_seen: Option<Instant>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Campaign<A> {
    stage: Stage<A>,
    votes: Votes<A>,
    give_up_at: Instant,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Stage<A> {
    /// Raising the ballot disturbs the leader, so it first asks whether a quorum misses the leader too.
    Canvass,
    Prepare {
        ballot: Ballot,
        highest: Option<Vote<A>>,
        backed_at: Instant,
    },
    Propose(Vote<A>),
}

impl<A: Address> Candidate<A> {
    pub(super) fn new(cx: &Context<A>, replica: &Replica<A>) -> Self {
        let precedence = Precedence::new(cx, &replica.view, replica.setbacks);
        Self {
            precedence,
            call_at: cx.now + precedence.delay,
            canvasses: 0,
            won_first_canvass: false,
            campaign: None,
            outbid_by: Ballot::FIRST,
            horizon: None,
            report_at: cx.now + cx.timing().heartbeat,
            leader_seen: None,
        }
    }

    pub(super) fn next_tick(&self) -> Instant {
        self.call_at.min(self.report_at)
    }

    pub(super) fn won_first_canvass(&self) -> bool {
        self.won_first_canvass
    }

    pub(super) fn forget_campaign(&mut self) {
        (self.campaign, self.outbid_by) = (None, Ballot::FIRST);
    }

    /// Gives another candidate the time to finish.
    pub(super) fn yield_to_rival(&mut self, cx: &Context<A>) {
        self.campaign = None;
        self.call_at = cx.now + cx.timing().heartbeat * 2 + self.precedence.delay;
    }

    pub(super) fn tick(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>) -> Next<A> {
        let (view, timing) = (&replica.view, cx.timing());
        if cx.now >= self.report_at {
            self.report_at = cx.now + timing.heartbeat;
            let leader_runs = self.leader_seen.is_some_and(|seen| cx.now < seen + timing.unreachable_after);
            replica.reporter.reachability(cx, view.leader, leader_runs);
        }
        match self.campaign.as_ref().filter(|campaign| campaign.stage != Stage::Canvass) {
            _ if cx.now < self.call_at => {}
            Some(campaign) if cx.now < campaign.give_up_at => self.call(cx, view, None),
            Some(_) => {
                replica.setbacks.add(cx);
                self.precedence = Precedence::new(cx, view, replica.setbacks);
                self.yield_to_rival(cx);
            }
            None if view.members.is_voter(cx.me()) => {
                self.canvasses = self.canvasses.saturating_add(1);
                self.begin_stage(cx, &replica.view, Stage::Canvass, None);
                return self.on_support(cx, replica, cx.me());
            }
            None => self.call_at = cx.now + timing.down_after,
        }
        Next::Stay
    }

    /// Takes a voter's answer, given in this process's view.
    pub(super) fn receive(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>, frame: Received<A>) -> Next<A> {
        let voter = frame.sender;
        match frame.body {
            Body::Support => return self.on_support(cx, replica, voter),
            Body::Promise { ballot, accepted, idle_micros, .. } => {
                let backed_at = cx.now - Duration::from_micros(idle_micros);
                return self.on_promise(cx, replica, (voter, backed_at), ballot, accepted.map(|vote| *vote));
            }
            Body::Accepted(ballot) => return self.on_accepted(cx, replica, voter, ballot),
            Body::Outbid(ballot) => self.on_outbid(cx, ballot),
            _ => {}
        }
        Next::Stay
    }

    fn begin_stage(
        &mut self,
        cx: &mut Context<A>,
        view: &AgreedView<A>,
        stage: Stage<A>,
        update: Option<Arc<Delta<A>>>,
    ) {
        let give_up_at = cx.now + cx.timing().unreachable_after;
        self.campaign = Some(Campaign { stage, votes: Votes::new(), give_up_at });
        self.call(cx, view, update);
    }

    /// Puts the campaign's question to the voters who have not answered it.
    fn call(&mut self, cx: &mut Context<A>, view: &AgreedView<A>, update: Option<Arc<Delta<A>>>) {
        let Some(Campaign { stage, votes, .. }) = &self.campaign else { return };
        let heartbeat = cx.timing().heartbeat;
        let (question, interval) = match stage {
            Stage::Canvass => (Body::Canvass, self.precedence.interval),
            Stage::Prepare { ballot, .. } => (Body::Prepare { ballot: *ballot, update }, heartbeat / 2),
            Stage::Propose(vote) => (Body::Propose(vote.clone()), heartbeat / 2),
        };
        for voter in view.members.voters().filter(|voter| !votes.has(voter.id)) {
            if voter.id != cx.me() {
                cx.send(view, voter.id, question.clone());
            }
        }
        self.call_at = cx.now + interval;
    }

    /// Counts an answer to the stage that `is_awaited` picks. Returns the stage once a quorum has answered.
    fn count(
        &mut self,
        view: &AgreedView<A>,
        voter: MemberId<A>,
        is_awaited: impl FnOnce(&mut Stage<A>) -> bool,
    ) -> Option<Stage<A>> {
        let is_won =
            |campaign: &mut Campaign<A>| is_awaited(&mut campaign.stage) && campaign.votes.add(voter, &view.members);
        self.campaign.take_if(is_won).map(|campaign| campaign.stage)
    }

    fn on_support(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>, voter: MemberId<A>) -> Next<A> {
        if self.count(&replica.view, voter, |stage| *stage == Stage::Canvass).is_none() {
            return Next::Stay;
        }
        self.won_first_canvass = self.canvasses == 1;
        self.raise_ballot(cx, replica, None)
    }

    /// `update` is a proposal that it has just finished, which the voters may not know to be decided.
    pub(super) fn raise_ballot(
        &mut self,
        cx: &mut Context<A>,
        replica: &mut Replica<A>,
        update: Option<Arc<Delta<A>>>,
    ) -> Next<A> {
        let ballot = self.outbid_by.max(replica.acceptor.promised()).next(cx.me().incarnation);
        if !(replica.view.members.is_voter(cx.me()) && replica.acceptor.promise(ballot)) {
            return Next::Stay;
        }
        self.begin_stage(cx, &replica.view, Stage::Prepare { ballot, highest: None, backed_at: Instant::ZERO }, update);
        let accepted = replica.acceptor.accepted().cloned();
        self.on_promise(cx, replica, (cx.me(), replica.backed_at), ballot, accepted)
    }

    fn on_promise(
        &mut self,
        cx: &mut Context<A>,
        replica: &mut Replica<A>,
        (voter, voter_backed_at): (MemberId<A>, Instant),
        promised: Ballot,
        accepted: Option<Vote<A>>,
    ) -> Next<A> {
        let accepted = accepted.filter(|vote| vote.delta.follows(&replica.view));
        let note_promise = |stage: &mut Stage<A>| match stage {
            Stage::Prepare { ballot, highest, backed_at } if *ballot == promised => {
                *backed_at = voter_backed_at.max(*backed_at);
                *highest = highest.take().into_iter().chain(accepted).max_by_key(|vote| vote.ballot);
                true
            }
            _ => false,
        };
        let Some(Stage::Prepare { ballot, highest, backed_at }) = self.count(&replica.view, voter, note_promise) else {
            return Next::Stay;
        };
        self.horizon = Some((replica.view.version, backed_at));
        let delta = highest.map(|vote| vote.delta).unwrap_or_else(|| {
            let mut delta = Delta::after(&replica.view);
            delta.leader = cx.me();
            Arc::new(delta)
        });
        let vote = Vote { ballot, delta };
        if !replica.acceptor.accept(vote.clone()) {
            return Next::Stay;
        }
        self.begin_stage(cx, &replica.view, Stage::Propose(vote), None);
        self.on_accepted(cx, replica, cx.me(), ballot)
    }

    fn on_accepted(
        &mut self,
        cx: &mut Context<A>,
        replica: &Replica<A>,
        voter: MemberId<A>,
        ballot: Ballot,
    ) -> Next<A> {
        let is_awaited = |stage: &mut Stage<A>| matches!(stage, Stage::Propose(vote) if vote.ballot == ballot);
        let Some(Stage::Propose(Vote { delta, .. })) = self.count(&replica.view, voter, is_awaited) else {
            return Next::Stay;
        };
        if !delta.follows(&replica.view) {
            return Next::Stay;
        }
        cx.out.mark(if delta.leader == cx.me() { marks::TAKEOVER } else { marks::TAKEOVER_FINISHES_PROPOSAL });
        Next::Decide(delta)
    }

    fn on_outbid(&mut self, cx: &mut Context<A>, higher: Ballot) {
        self.outbid_by = self.outbid_by.max(higher);
        if let Some(Campaign { stage: Stage::Prepare { ballot, .. } | Stage::Propose(Vote { ballot, .. }), .. }) =
            self.campaign
            && ballot < higher
        {
            cx.out.mark(marks::TAKEOVER_OUTBID);
            self.yield_to_rival(cx);
        }
    }
}
