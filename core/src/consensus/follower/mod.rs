//! A member that answers its leader's rounds, notices when they stop, and then votes in a takeover.
//!
//! It helps a candidate only while it misses the leader too, so one deaf member or one late frame cannot depose a
//! healthy leader.

use std::sync::Arc;
use std::time::Duration;

use super::candidate::Candidate;
use super::context::Context;
use super::frames::{Answer, Attachments, Ballot, Body, Delta, Received, Round, Suspicion, Version, Vote};
use super::replica::lease::is_ample;
use super::replica::{Next, Replica};
use crate::parts::detector::Watch;
use crate::{Address, FrameKind, Instant, MemberId, Timing};

/// From a leader's last round until an ordinary takeover is over.
fn takeover_time(timing: &Timing) -> Duration {
    timing.unreachable_after + timing.heartbeat
}

/// Starts afresh with each new leader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Follower<A> {
    watch: Watch,
    /// When a round last ended a time without a leader.
    follows_since: Instant,
    ticked_at: Instant,
    /// It was paused during the leader's present silence.
    was_paused: bool,
    /// Whom the leader could not hear, and when it said so.
    silent: Option<(Arc<Vec<Suspicion<A>>>, Instant)>,
    /// The epoch and number of the latest round.
    last_round: Option<(u64, u64)>,
    /// The member that passed that round on, if one did.
    via: Option<A>,
    /// The first and the latest of the joins that it has passed on without an answer from the leader.
    unanswered_joins: Option<(Instant, Instant)>,
    /// Set while it has no leader.
    candidate: Option<Box<Candidate<A>>>,
}

impl<A: Address> Follower<A> {
    pub(super) fn new(cx: &Context<A>) -> Self {
        let watch = Watch::start_bounded(cx.now, cx.timing());
        Self {
            watch,
            follows_since: cx.now,
            ticked_at: cx.now,
            was_paused: false,
            silent: None,
            last_round: None,
            via: None,
            unanswered_joins: None,
            candidate: None,
        }
    }

    /// It also wakes shortly before it would give up on the leader. Otherwise a pause that ended just then would not show.
    #[inline]
    pub(super) fn next_tick(&self, timing: &Timing) -> Instant {
        match &self.candidate {
            Some(candidate) => candidate.next_tick(),
            None if self.ticked_at < self.doubt_at(timing) => self.doubt_at(timing),
            None => self.watch.suspect_at(),
        }
    }

    /// The members hear each round at slightly different times, so the first to miss it is given some leeway. That
    /// must not reach back to before a round is due, or one deaf member could depose a healthy leader.
    #[inline]
    fn doubt_at(&self, timing: &Timing) -> Instant {
        let overdue = self.watch.suspect_at().since(self.watch.last_heard() + timing.heartbeat);
        self.watch.suspect_at() - overdue.min(timing.heartbeat) / 2
    }

    /// It woke `lost` later than it had asked to.
    pub(super) fn on_pause(&mut self, cx: &Context<A>, lost: Duration) {
        // The leader's rounds may be waiting to be read. But a stutter must not keep it from ever missing a dead leader.
        let to_catch_up =
            if std::mem::replace(&mut self.was_paused, true) { Duration::ZERO } else { cx.timing().heartbeat };
        self.watch.postpone(lost + to_catch_up);
    }

    fn misses_leader(&self, cx: &Context<A>) -> bool {
        self.candidate.is_some() || cx.now >= self.doubt_at(cx.timing())
    }

    /// A campaign belongs to one view, and the next has come with the same leader.
    pub(super) fn forget_campaign(&mut self) {
        if let Some(candidate) = &mut self.candidate {
            candidate.forget_campaign();
        }
    }

    /// It has just stepped aside, and may lead again.
    pub(super) fn remember(&mut self, silent: Vec<Suspicion<A>>, now: Instant) {
        self.silent = Some((Arc::new(silent), now));
    }

    /// What it knows against the members, as it takes over from `old_leader`.
    pub(super) fn suspicions(&self, cx: &Context<A>, old_leader: MemberId<A>) -> Vec<Suspicion<A>> {
        let mut suspicions =
            vec![Suspicion { member: old_leader, silence: self.witnessed_silence(cx), arrears: Duration::ZERO }];
        if let Some((silent, told_at)) = &self.silent {
            // They stayed silent for as long as the leader did not say otherwise.
            let since = self.watch.last_heard().since(*told_at);
            // Time without a quorum counts in part, or one that comes and goes would never evict anyone. An ordinary
            // takeover does not, since the member may have answered a leader that could no longer say so.
            let leaderless =
                cx.now.since(self.watch.last_heard() + takeover_time(cx.timing())).min(cx.timing().down_after / 2);
            let more = |it: Suspicion<A>| if it.silence.is_zero() { since } else { since + leaderless };
            suspicions
                .extend(silent.iter().map(|&it| Suspicion { silence: it.silence.saturating_add(more(it)), ..it }));
        }
        suspicions
    }

