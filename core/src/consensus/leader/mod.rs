//! The member that the view names, for as long as it has promised no later ballot. It sends rounds, judges silence
//! and proposes the next view. Of its state, only what it holds against members outlives its time in office.

mod agenda;
mod balance;
mod draft;
mod farewells;
mod link;
mod peers;
mod placement;
mod proposer;
mod review;
mod rounds;
mod service;
mod silence;
mod staffing;
pub(super) mod stamps;
#[cfg(test)]
mod tests;
mod traffic;

use std::sync::Arc;
use std::time::Duration;

use self::agenda::Agenda;
use self::farewells::Farewells;
use self::peers::{Peer, Peers};
use self::proposer::Proposer;
use self::review::Review;
use self::rounds::Rounds;
use self::stamps::Stamps;
use self::traffic::Allowance;
use super::context::{Context, earliest};
use super::frames::{
    AgreedView, Answer, Attachments, Ballot, Body, Delta, Handover, Received, Round, Suspicion, Version, ViewUpdate,
    Vote,
};
use super::replica::{Next, Replica};
use super::{Config, marks};
use crate::{Address, Instant, MemberId, Ratio, Status};

/// Each view costs frames to every member, so a larger cluster gathers its changes for longer.
const PACE_PER_MEMBER: Duration = Duration::from_micros(100);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Leader<A> {
    since: Instant,
    /// If it founded the cluster, until when the cluster is still forming.
    forming_until: Instant,
    review: Review,
    peers: Peers<A>,
    rounds: Rounds,
    agenda: Agenda<A>,
    allowance: Allowance,
    /// The one proposal of this view's first ballot, and the first round that carried it.
    proposal: Option<(Arc<Delta<A>>, u64)>,
    farewells: Farewells<A>,
}

impl<A: Address> Leader<A> {
    /// No earlier leader can have a stamp from after `horizon` confirmed. `witnessed` is what it knew as a follower of
    /// the leader `before`.
    pub(super) fn new(
        cx: &Context<A>,
        replica: &Replica<A>,
        horizon: Instant,
        witnessed: &[Suspicion<A>],
        before: Option<MemberId<A>>,
    ) -> Self {
        let (view, timing) = (&replica.view, cx.timing());
        let handover = replica.last_delta.as_ref().and_then(|delta| delta.handover.as_ref());
        let rounds = Rounds::new(cx.now);
        let mut peers = Peers::new(cx, replica, &rounds, horizon);
        let witnessed = witnessed.iter().map(|&suspicion| (suspicion, Duration::ZERO));
        for (suspicion, stamp_age) in handover.iter().flat_map(|it| &it.suspicions).copied().chain(witnessed) {
            if let Some(peer) = peers.get_mut(suspicion.member) {
                peer.silence.inherit(cx, suspicion.silence);
                peer.service.inherit(suspicion.arrears, timing);
                peer.stamps = Stamps::new(peer.stamps.horizon().min(cx.now - stamp_age));
            }
        }
        if let Some(peer) = before.filter(|_| handover.is_none()).and_then(|deposed| peers.get_mut(deposed)) {
            peer.was_deposed = true;
        }
        // Work that waits for an earlier cluster's leases costs nothing to move.
        let idle = if view.members.quorum.is_anchored() { cx.config().failover_wait() } else { Duration::ZERO };
        Self {
            since: cx.now,
            forming_until: if view.epoch() == 1 { cx.now + idle.max(timing.unreachable_after) } else { Instant::ZERO },
            review: Review::new(cx.now, handover.map_or(0, |handover| handover.gave_way)),
            peers,
            rounds,
            agenda: Agenda::new(),
            allowance: Allowance::default(),
            proposal: None,
            farewells: Farewells::new(),
        }
    }

    /// It stays in office in the view that was just installed.
    pub(super) fn enter_view(&mut self, cx: &Context<A>, replica: &Replica<A>) {
        let is_gone = |peer: &Peer<A>| peer.is_voter && !replica.view.members.contains(peer.id);
        self.review.has_removed_a_voter |= self.review.gave_way > 0 && self.peers.all.iter().any(is_gone);
        self.peers.enter_view(cx, &replica.view, &self.rounds, |address| self.agenda.applicants.get(&address)?.via);
        if let Some(delta) = &replica.last_delta {
            self.farewells.add(delta, cx.now);
        }
        self.proposal = None;
        self.rounds.enter_view();
        self.agenda.enter_view(&replica.view);
    }

    pub(super) fn silent_members(&self, cx: &Context<A>) -> Vec<Suspicion<A>> {
        self.peers.silent_members(cx, &self.rounds)
    }

