//! A process that has a view. This file picks the role that takes each input.

mod stranded;
mod views;

use std::sync::Arc;
use std::time::Duration;

use super::context::{Context, Local, earliest};
use super::departed::Departed;
use super::enquiry::Enquiry;
use super::follower::Follower;
use super::frames::{AgreedView, Body, Exit, Hop, Message, Received, Version};
use super::leader::Leader;
use super::recovery::Recovery;
use super::replica::Replica;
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
        } else if view.states.contains(&ItemState::Waiting)
            && view.states.iter().all(|state| matches!(state, ItemState::Waiting | ItemState::Moving))
        {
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
            Input::Lease(_) | Input::Disk(_) | Input::Disconnected(_) => {}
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
            Role::Follower(follower) => follower.next_tick(&config.timing),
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
            Command::Own { .. } => return Err(Refusal::Unsupported),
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
}
