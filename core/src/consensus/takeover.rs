//! How a voter replaces a silent leader: it canvasses, gathers promises, and proposes.
//!
//! A candidate never leads on the strength of a ballot. It finishes any proposal that may have been decided, then
//! proposes a view that names itself, and leads only from that view on.

use std::sync::Arc;

use super::ballots::{Ballot, Vote};
use super::context::Context;
use super::delta::Delta;
use super::following::Follower;
use super::marks;
use super::message::Body;
use super::precedence::Precedence;
use super::quorum::Votes;
use super::replica::{Replica, Role};
use crate::{Address, Instant, MemberId};

/// A follower's search for a leader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Search<A> {
    precedence: Precedence,
    /// When it next canvasses, or repeats its campaign's question.
    call_at: Instant,
    calls: u32,
    won_first_call: bool,
    campaign: Option<Campaign<A>>,
    /// The highest ballot that it was refused for.
    outbid_by: Ballot,
    /// Between calls it asks one member at a time whether there is a later view.
    probe_at: Instant,
    probed: A,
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
    /// Raising the ballot disturbs the leader, so it first asks whether a quorum misses that too.
    Canvass,
    Prepare {
        ballot: Ballot,
        highest: Option<Vote<A>>,
    },
    Propose(Vote<A>),
}

impl<A: Address> Search<A> {
    fn new(cx: &Context<'_, A>, precedence: Precedence) -> Self {
        Self {
            precedence,
            call_at: cx.now + precedence.delay,
            calls: 0,
            won_first_call: false,
            campaign: None,
            outbid_by: Ballot::FIRST,
            probe_at: cx.now + cx.timing().heartbeat,
            probed: cx.me().address,
            leader_seen: None,
        }
    }

    pub(super) fn next_tick(&self) -> Instant {
        self.call_at.min(self.probe_at)
    }

    pub(super) fn won_first_call(&self) -> bool {
        self.won_first_call
    }

    pub(super) fn forget_campaign(&mut self) {
        (self.campaign, self.outbid_by) = (None, Ballot::FIRST);
    }

    /// Gives another candidate the time to finish.
    pub(super) fn yield_to_rival(&mut self, cx: &Context<'_, A>) {
        self.campaign = None;
        self.call_at = cx.now + cx.timing().heartbeat * 2 + self.precedence.delay;
    }
}

impl<A: Address> Replica<A> {
    pub(super) fn search(&mut self) -> Option<&mut Search<A>> {
        let Role::Follower(follower) = &mut self.role else { return None };
        follower.search.as_deref_mut()
    }

    /// Gives up on the leader, unless it has already.
    pub(super) fn begin_search(&mut self, cx: &mut Context<'_, A>) {
        if let Role::Follower(follower @ Follower { search: None, .. }) = &mut self.role {
            if follower.misses_leader(cx) {
                self.reporter.reachability(cx, self.view.leader, false);
            }
            follower.search = Some(Box::new(Search::new(cx, Precedence::new(cx, &self.view, self.setbacks))));
            self.reporter.leader(cx, None);
        }
    }

    /// The leader gives up its first ballot for good. It may still win a later one.
    pub(super) fn step_aside(&mut self, cx: &mut Context<'_, A>) {
        self.role = Role::Follower(Follower::new(cx));
        self.begin_search(cx);
    }

    pub(super) fn tick_search(&mut self, cx: &mut Context<'_, A>) {
        let Role::Follower(Follower { search: Some(search), .. }) = &mut self.role else { return };
        let (view, timing) = (&self.view, cx.timing());
        if cx.now >= search.probe_at {
            search.probe_at = cx.now + timing.heartbeat;
            let leader_runs = search.leader_seen.is_some_and(|seen| cx.now < seen + timing.unreachable_after);
            self.reporter.reachability(cx, view.leader, leader_runs);
            if let Some(member) = view.members.after(search.probed, cx.me()) {
                search.probed = member.address;
                cx.send(view, member, Body::Hint);
            }
        }
        if cx.now < search.call_at {
            return;
        }
        match &search.campaign {
            Some(campaign) if campaign.stage != Stage::Canvass => {
                if cx.now < campaign.give_up_at {
                    return self.call(cx, None);
                }
                self.setbacks.add(cx);
                search.precedence = Precedence::new(cx, view, self.setbacks);
                search.yield_to_rival(cx);
            }
            _ if view.members.is_voter(cx.me()) => {
                search.calls = search.calls.saturating_add(1);
                self.begin_stage(cx, Stage::Canvass, None);
                self.on_support(cx, cx.me());
            }
            _ => search.call_at = cx.now + timing.down_after,
        }
    }

    fn begin_stage(&mut self, cx: &mut Context<'_, A>, stage: Stage<A>, news: Option<Arc<Delta<A>>>) {
        let Some(search) = self.search() else { return };
        let give_up_at = cx.now + cx.timing().unreachable_after;
        search.campaign = Some(Campaign { stage, votes: Votes::new(), give_up_at });
        self.call(cx, news);
    }