    /// It woke `lost` later than it had asked to. Only that time is left out, or a stutter would stop every timer.
    pub(super) fn on_pause(&mut self, cx: &Context<A>, lost: Duration) {
        self.rounds.on_pause(lost);
        self.review.on_pause(lost, cx.timing());
        for peer in &mut self.peers.all {
            peer.silence.on_pause(lost);
            peer.service.on_pause(lost);
        }
        // The members' leases have run on meanwhile.
        if lost >= cx.timing().heartbeat {
            self.rounds.hurry();
        }
    }

    #[inline]
    pub(super) fn next_tick(&self, config: &Config) -> Instant {
        let beat = self.rounds.next_beat(&config.timing);
        earliest(self.peers.ping_at, self.agenda_due(config)).map_or(beat, |at| at.min(beat))
    }

    pub(super) fn tick(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>) -> Next<A> {
        self.peers.ping_the_late(cx, &replica.view);
        if cx.now < self.rounds.next_beat(cx.timing()) {
            return Next::Stay;
        }
        // Its rounds may still arrive. If it went on, they would keep the others from replacing a deaf leader.
        if self.rounds.has_lost_quorum(cx.now, cx.timing()) {
            cx.out.mark(marks::LEADER_STEPS_ASIDE);
            self.peers.survey(cx, replica, &self.rounds);
            // From the leader, a canvass tells the members that they need not wait for it any longer.
            self.peers.all.iter().for_each(|peer| cx.send_via(&replica.view, peer.id, peer.via, Body::Canvass));
            replica.setbacks.add(cx);
            return Next::StepAside;
        }
        self.send_round(cx, replica)
    }

    /// Its own requests go straight onto the agenda.
    pub(super) fn take_own_requests(&mut self, cx: &Context<A>, replica: &mut Replica<A>) {
        for request in replica.due_requests(cx, false) {
            self.agenda.on_request(&replica.view, cx.me(), replica.view.version, request);
        }
    }

    #[inline]
    pub(super) fn receive(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>, frame: Received<A>) -> Next<A> {
        let Received { sender, version, body } = frame;
        let view = &replica.view;
        match body {
            Body::Answer(answer) => return self.on_answer(cx, replica, sender, version, answer),
            Body::Outbid(_) => self.on_round_refused(cx, sender),
            Body::Pong(pinged) => self.on_pong(cx, replica, sender, version, pinged),
            Body::Pull => self.repeat_round(cx, view, sender, Some(ViewUpdate::Snapshot(Arc::clone(view)))),
            Body::Join { .. } if self.agenda.can_wait(cx, sender) => {}
            Body::Join { .. } => agenda::challenge(cx, replica, sender),
            Body::Apply(application) if !replica.is_still_needed(sender) => {
                self.agenda.on_application(cx, view, self.since, sender, *application);
            }
            Body::Leave | Body::Down(_) | Body::Released(_) | Body::Amend(_) | Body::Volunteer => {
                self.agenda.on_request(view, sender, version, body)
            }
            Body::Goodbye => {
                self.farewells.on_goodbye(sender);
                if self.farewells.is_empty() {
                    self.agenda.reconsider();
                }
            }
            // A leader counts its own vote in every round, which it may not do once it has voted for a rival.
            Body::Propose(vote) => return if replica.vote(cx, sender, vote) { Next::YieldToRival } else { Next::Stay },
            // A candidate has finished the proposal that put this leader back in office, and its voters refuse any round.
            Body::Prepare { ballot, .. } if self.rounds.quorate() == 0 => {
                return if replica.promise(cx, sender, ballot, None) { Next::YieldToRival } else { Next::Stay };
            }
            _ => {}
        }
        Next::Stay
    }

    pub(super) fn send_round(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>) -> Next<A> {
        self.agenda.touched |= self.peers.survey(cx, replica, &self.rounds);
        self.review.run(cx, replica, &mut self.peers, &mut self.agenda, self.rounds.round_trip);
        replica.backed_at = cx.now;
        self.rounds.begin(cx.now, &replica.view.members.quorum, cx.me().address);
        self.rounds.awaited = 0;
        for index in 0..self.peers.all.len() {
            let peer = &mut self.peers.all[index];
            peer.stamps.advance(self.rounds.quorate(), self.rounds.latest());
            peer.service.on_round(cx.now, cx.timing());
            peer.awaited = !peer.silence.is_silent;
            self.rounds.awaited += usize::from(peer.awaited);
            let update = match std::mem::take(&mut peer.is_new) {
                true => Some(ViewUpdate::Snapshot(Arc::clone(&replica.view))),
                false => peer.missing_update(replica),
            };
            let peer = &self.peers.all[index];
            cx.send_via(&replica.view, peer.id, peer.via, self.round_for(peer, update));
            if peer.via.is_some() || peer.link.is_too_slow(cx.timing()) {
                // The link may have been repaired.
                cx.send_via(&replica.view, peer.id, None, Body::Ping(cx.now));
            }
        }
        self.act_on_quorum(cx, replica)
    }

