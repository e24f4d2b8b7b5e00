//! The leader's numbered rounds. One round is at once a heartbeat, a proposal, a commit and a lease renewal.
//!
//! Every round from a proposal's first on brings it to each voter that has not accepted it. So the proposal is decided
//! exactly when one of those rounds has been answered by a quorum.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::context::Context;
use super::leader::{Leader, Peer};
use super::marks;
use super::message::{Body, Cargo, News, Round};
use super::quorum::{Quorum, Tally};
use super::replica::{Replica, Role};
use super::view::AgreedView;
use crate::{Address, Instant, MemberId, Status, Timing};

/// A stamp takes one round to fetch, one to back, and one to return.
const ROUNDS_TO_RENEW_A_LEASE: u8 = 3;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Rounds {
    latest: Sent,
    /// Rounds of this view that no quorum has answered yet, oldest first.
    open: VecDeque<(Sent, Tally)>,
    /// The latest round that a quorum answered, and when it had.
    quorate: Sent,
    quorate_at: Instant,
    /// Whether that round belongs to this view.
    settled: bool,
    /// How many answers to the latest round are still expected.
    awaited: usize,
    /// A clock that runs only while a quorum answers.
    backed: Duration,
    /// By how much the time without a quorum has lately outweighed the time with one.
    arrears: Duration,
    /// How many more rounds go out as soon as the one before is answered.
    hurry: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Sent {
    number: u64,
    at: Instant,
}

impl Rounds {
    pub(super) fn new(now: Instant) -> Self {
        let none = Sent { number: 0, at: now };
        Self {
            latest: none,
            open: VecDeque::new(),
            quorate: none,
            quorate_at: now,
            settled: false,
            awaited: 0,
            backed: Duration::ZERO,
            arrears: Duration::ZERO,
            hurry: ROUNDS_TO_RENEW_A_LEASE,
        }
    }

    /// Answers given in one view say nothing about a quorum of the next.
    pub(super) fn enter_view(&mut self) {
        self.open.clear();
        self.settled = false;
    }

    pub(super) fn upcoming(&self) -> u64 {
        self.latest.number + 1
    }

    pub(super) fn quorate(&self) -> u64 {
        self.quorate.number
    }

    pub(super) fn backed(&self) -> Duration {
        self.backed
    }

    pub(super) fn next_beat(&self, timing: &Timing) -> Instant {
        self.latest.at + timing.heartbeat
    }

    pub(super) fn in_a_hurry(&self) -> bool {
        self.hurry > 0
    }

    pub(super) fn hurry(&mut self) {
        self.hurry = ROUNDS_TO_RENEW_A_LEASE;
    }

    pub(super) fn excuse_quorum(&mut self, now: Instant) {
        (self.quorate.at, self.quorate_at, self.arrears) = (now, now, Duration::ZERO);
    }

    /// Whether it has had no quorum for long, or keeps missing more rounds than it makes.
    fn has_lost_quorum(&self, now: Instant, timing: &Timing) -> bool {
        now.since(self.quorate_at) + self.arrears >= timing.unreachable_after
    }

    /// When the leader knows who answers: once all have, or a moment after a quorum did.
    pub(super) fn answered_at(&self, timing: &Timing) -> Option<Instant> {
        let complete = self.awaited == 0 && self.open.is_empty();
        self.settled.then(|| if complete { self.quorate_at } else { self.quorate_at + timing.heartbeat / 10 })
    }

    fn begin<A: Address>(&mut self, now: Instant, quorum: &Quorum<A>, me: A) {
        self.latest = Sent { number: self.upcoming(), at: now };
        self.hurry = self.hurry.saturating_sub(1);
        self.open.push_back((self.latest, Tally::default()));
        self.count(quorum, me, self.latest.number - 1, self.latest.number);
    }

    /// An answer to one round also stands for the rounds before it, back to the voter's `previous` answer.
    fn count<A: Address>(&mut self, quorum: &Quorum<A>, voter: A, previous: u64, round: u64) {
        for (sent, tally) in &mut self.open {
            if previous < sent.number && sent.number <= round {
                quorum.count(tally, voter);
            }
        }
    }

    /// Closes the rounds that a quorum has answered, and says when the latest of them was sent.
    fn close<A: Address>(&mut self, cx: &Context<'_, A>, quorum: &Quorum<A>) -> Option<Instant> {
        let index = self.open.iter().rposition(|&(_, tally)| quorum.is_met_by(tally))?;
        let (sent, _) = self.open.drain(..=index).next_back()?;
        let gap = sent.at.since(self.quorate.at);
        let backed = gap.min(cx.timing().heartbeat);
        self.backed += backed;
        self.arrears = (self.arrears + (gap - backed)).saturating_sub(backed);
        (self.quorate, self.quorate_at, self.settled) = (sent, cx.now, true);
        Some(sent.at)
    }
}

impl<A: Address> Leader<A> {
    #[inline]
    fn round_for(&self, peer: &Peer<A>, news: Option<News<A>>) -> Body<A> {
        let lacks = |first_round: u64| peer.answered < first_round;
        let proposal = self.proposal.as_ref().filter(|(_, first)| peer.is_voter && lacks(*first));
        let proposal = proposal.map(|(delta, _)| Arc::clone(delta));
        let silent = lacks(self.silent.1).then(|| Arc::clone(&self.silent.0));
        let is_laden = news.is_some() || proposal.is_some() || silent.is_some();
        Body::Round(Round {
            number: self.rounds.latest.number,
            confirmed: peer.stamps.confirmed(),
            settled: self.rounds.settled,
            cargo: is_laden.then(|| Box::new(Cargo { news, proposal, silent })),
        })
    }

    pub(super) fn repeat_round(
        &self,
        cx: &mut Context<'_, A>,
        view: &AgreedView<A>,
        to: MemberId<A>,
        news: Option<News<A>>,
    ) {
        if let Some(index) = self.position(to) {
            cx.send(view, to, self.round_for(&self.peers[index], news));
        }
    }

    fn stop_awaiting(&mut self, index: usize) {
        if std::mem::take(&mut self.peers[index].awaited) {
            self.rounds.awaited -= 1;
            if self.rounds.awaited == 0 {
                self.agenda.reconsider();
            }
        }
    }
}

impl<A: Address> Replica<A> {
    pub(super) fn tick_leader(&mut self, cx: &mut Context<'_, A>) {
        let Role::Leader(leader) = &mut self.role else { return };
        leader.ping_the_late(cx, &self.view);
        if cx.now < leader.rounds.next_beat(cx.timing()) {
            return;
        }
        // Its rounds may still arrive. If it went on, they would keep the others from replacing a deaf leader.
        if leader.rounds.has_lost_quorum(cx.now, cx.timing()) {
            cx.out.mark(marks::LEADER_STEPS_ASIDE);
            leader.survey(cx, &self.view, &mut self.reporter);
            // From the leader, a canvass tells the members that they need not wait for it any longer.
            leader.peers.iter().for_each(|peer| cx.send_via(&self.view, peer.id, peer.via, Body::Canvass));
            self.setbacks.add(cx);
            return self.step_aside(cx);
        }
        self.send_round(cx);
    }

    /// Does nothing unless this process leads.
    pub(super) fn send_round(&mut self, cx: &mut Context<'_, A>) {
        let Role::Leader(leader) = &mut self.role else { return };
        leader.survey(cx, &self.view, &mut self.reporter);
        leader.rounds.begin(cx.now, &self.view.members.quorum, cx.me().address);
        leader.rounds.awaited = 0;
        for index in 0..leader.peers.len() {
            let peer = &mut leader.peers[index];
            peer.stamps.advance(leader.rounds.quorate.number, leader.rounds.latest.number);
            peer.awaited = !peer.silence.is_silent;
            leader.rounds.awaited += usize::from(peer.awaited);
            let news = match std::mem::take(&mut peer.is_new) {
                true => Some(News::Snapshot(Arc::clone(&self.view))),
                false => peer.missing_news(&self.view, &self.last_delta),
            };
            let peer = &leader.peers[index];
            cx.send_via(&self.view, peer.id, peer.via, leader.round_for(peer, news));
            if peer.via.is_some() {
                // The link may have been repaired.
                cx.send_via(&self.view, peer.id, None, Body::Ping(cx.now));
            }
        }
        self.act_on_quorum(cx);
    }

    pub(super) fn on_answer(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, round: u64, stamp: Instant) {
        let Role::Leader(leader) = &mut self.role else { return };
        let Some(index) = leader.position(sender).filter(|_| round <= leader.rounds.latest.number) else { return };
        leader.heard(cx, index);
        let peer = &mut leader.peers[index];
        peer.stamps.arrived(stamp);
        peer.silence.answered(leader.rounds.backed, cx.timing());
        if peer.is_voter {
            leader.rounds.count(&self.view.members.quorum, sender.address, peer.answered, round);
        } else if self.view.members.get(sender).is_some_and(|entry| entry.status == Status::Joining) {
            leader.agenda.reconsider();
        }
        if round > peer.answered {
            (peer.answered, peer.epoch, peer.answered_at) = (round, self.view.epoch(), cx.now);
        }
        if round == leader.rounds.latest.number {
            leader.stop_awaiting(index);
        }
        self.act_on_quorum(cx);
    }

    /// A takeover that came to nothing left the sender with a promise. Only a new view frees it.
    pub(super) fn on_round_refused(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>) {
        let Role::Leader(leader) = &mut self.role else { return };
        let Some(index) = leader.position(sender) else { return };
        cx.out.mark(marks::ROUND_REFUSED);
        leader.heard(cx, index);
        leader.stop_awaiting(index);
        leader.agenda.demand_new_view();
    }

    fn act_on_quorum(&mut self, cx: &mut Context<'_, A>) {
        let Role::Leader(leader) = &mut self.role else { return };
        let Some(sent_at) = leader.rounds.close(cx, &self.view.members.quorum) else { return };
        self.settled = self.view.epoch();
        leader.bid_farewell(cx, &self.view);
        if leader.silent.0.is_empty() {
            leader.agenda.reconsider();
        } else {
            leader.agenda.touch();
        }
        match leader.proposal.take_if(|(_, first_round)| *first_round <= leader.rounds.quorate.number) {
            Some((delta, _)) => self.decide(cx, delta),
            // The leader's own stamp is the moment at which it sent the round.
            None => self.work.confirm(cx, &self.view, sent_at),
        }
    }
}