    /// A moment after which no leader, up to that of `view`, can have a stamp confirmed, if its own takeover showed one.
    pub(super) fn horizon(&self, view: Version) -> Option<Instant> {
        self.candidate.as_ref()?.horizon.filter(|&(version, _)| version == view).map(|(_, horizon)| horizon)
    }

    /// How much of the old leader's silence counts against it. None does unless a quorum answered the takeover's
    /// first canvass, since the fault may have been the network's.
    fn witnessed_silence(&self, cx: &Context<A>) -> Duration {
        match &self.candidate {
            Some(candidate) if candidate.won_first_canvass() => {
                cx.now.since(self.watch.last_heard()).min(takeover_time(cx.timing()))
            }
            _ => Duration::ZERO,
        }
    }

    /// It has finished a proposal that still names the lost leader, so it stands again in the view that this made.
    pub(super) fn resume_campaign(
        &mut self,
        cx: &mut Context<A>,
        replica: &mut Replica<A>,
        finished: Arc<Delta<A>>,
    ) -> Next<A> {
        self.candidate.as_mut().map_or(Next::Stay, |candidate| candidate.raise_ballot(cx, replica, Some(finished)))
    }

    /// Becomes a candidate, unless it is one already.
    pub(super) fn give_up_on_leader(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>) -> &mut Candidate<A> {
        let misses_leader = self.misses_leader(cx);
        self.candidate.get_or_insert_with(|| {
            if misses_leader {
                replica.reporter.reachability(cx, replica.view.leader, false);
            }
            replica.reporter.leader(cx, None);
            Box::new(Candidate::new(cx, replica))
        })
    }

    pub(super) fn tick(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>) -> Next<A> {
        self.ticked_at = cx.now;
        if self.watch.is_suspect(cx.now) {
            self.give_up_on_leader(cx, replica);
        }
        self.candidate.as_mut().map_or(Next::Stay, |candidate| candidate.tick(cx, replica))
    }

    /// Without a leader, requests wait for the first round of the next one.
    pub(super) fn send_requests(&self, cx: &mut Context<A>, replica: &mut Replica<A>) {
        let requests = replica.due_requests(cx, self.last_round.is_none());
        if self.candidate.is_none() && !requests.is_empty() {
            requests.into_iter().for_each(|request| cx.send_via(&replica.view, replica.view.leader, self.via, request));
            replica.requests.sent(cx);
        }
    }

    #[inline]
    pub(super) fn receive(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>, frame: Received<A>) -> Next<A> {
        let Received { sender, version, .. } = frame;
        // Where leaders take turns at a quorum that comes and goes, each would otherwise start its count afresh.
        if let Body::Promise { silent: Some(silent), .. } = &frame.body {
            let members = silent.iter().map(|it| it.member).filter(|&it| replica.view.members.contains(it));
            members.for_each(|member| replica.reporter.reachability(cx, member, false));
            self.silent = Some((Arc::clone(silent), cx.now));
        }
        match frame.body {
            // This view's leader may have left in good order, so its silence proves nothing.
            Body::Round(_) | Body::Ping(_) if version > replica.view.version => self.watch.excuse(cx.now, cx.timing()),
            Body::Round(round) if sender == replica.view.leader => self.on_round(cx, replica, round),
            Body::Ping(_) => self.on_ping(cx, replica, sender, version),
            Body::Join { .. } => self.on_join(cx, replica, sender),
            Body::Pull => replica.send_snapshot(cx, sender),
            Body::Canvass => {
                if self.would_back(cx, replica, sender) {
                    cx.send(&replica.view, sender, Body::Support);
                }
            }
            Body::Prepare { ballot, .. } => {
                let was_leader = replica.view.leader == cx.me();
                let silent = self.silent.as_ref().filter(|_| was_leader).map(|(silent, _)| Arc::clone(silent));
                if self.would_back(cx, replica, sender) && replica.promise(cx, sender, ballot, silent) {
                    self.give_up_on_leader(cx, replica).yield_to_rival(cx);
                }
            }
            Body::Propose(vote) => {
                if replica.vote(cx, sender, vote) {
                    self.give_up_on_leader(cx, replica).yield_to_rival(cx);
                }
            }
            _ => return self.candidate.as_mut().map_or(Next::Stay, |it| it.receive(cx, replica, frame)),
        }
        Next::Stay
    }