    #[inline]
    fn round_for(&self, peer: &Peer<A>, update: Option<ViewUpdate<A>>) -> Body<A> {
        let lacks = |first_round: u64| peer.answered < first_round;
        let proposal = self.proposal.as_ref().filter(|(_, first)| peer.is_voter && lacks(*first));
        let proposal = proposal.map(|(delta, _)| Arc::clone(delta));
        let silent = lacks(self.peers.silent_since_round).then(|| Arc::clone(&self.peers.silent));
        let has_any = update.is_some() || proposal.is_some() || silent.is_some();
        Body::Round(Round {
            number: self.rounds.latest(),
            confirmed: peer.stamps.confirmed(),
            settled: self.rounds.settled,
            attachments: has_any.then(|| Box::new(Attachments { update, proposal, silent })),
        })
    }

    fn repeat_round(&self, cx: &mut Context<A>, view: &AgreedView<A>, to: MemberId<A>, update: Option<ViewUpdate<A>>) {
        if let Some(peer) = self.peers.get(to) {
            cx.send(view, to, self.round_for(peer, update));
        }
    }

    fn on_answer(
        &mut self,
        cx: &mut Context<A>,
        replica: &mut Replica<A>,
        sender: MemberId<A>,
        version: Version,
        answer: Answer,
    ) -> Next<A> {
        let round = answer.round;
        let Some(peer) = self.peers.get_mut(sender).filter(|_| round <= self.rounds.latest()) else {
            return Next::Stay;
        };
        peer.heard(cx, &mut self.rounds);
        // A whole new lease puts the next lapse off until the review has found whose fault this one was.
        if peer.service.on_answer(&answer, cx.now) {
            self.rounds.hurry();
        }
        peer.link.on_answer(round, round == peer.service.repeated, cx.now);
        if !answer.released.is_empty() {
            self.agenda.on_request(&replica.view, sender, version, Body::Released(answer.released.into()));
        }
        // An answer to a round of an earlier view shows only how the sender fares.
        if version != replica.view.version {
            return Next::Stay;
        }
        // The wait for its lease can then run while it is given the time to release its work.
        if !peer.must_release {
            peer.stamps.arrived(answer.stamp, cx.now);
        }
        peer.silence.answered(self.rounds.quorum_time(), cx.timing());
        if peer.is_voter {
            self.rounds.count(&replica.view.members.quorum, sender.address, peer.answered, round);
        } else if peer.epoch < replica.view.epoch() && self.agenda.wait_ends.is_none() {
            // A joiner has just acknowledged the view. While work waits, a crowd may be held back, and the end of the round
            // must do, or each answer would cost a draft.
            self.agenda.reconsider();
        }
        if round > peer.answered {
            (peer.answered, peer.epoch, peer.answered_at) = (round, replica.view.epoch(), cx.now);
        }
        if round == self.rounds.latest() && peer.stop_awaiting(&mut self.rounds) {
            self.agenda.reconsider();
        }
        self.act_on_quorum(cx, replica)
    }

    /// A takeover that came to nothing left the sender with a promise. Only a new view frees it.
    fn on_round_refused(&mut self, cx: &mut Context<A>, sender: MemberId<A>) {
        let Some(peer) = self.peers.get_mut(sender) else { return };
        cx.out.mark(marks::ROUND_REFUSED);
        peer.heard(cx, &mut self.rounds);
        peer.stop_awaiting(&mut self.rounds);
        self.agenda.demand_new_view();
    }

    fn on_pong(
        &mut self,
        cx: &mut Context<A>,
        replica: &Replica<A>,
        sender: MemberId<A>,
        version: Version,
        pinged: Instant,
    ) {
        let Some(peer) = self.peers.get_mut(sender) else { return };
        if version == replica.view.version {
            peer.epoch = version.epoch;
        }
        let was_late = peer.silence.is_late(cx);
        peer.follow_pong(cx, pinged, &self.rounds);
        // Pongs to a new leader's early pings must not hide that no round gets through, or no detour would begin.
        if was_late || peer.answered > 0 {
            peer.heard(cx, &mut self.rounds);
        }
        if was_late {
            peer.service.repeated = self.rounds.latest();
            let update = peer.missing_update(replica);
            self.repeat_round(cx, &replica.view, sender, update);
        }
    }

