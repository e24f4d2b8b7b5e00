//! A process that has a view. This file picks the role that takes each input, and changes roles as the views say.

use std::sync::Arc;
use std::time::Duration;

use super::context::{Context, Local, UNKNOWN, earliest};
use super::departed::Departed;
use super::enquiry::Enquiry;
use super::follower::Follower;
use super::frames::{
    AgreedView, Body, ClusterId, ClusterState, Delta, Exit, Hop, Message, Received, Seat, Version, ViewUpdate,
};
use super::leader::Leader;
use super::recovery::{Progress, Recovery};
use super::replica::{Next, Replica, ViewOrigin};
use super::{Config, marks};
use crate::{Address, Command, Effect, Input, Instant, ItemState, MemberId, Refusal, StopReason, View, Wait};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Admitted<A> {
    pub(super) replica: Replica<A>,
    pub(super) role: Role<A>,
    /// These two run beside the role.
    enquiry: Enquiry<A>,
    recovery: Option<Box<Recovery<A>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role<A> {
    Leader(Box<Leader<A>>),
    Follower(Follower<A>),
    Departed(Departed<A>),
}

impl<A: Address> Admitted<A> {
    /// `view` is the first that lists the process.
    pub(super) fn new(cx: &mut Context<A>, view: Arc<AgreedView<A>>) -> Self {
        let mut admitted = Self {
            replica: Replica::new(cx, view),
            role: Role::Follower(Follower::new(cx)),
            enquiry: Enquiry::new(cx.now),
            recovery: None,
        };
        admitted.take_role(cx, None);
        admitted
    }

    /// Runs first in every step. `due` is when the process had asked to be woken.
    #[inline]
    pub(super) fn before_input(&mut self, cx: &mut Context<A>, due: Option<Instant>) {
        if self.replica.work.revoke_if_lapsed(cx) {
            self.replica.requests.send_soon(cx);
        }
        // What a process did not hear while it was frozen says nothing about the others.
        let lost = due.map_or(Duration::ZERO, |due| cx.now.since(due));
        if !lost.is_zero() && lost >= cx.timing().heartbeat / 10 {
            self.on_pause(cx, lost);
        }
    }

    #[cold]
    fn on_pause(&mut self, cx: &mut Context<A>, lost: Duration) {
        cx.out.mark(marks::WOKE_FROM_PAUSE);
        match &mut self.role {
            Role::Leader(leader) => leader.on_pause(cx, lost),
            Role::Follower(follower) => follower.on_pause(cx, lost),
            Role::Departed(_) => {}
        }
        if lost >= cx.timing().heartbeat {
            self.replica.probation.start_over(cx.now);
            if let Some(recovery) = &mut self.recovery {
                recovery.start_over(cx);
            }
        }
    }

    /// The process is stopping.
    pub(super) fn finish(&mut self, cx: &mut Context<A>) {
        self.replica.work.surrender(cx);
        self.refuse_recovery(cx, if cx.is_leaving() { Refusal::NotAMember } else { Refusal::LiveCluster });
    }

    pub(super) fn describe(&self, local: &Local<A>, now: Instant) -> View<A> {
        let mut view = self.replica.describe(local, now);
        // A newcomer's first lease takes a moment.
        let is_stranded = !self.replica.work.lease.is_valid(now)
            && (self.replica.work.lease.expiry() > Instant::ZERO
                || now.since(self.replica.work.lease.renewed_at()) >= local.config.timing.unreachable_after);
        if is_stranded && !matches!(self.role, Role::Departed(_)) {
            view.wait = Some(self.enquiry.wait(local, &self.replica, now));
        } else if !view.states.is_empty() && view.states.iter().all(|&state| state == ItemState::Waiting) {
            view.wait = Some(Wait::OldLeases);
        }
        view
    }

    pub(super) fn step(&mut self, cx: &mut Context<A>, input: Input<A, Message<A>>) {
        match input {
            Input::Tick => self.tick(cx),
            Input::Message { from, message } => self.receive(cx, from, message),
            Input::Command(command) => {
                if let Err(refusal) = self.obey(cx, command) {
                    cx.out.push(Effect::Refused(refusal));
                }
            }
            Input::Lease(_) => {}
        }
        if let (Role::Leader(leader), None) = (&mut self.role, &cx.stop) {
            let next = leader.work_off_agenda(cx, &mut self.replica);
            self.carry_out(cx, next);
        }
    }

    #[inline]
    pub(super) fn next_tick(&self, config: &Config) -> Option<Instant> {
        let enquiry = self.enquiry.next_tick(&self.replica, &config.timing);
        let role = match &self.role {
            Role::Leader(leader) => leader.next_tick(config),
            Role::Follower(follower) => follower.next_tick(),
            Role::Departed(departed) => return Some(departed.next_tick().min(enquiry)),
        };
        let recovery = self.recovery.as_ref().map(|recovery| recovery.next_tick());
        let Replica { work, requests, .. } = &self.replica;
        let role = role.min(enquiry);
        earliest(earliest(Some(role), recovery), earliest(work.next_tick(), requests.next_tick()))
    }

    fn tick(&mut self, cx: &mut Context<A>) {
        if self.enquiry.tick(cx, &self.replica) && self.recovery.is_none() {
            return self.give_up_cluster(cx);
        }
        let next = match &mut self.role {
            Role::Leader(leader) => leader.tick(cx, &mut self.replica),
            Role::Follower(follower) => follower.tick(cx, &mut self.replica),
            Role::Departed(departed) => return departed.tick(cx, &self.replica),
        };
        self.carry_out(cx, next);
        let progress = self.recovery.as_mut().map(|recovery| recovery.tick(cx, &self.replica.view));
        self.end_recovery(cx, progress);
        if self.replica.work.tick(cx, &self.replica.view) {
            self.replica.requests.send_soon(cx);
        }
        match &mut self.role {
            Role::Leader(leader) => leader.take_own_requests(cx, &mut self.replica),
            Role::Follower(follower) => follower.send_requests(cx, &mut self.replica),
            Role::Departed(_) => {}
        }
    }

    fn obey(&mut self, cx: &mut Context<A>, command: Command<A>) -> Result<(), Refusal> {
        match command {
            Command::Leave | Command::Seeds(_) | Command::Founding(_) => self.replica.requests.send_soon(cx),
            Command::Released(item) => {
                if self.replica.work.released(item) {
                    self.replica.requests.send_soon(cx);
                }
            }
            Command::Failed(item) => self.replica.stopped(cx, item, false),
            Command::Decline(item) => self.replica.stopped(cx, item, true),
            _ if matches!(self.role, Role::Departed(_)) => return Err(Refusal::NotAMember),
            Command::Recover { generation } => return self.begin_recovery(cx, generation),
            // These would take effect whenever the quorum returned, long after the operator had moved on.
            _ if !self.replica.has_quorum(cx.now, cx.timing()) => return Err(Refusal::NoQuorum),
            Command::Down(address) => return self.replica.requests.down(cx, &self.replica.view, address),
            Command::RaiseGeneration(generation) => {
                return self.replica.requests.raise_generation(cx, &self.replica.view, generation);
            }
        }
        Ok(())
    }

    /// Revokes the work of a leaver whose time is up. Returns why it stops, should its leave run out too.
    pub(super) fn hurry_leave(&mut self, cx: &mut Context<A>) -> StopReason {
        if self.replica.work.revoke_all(cx) {
            cx.out.mark(marks::LEAVE_REVOKES_WORK);
            self.replica.requests.send_soon(cx);
        }
        self.replica.requests.send_later(cx);
        match &self.role {
            Role::Departed(departed) => cx.stop_reason(departed.exit),
            _ => StopReason::LeaveDeadline,
        }
    }

    /// Passes on a frame that is on a detour to or from the leader.
    pub(super) fn relay(&mut self, cx: &mut Context<A>, from: A, to: A, message: Message<A>) {
        if [from, to].contains(&self.replica.view.leader.address) {
            if let Role::Follower(follower) = &mut self.role {
                follower.on_relayed(cx, &self.replica, from, &message.body);
            }
            cx.out.send(to, Message { hop: Hop::From(from), ..message });
        }
    }

    /// Decides from a frame's sender and version whether the role gets to see it.
    fn receive(&mut self, cx: &mut Context<A>, from: A, message: Message<A>) {
        let Message { cluster, version, to, body, .. } = message;
        let sender = MemberId::new(from, message.from);
        if from == cx.me().address {
            return;
        }
        let frame = Received { sender, version, body };
        if let Body::Join { terms, .. } = &frame.body {
            if self.replica.screen_joiner(cx, sender, terms) {
                self.pass_to_role(cx, frame);
            }
            return;
        }
        match frame.body {
            Body::Enquiry { stamp, .. } => return self.on_enquiry(cx, cluster, frame, stamp),
            Body::Refer(leader, other) if cluster != self.replica.view.cluster => {
                return self.on_rival(cx, cluster, leader, other);
            }
            _ if to != cx.me().incarnation => return,
            Body::Affiliated { .. } | Body::Unaffiliated(_) => return self.on_whereabouts(cx, cluster, frame),
            _ if cluster != self.replica.view.cluster => return,
            _ => {}
        }
        if let Some(update) = frame.body.update() {
            self.learn(cx, update);
        }
        let view = &self.replica.view;
        match frame.body {
            // These count whoever sends them.
            Body::Farewell(exit) => self.on_farewell(cx, sender, version, exit),
            Body::Apply(_) | Body::Goodbye => self.pass_to_role(cx, frame),
            Body::Ping(stamp) => {
                cx.send(view, sender, Body::Pong(stamp));
                self.pass_to_role(cx, frame);
            }
            _ if version > view.version => self.on_later_frame(cx, frame),
            _ if !view.members.contains(sender) && frame.body.is_question() => {
                self.replica.answer_outsider(cx, sender, version);
            }
            _ if !view.members.contains(sender) => {}
            Body::Census => self.on_census(cx, sender),
            Body::Present { has_quorum } => {
                let progress = self.recovery.as_mut().map(|it| it.on_present(cx, view, sender, has_quorum));
                self.end_recovery(cx, progress);
            }
            _ if version == view.version || frame.body.outlasts_its_view() => self.pass_to_role(cx, frame),
            _ if frame.body.is_question() => cx.send(view, sender, Body::Hint),
            _ => {}
        }
    }

    #[inline]
    fn pass_to_role(&mut self, cx: &mut Context<A>, frame: Received<A>) {
        let next = match &mut self.role {
            Role::Leader(leader) => leader.receive(cx, &mut self.replica, frame),
            Role::Follower(follower) => follower.receive(cx, &mut self.replica, frame),
            Role::Departed(departed) => return departed.receive(cx, &self.replica, frame),
        };
        self.carry_out(cx, next);
    }

    /// The sender knows a later view, so whatever it says waits until this process has that too.
    fn on_later_frame(&mut self, cx: &mut Context<A>, frame: Received<A>) {
        let sender = frame.sender;
        if matches!(self.role, Role::Departed(_)) {
            return;
        }
        if let Some(recovery) = &mut self.recovery {
            recovery.heard_of(frame.version);
        }
        match frame.body {
            Body::Census => self.on_census(cx, sender),
            Body::Round(_) => self.pass_to_role(cx, frame),
            _ => {}
        }
        self.replica.pull(cx, sender);
    }

    /// The sender has no quorum, and may have known an earlier process at this address.
    fn on_enquiry(&mut self, cx: &mut Context<A>, cluster: ClusterId, frame: Received<A>, asked: Instant) {
        let view = &self.replica.view;
        let answer = Body::Affiliated { asked, seat: cx.local.seeds.seat(), cluster: self.replica.cluster_state(cx) };
        cx.send(view, frame.sender, answer);
        if cluster != view.cluster {
            // The answer says enough.
        } else if frame.version > view.version {
            self.on_later_frame(cx, frame);
        } else if !view.members.contains(frame.sender) {
            self.replica.answer_outsider(cx, frame.sender, frame.version);
        }
    }

    /// Takes an answer to its own enquiry.
    fn on_whereabouts(&mut self, cx: &mut Context<A>, cluster: ClusterId, frame: Received<A>) {
        let view = &self.replica.view;
        if self.enquiry.on_answer(cx, &self.replica, (frame.sender.address, cluster), &frame.body) {
            return self.give_up_cluster(cx);
        }
        match frame.body {
            Body::Affiliated { cluster: other, .. } if cluster != view.cluster && other.outranks(view.generation) => {
                self.refuse_recovery(cx, Refusal::LiveCluster);
            }
            _ if cluster == view.cluster && frame.version > view.version => self.on_later_frame(cx, frame),
            _ => {}
        }
    }

    /// Another cluster calls on this seed. If that is live, this one should never have been founded, and until its work
    /// has started it can make way at no cost.
    fn on_rival(&mut self, cx: &mut Context<A>, cluster: ClusterId, leader: A, other: ClusterState) {
        let view = &self.replica.view;
        let is_anchor = view.members.quorum.is_anchored() && cx.local.seeds.seat() == Seat::Seed;
        if other.has_quorum && is_anchor && self.replica.work.is_yet_to_begin(cx, view) {
            cx.out.mark(marks::SEED_GIVES_UP);
            // The caller may not know the other seeds.
            for &seed in cx.local.seeds.others() {
                cx.post((cluster, Version::default()), MemberId::new(seed, UNKNOWN), None, Body::Refer(leader, other));
            }
            self.give_up_cluster(cx);
        }
    }

    /// Its cluster is gone for good, so it makes way for a process that can join or found the next.
    fn give_up_cluster(&mut self, cx: &mut Context<A>) {
        self.replica.work.surrender(cx);
        self.replica.reporter.leader(cx, None);
        cx.stop = Some(if let Role::Departed(departed) = &self.role {
            cx.stop_reason(departed.exit)
        } else if cx.is_leaving() {
            self.replica.reporter.removal(cx, cx.me(), Exit::Left);
            StopReason::Left
        } else {
            StopReason::Superseded { generation: self.replica.view.generation }
        });
    }

    fn on_farewell(&mut self, cx: &mut Context<A>, sender: MemberId<A>, version: Version, exit: Exit) {
        let exit = match &self.role {
            Role::Departed(departed) => departed.exit,
            _ if version > self.replica.view.version => {
                self.replica.work.surrender(cx);
                self.replica.reporter.removal(cx, cx.me(), exit);
                self.replica.reporter.leader(cx, None);
                exit
            }
            _ => return,
        };
        if exit == Exit::Left {
            cx.send(&self.replica.view, sender, Body::Goodbye);
        }
        cx.stop = Some(cx.stop_reason(exit));
    }

    #[inline]
    fn carry_out(&mut self, cx: &mut Context<A>, next: Next<A>) {
        match next {
            Next::Stay => {}
            Next::Decide(delta) => self.decide(cx, delta),
            Next::StepAside | Next::YieldToRival => {
                let mut follower = Follower::new(cx);
                let candidate = follower.give_up_on_leader(cx, &mut self.replica);
                if matches!(next, Next::YieldToRival) {
                    candidate.yield_to_rival(cx);
                }
                self.role = Role::Follower(follower);
            }
        }
    }

    /// This process has just seen a quorum accept `delta`.
    fn decide(&mut self, cx: &mut Context<A>, delta: Arc<Delta<A>>) {
        let view = delta.apply_shared(&self.replica.view);
        // A leader's next round tells the members. All others hear it here.
        let removed = delta.removed.iter().map(|&(id, _)| id);
        let leads_on = view.leader == cx.me() && view.members.contains(cx.me());
        let uninformed = view.members.iter().map(|entry| entry.id).filter(|_| !leads_on);
        for member in removed.chain(uninformed).filter(|&member| member != cx.me()).collect::<Vec<_>>() {
            cx.send(&view, member, Body::Update(ViewUpdate::Delta(Arc::clone(&delta))));
        }
        self.install(cx, view, ViewOrigin::Decided(Arc::clone(&delta)));
        if let Role::Follower(follower) = &mut self.role {
            let next = follower.resume_campaign(cx, &mut self.replica, delta);
            self.carry_out(cx, next);
        }
    }

    fn learn(&mut self, cx: &mut Context<A>, update: ViewUpdate<A>) {
        let ours = &self.replica.view;
        match update {
            _ if matches!(self.role, Role::Departed(_)) => {}
            ViewUpdate::Delta(delta) if delta.follows(ours) => {
                self.install(cx, delta.apply_shared(ours), ViewOrigin::Told(delta));
            }
            ViewUpdate::Snapshot(view) if view.cluster == ours.cluster && view.version > ours.version => {
                cx.out.mark(marks::SNAPSHOT_CATCH_UP);
                self.install(cx, view, ViewOrigin::Snapshot);
            }
            _ => {}
        }
    }

    fn install(&mut self, cx: &mut Context<A>, view: Arc<AgreedView<A>>, origin: ViewOrigin<A>) {
        let old = self.replica.install(cx, view, origin);
        let view = &self.replica.view;
        if !view.members.contains(cx.me()) {
            self.refuse_recovery(cx, Refusal::LiveCluster);
        } else if old.version.era != view.version.era {
            // Another survivor's recovery may have overtaken this one, and then that survivor leads.
            self.recovery.take().into_iter().for_each(|_| cx.out.push(Effect::Recovered));
        } else if let Some(recovery) = &mut self.recovery {
            recovery.start_over(cx);
        }
        self.take_role(cx, Some(&old));
    }

    /// Leads, follows or departs, as the view that was just installed says.
    fn take_role(&mut self, cx: &mut Context<A>, old: Option<&AgreedView<A>>) {
        let replica = &mut self.replica;
        let view = &replica.view;
        let same_leader = old.is_some_and(|old| old.leader == view.leader && old.version.era == view.version.era);
        if !view.members.contains(cx.me()) {
            self.role = Role::Departed(Departed::new(cx, replica));
            return;
        }
        if !view.members.quorum.is_possible() {
            return self.give_up_cluster(cx);
        }
        match &mut self.role {
            Role::Leader(leader) if same_leader => leader.enter_view(cx, replica),
            role if view.leader == cx.me() => {
                let (mut witnessed, mut horizon) = (Vec::new(), None);
                if let (Role::Follower(follower), Some(old)) = (&role, old) {
                    witnessed = follower.suspicions(cx, old.leader);
                    // If it has skipped a view, that view's leader may have confirmed later stamps.
                    horizon = follower.horizon(old.version).filter(|_| replica.last_delta.is_some());
                }
                *role = Role::Leader(Box::new(Leader::new(cx, replica, horizon.unwrap_or(cx.now), &witnessed)));
                replica.reporter.leader(cx, Some(view.leader));
                replica.requests.send_soon(cx);
            }
            Role::Follower(follower) if same_leader => follower.forget_campaign(),
            role => {
                *role = Role::Follower(Follower::new(cx));
                if old.is_some() {
                    replica.requests.inform_leader(cx);
                }
                replica.reporter.leader(cx, Some(view.leader));
            }
        }
        if let Role::Leader(leader) = &mut self.role {
            let next = leader.send_round(cx, replica);
            self.carry_out(cx, next);
        }
    }

    /// Whether a quorum has answered the leader within about the last heartbeat.
    fn has_quorum(&self, cx: &Context<A>) -> bool {
        // A member's stamp is two heartbeats old by the time that it comes back confirmed.
        let half_beats = if matches!(self.role, Role::Leader(_)) { 3 } else { 7 };
        let lease = &self.replica.work.lease;
        lease.is_valid(cx.now) && lease.expiry() + cx.timing().heartbeat * half_beats / 2 > cx.now + cx.config().lease
    }

    fn begin_recovery(&mut self, cx: &mut Context<A>, generation: u64) -> Result<(), Refusal> {
        if self.recovery.is_some() {
            return Err(Refusal::InProgress);
        }
        if self.has_quorum(cx) {
            cx.out.mark(marks::RECOVERY_REFUSED);
            return Err(Refusal::QuorumAnswers);
        }
        self.recovery = Some(Box::new(Recovery::new(cx, generation)));
        Ok(())
    }

    /// Ends the recovery if its poll has come to a result.
    fn end_recovery(&mut self, cx: &mut Context<A>, progress: Option<Progress<A>>) {
        match progress {
            None | Some(Progress::Polling) => {}
            Some(Progress::Refused(refusal)) => self.refuse_recovery(cx, refusal),
            Some(Progress::Recovered(view, delta)) => self.install(cx, view, ViewOrigin::Decided(delta)),
        }
    }

    fn refuse_recovery(&mut self, cx: &mut Context<A>, refusal: Refusal) {
        if self.recovery.take().is_some() {
            cx.out.mark(marks::RECOVERY_REFUSED);
            cx.out.push(Effect::Refused(refusal));
        }
    }

    fn on_census(&mut self, cx: &mut Context<A>, sender: MemberId<A>) {
        // Of two recoveries at once, the one at the higher address gives up. If it only waited, and were then cut off,
        // both would go ahead with the same survivors.
        if self.recovery.is_some() && cx.me() < sender {
            return cx.send(&self.replica.view, sender, Body::Census);
        }
        self.refuse_recovery(cx, Refusal::InProgress);
        cx.send(&self.replica.view, sender, Body::Present { has_quorum: self.has_quorum(cx) });
    }
}