    /// Puts the campaign's question to the voters who have not answered it.
    fn call(&mut self, cx: &mut Context<'_, A>, news: Option<Arc<Delta<A>>>) {
        let Role::Follower(Follower { search: Some(search), .. }) = &mut self.role else { return };
        let Some(Campaign { stage, votes, .. }) = &search.campaign else { return };
        let heartbeat = cx.timing().heartbeat;
        let (question, interval) = match stage {
            Stage::Canvass => (Body::Canvass, search.precedence.interval),
            Stage::Prepare { ballot, .. } => (Body::Prepare { ballot: *ballot, news }, heartbeat / 2),
            Stage::Propose(vote) => (Body::Propose(vote.clone()), heartbeat / 2),
        };
        for voter in self.view.members.voters().filter(|voter| !votes.has(voter.id)) {
            if voter.id != cx.me() {
                cx.send(&self.view, voter.id, question.clone());
            }
        }
        search.call_at = cx.now + interval;
    }

    /// Counts an answer to the stage that `is_awaited` picks. Returns the stage once a quorum has answered.
    fn count(&mut self, voter: MemberId<A>, is_awaited: impl FnOnce(&mut Stage<A>) -> bool) -> Option<Stage<A>> {
        let Role::Follower(Follower { search: Some(search), .. }) = &mut self.role else { return None };
        let is_won = |campaign: &mut Campaign<A>| {
            is_awaited(&mut campaign.stage) && campaign.votes.add(voter, &self.view.members)
        };
        search.campaign.take_if(is_won).map(|campaign| campaign.stage)
    }

    pub(super) fn on_support(&mut self, cx: &mut Context<'_, A>, voter: MemberId<A>) {
        if self.count(voter, |stage| *stage == Stage::Canvass).is_some()
            && let Some(search) = self.search()
        {
            search.won_first_call = search.calls == 1;
            self.raise_ballot(cx, None);
        }
    }

    fn raise_ballot(&mut self, cx: &mut Context<'_, A>, news: Option<Arc<Delta<A>>>) {
        let Some(outbid_by) = self.search().map(|search| search.outbid_by) else { return };
        let ballot = outbid_by.max(self.acceptor.promised()).next(cx.me().incarnation);
        if self.view.members.is_voter(cx.me()) && self.acceptor.promise(ballot) {
            self.begin_stage(cx, Stage::Prepare { ballot, highest: None }, news);
            self.on_promise(cx, cx.me(), ballot, self.acceptor.accepted().cloned());
        }
    }

    pub(super) fn on_promise(
        &mut self,
        cx: &mut Context<'_, A>,
        voter: MemberId<A>,
        promised: Ballot,
        accepted: Option<Vote<A>>,
    ) {
        let accepted = accepted.filter(|vote| vote.delta.follows(&self.view));
        let note_promise = |stage: &mut Stage<A>| match stage {
            Stage::Prepare { ballot, highest } if *ballot == promised => {
                *highest = highest.take().into_iter().chain(accepted).max_by_key(|vote| vote.ballot);
                true
            }
            _ => false,
        };
        let Some(Stage::Prepare { ballot, highest }) = self.count(voter, note_promise) else { return };
        let delta = highest.map(|vote| vote.delta).unwrap_or_else(|| {
            let mut delta = Delta::after(&self.view);
            delta.leader = cx.me();
            Arc::new(delta)
        });
        let vote = Vote { ballot, delta };
        if self.acceptor.accept(vote.clone()) {
            self.begin_stage(cx, Stage::Propose(vote), None);
            self.on_accepted(cx, cx.me(), ballot);
        }
    }

    pub(super) fn on_accepted(&mut self, cx: &mut Context<'_, A>, voter: MemberId<A>, ballot: Ballot) {
        let is_awaited = |stage: &mut Stage<A>| matches!(stage, Stage::Propose(vote) if vote.ballot == ballot);
        let Some(Stage::Propose(Vote { delta, .. })) = self.count(voter, is_awaited) else { return };
        if !delta.follows(&self.view) {
            return;
        }
        cx.out.mark(if delta.leader == cx.me() { marks::TAKEOVER } else { marks::TAKEOVER_FINISHES_PROPOSAL });
        self.decide(cx, Arc::clone(&delta));
        // If the finished view still names the lost leader, the search goes on there.
        self.raise_ballot(cx, Some(delta));
    }

    pub(super) fn on_outbid(&mut self, cx: &mut Context<'_, A>, higher: Ballot) {
        let Some(search) = self.search() else { return };
        search.outbid_by = search.outbid_by.max(higher);
        if let Some(Campaign { stage: Stage::Prepare { ballot, .. } | Stage::Propose(Vote { ballot, .. }), .. }) =
            search.campaign
            && ballot < higher
        {
            cx.out.mark(marks::TAKEOVER_OUTBID);
            search.yield_to_rival(cx);
        }
    }
}