    fn act_on_quorum(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>) -> Next<A> {
        let Some(sent_at) = self.rounds.close(cx, &replica.view.members.quorum) else { return Next::Stay };
        replica.settled = replica.view.epoch();
        self.farewells.send(cx, &replica.view);
        self.agenda.reconsider();
        // An eviction may have come due, since silence counts while a quorum answers.
        self.agenda.touched |= !self.peers.silent.is_empty();
        if let Some((delta, _)) = self.proposal.take_if(|(_, first_round)| *first_round <= self.rounds.quorate()) {
            if self.agenda.gives_way && delta.leader != cx.me() {
                replica.setbacks.add(cx);
            }
            return Next::Decide(delta);
        }
        // The leader's own stamp is the moment at which it sent the round.
        replica.confirm(cx, sent_at);
        Next::Stay
    }

    /// When the leader next drafts a proposal, or sends a round ahead of time.
    #[inline]
    fn agenda_due(&self, config: &Config) -> Option<Instant> {
        if self.proposal.is_some() {
            return None;
        }
        let wanted_at =
            if self.agenda.touched || self.rounds.in_a_hurry() { Instant::ZERO } else { self.agenda.wait_ends? };
        Some(self.rounds.answered_at(&config.timing)?.max(self.agenda.not_before).max(wanted_at))
    }

    /// Runs last in every step, so that all that the step asked for shares one proposal.
    #[inline]
    pub(super) fn work_off_agenda(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>) -> Next<A> {
        if self.agenda_due(cx.config()).is_none_or(|due| cx.now < due) {
            return Next::Stay;
        }
        if self.agenda.wait_ends.take_if(|at| cx.now >= *at).is_some() {
            cx.out.mark(marks::FAILOVER_WAIT);
            // The answers to this round show who is there to take the work.
            return self.send_round(cx, replica);
        }
        if std::mem::take(&mut self.agenda.touched)
            && let Some(delta) = self.draft(cx, replica).map(Arc::new)
            && replica.acceptor.accept(Vote { ballot: Ballot::FIRST, delta: Arc::clone(&delta) })
        {
            self.proposal = Some((delta, self.rounds.upcoming()));
        }
        if self.proposal.is_none() && !self.rounds.in_a_hurry() {
            return Next::Stay;
        }
        let pace = PACE_PER_MEMBER.saturating_mul(replica.view.members.len() as u32);
        self.agenda.not_before = cx.now + pace.min(cx.timing().heartbeat);
        self.send_round(cx, replica)
    }

    fn draft(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>) -> Option<Delta<A>> {
        let Self { agenda, peers, rounds, farewells, review, allowance, .. } = self;
        let view = &replica.view;
        let (owes_farewells, is_forming) = (!farewells.is_empty(), cx.now < self.forming_until);
        let proposer = Proposer { view, agenda, peers, rounds, owes_farewells, is_forming };
        let mut delta = proposer.draft(cx, &replica.work.failovers, allowance);
        if delta.leader != cx.me() {
            let gave_way = if agenda.gives_way { review.gave_way.saturating_add(1) } else { 0 };
            let mut suspicions = peers.suspicions(cx, rounds);
            // Its own work has been down for its whole term, and should not wait as long again for the successor's verdict.
            if agenda.gives_way && !replica.work.lease.is_valid(cx.now) {
                let arrears = service::nearly_failing(cx.timing());
                suspicions.push((Suspicion { member: cx.me(), silence: Duration::ZERO, arrears }, Duration::ZERO));
            }
            delta.handover = Some(Handover { suspicions, gave_way });
        }
        agenda.volunteer = None;
        agenda.wait_ends = replica.work.failovers.next_end(&view.work.grants, cx.now, cx.config());
        agenda.unfinished = view.members.iter().any(|entry| entry.status != Status::Up)
            || view.work.grants.iter().any(|grant| grant.owner.is_none() && grant.wait > Ratio::ZERO)
            || peers.all.iter().any(|peer| peer.has_missed_a_round(cx))
            || agenda.gives_way
            || !(agenda.applicants.is_empty() && agenda.downed.is_empty() && agenda.amendments.is_empty());
        (agenda.demanded || delta.changes(view)).then_some(delta)
    }
}