    fn on_round(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>, round: Round<A>) {
        let leader = replica.view.leader;
        let Attachments { proposal, silent, .. } = match round.attachments {
            Some(attachments) => *attachments,
            None => Attachments { update: None, proposal: None, silent: None },
        };
        let votes = proposal.is_some();
        let agrees = match proposal {
            Some(delta) => {
                delta.follows(&replica.view) && replica.acceptor.accept(Vote { ballot: Ballot::FIRST, delta })
            }
            None => replica.acceptor.promised() == Ballot::FIRST,
        };
        if !agrees {
            return cx.send(&replica.view, leader, Body::Outbid(replica.acceptor.promised()));
        }
        let (work, lapses) = (&replica.work, replica.work.lapses);
        let expiry = round.confirmed.map_or(work.lease.expiry(), |it| work.lease.expiry_with(it, cx.now, cx.config()));
        let is_leased = is_ample(expiry, cx.now, cx.config());
        let released =
            if replica.requests.are_open() { work.given_up(cx, &replica.view).into() } else { Box::default() };
        let answer = Answer { round: round.number, stamp: cx.now, votes, is_leased, lapses, released };
        cx.send(&replica.view, leader, Body::Answer(answer));
        replica.backed_at = cx.now;

        // A late round gets its answer, and changes nothing.
        let position = Some((replica.view.epoch(), round.number));
        if position <= self.last_round {
            return;
        }
        self.watch.heard(cx.now, cx.timing());
        (self.via, self.was_paused) = (cx.way_to(leader.address), false);
        let is_first = std::mem::replace(&mut self.last_round, position).is_none();
        if self.candidate.take().is_some() || is_first {
            self.follows_since = cx.now;
            replica.reporter.reachability(cx, leader, true);
            replica.reporter.leader(cx, Some(leader));
            replica.requests.send_soon(cx);
        }
        if let Some(silent) = silent {
            replica.reporter.only_unreachable(cx, &replica.view, &silent);
            self.silent = Some((silent, cx.now));
        }
        if round.settled {
            replica.settled = replica.view.epoch();
        }
        // Its own frames are not getting through, so the joiners' silence says nothing against the leader.
        if cx.now.since(replica.work.lease.renewed_at()) > cx.timing().heartbeat * 5 / 2 {
            self.unanswered_joins = None;
        }
        if let Some(stamp) = round.confirmed {
            replica.confirm(cx, stamp);
        }
    }

    fn on_ping(&mut self, cx: &Context<A>, replica: &Replica<A>, sender: MemberId<A>, version: Version) {
        let is_from_leader = (sender, version) == (replica.view.leader, replica.view.version);
        if is_from_leader && replica.acceptor.promised() == Ballot::FIRST {
            self.watch.heard(cx.now, cx.timing());
        }
    }

    fn on_join(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>, joiner: MemberId<A>) {
        replica.refer_to_leader(cx, joiner);
        // A newcomer at the leader's address means that the leader has died. To wait out its silence would let a quick
        // rolling restart use up the quorum. If the frame is an old one, the leader's next round ends the candidacy.
        if joiner.address == replica.view.leader.address {
            self.give_up_on_leader(cx, replica);
        }
    }

    /// Whether it would help `rival` to take over.
    fn would_back(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>, rival: MemberId<A>) -> bool {
        // A leader that asks for votes has stepped aside.
        if rival == replica.view.leader {
            self.give_up_on_leader(cx, replica).leader_seen = Some(cx.now);
        }
        // Rounds that renew nothing may be a dead leader's, held up on their way.
        let unserved = cx.now.since(replica.work.lease.renewed_at().max(self.follows_since));
        self.misses_leader(cx) || unserved > cx.timing().down_after + cx.timing().heartbeat * 4
    }

    /// It is passing `body` on, to or from the leader. If joiners get no answer even this way, it offers to lead.
    pub(super) fn on_relayed(&mut self, cx: &mut Context<A>, replica: &Replica<A>, from: A, body: &Body<A>) {
        // A joiner that is a member already is answered with the view.
        let is_answer = from == replica.view.leader.address;
        let is_welcome = body.kind() == FrameKind::Join || matches!(body, Body::Update(_));
        // Only a request to join is owed an answer. An application that comes too late gets none from any leader.
        if !(if is_answer { is_welcome } else { matches!(body, Body::Join { .. }) }) {
            return;
        }
        // A joiner that has stopped asking got its answer some other way, or has died.
        let goes_on = |&(_, latest): &(Instant, Instant)| cx.now.since(latest) < cx.timing().unreachable_after;
        let first = self.unanswered_joins.take().filter(goes_on).map_or(cx.now, |(first, _)| first);
        if is_answer {
            // The count starts afresh.
        } else if cx.now.since(first) < cx.timing().down_after.max(cx.timing().heartbeat * 10) {
            self.unanswered_joins = Some((first, cx.now));
        } else {
            cx.send_via(&replica.view, replica.view.leader, self.via, Body::Volunteer);
        }
    }
}
