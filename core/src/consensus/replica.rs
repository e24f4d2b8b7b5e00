//! A process that has a view: its state, and which rule takes each input. The rules add their methods in their files.

use std::sync::Arc;

use super::ballots::Acceptor;
use super::context::{Context, earliest};
use super::delta::Delta;
use super::following::Follower;
use super::leader::Leader;
use super::message::{Body, Message};
use super::precedence::Setbacks;
use super::recovery::Recovery;
use super::removal::Departed;
use super::report::Reporter;
use super::requests::Requests;
use super::view::{AgreedView, Version};
use super::work::Work;
use super::{Config, marks};
use crate::{Address, Command, Effect, Input, Instant, MemberId, Refusal};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Replica<A> {
    pub(super) view: Arc<AgreedView<A>>,
    /// What made the view, unless it came as a snapshot.
    pub(super) last_delta: Option<Arc<Delta<A>>>,
    /// The latest epoch that a quorum of its own view is known to have.
    pub(super) settled: u64,
    /// No snapshot is asked for before this.
    pub(super) pull_at: Instant,
    pub(super) acceptor: Acceptor<A>,
    pub(super) role: Role<A>,
    pub(super) setbacks: Setbacks,
    pub(super) work: Work,
    pub(super) requests: Requests<A>,
    pub(super) recovery: Option<Box<Recovery<A>>>,
    pub(super) reporter: Reporter<A>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role<A> {
    /// The view names it, and it has promised no later ballot.
    Leader(Box<Leader<A>>),
    Follower(Follower<A>),
    /// The view no longer lists it.
    Departed(Departed<A>),
}

impl<A: Address> Replica<A> {
    /// `view` is the first that lists the process.
    pub(super) fn new(cx: &mut Context<'_, A>, view: Arc<AgreedView<A>>) -> Self {
        let mut replica = Self {
            reporter: Reporter::new(cx, &view),
            view,
            last_delta: None,
            settled: 0,
            pull_at: cx.now,
            acceptor: Acceptor::new(),
            role: Role::Follower(Follower::new(cx)),
            setbacks: Setbacks::default(),
            work: Work::default(),
            requests: Requests::new(),
            recovery: None,
        };
        replica.work.saw(cx, &replica.view);
        replica.take_role(cx, None);
        replica
    }

    /// Runs first in every step. `due` is when the process had asked to be woken.
    #[inline]
    pub(super) fn before_input(&mut self, cx: &mut Context<'_, A>, due: Option<Instant>) {
        if self.work.revoke_if_lapsed(cx) {
            self.requests.send_soon(cx);
        }
        // What a process did not hear while it was frozen says nothing about the others.
        if due.is_some_and(|due| cx.now > due && cx.now.since(due) >= cx.timing().heartbeat) {
            cx.out.mark(marks::WOKE_FROM_PAUSE);
            match &mut self.role {
                Role::Leader(leader) => leader.excuse_everyone(cx),
                Role::Follower(follower) => follower.excuse_leader(cx),
                Role::Departed(_) => {}
            }
            if let Some(recovery) = &mut self.recovery {
                recovery.start_over(cx);
            }
        }
    }

    pub(super) fn step(&mut self, cx: &mut Context<'_, A>, input: Input<A, Message<A>>) {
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
        if cx.stop.is_none() {
            self.work_off_agenda(cx);
        }
    }

    #[inline]
    pub(super) fn next_tick(&self, config: &Config) -> Option<Instant> {
        let role = match &self.role {
            Role::Leader(leader) => leader.next_tick(config),
            Role::Follower(follower) => follower.next_tick(),
            Role::Departed(departed) => return Some(departed.next_tick()),
        };
        let recovery = self.recovery.as_ref().map(|recovery| recovery.next_tick());
        earliest(earliest(Some(role), recovery), earliest(self.work.next_tick(), self.requests.next_tick()))
    }

    fn tick(&mut self, cx: &mut Context<'_, A>) {
        match self.role {
            Role::Leader(_) => self.tick_leader(cx),
            Role::Follower(_) => self.tick_follower(cx),
            Role::Departed(_) => return self.tick_departed(cx),
        }
        self.tick_recovery(cx);
        self.work.tick(cx, &self.view);
        self.tick_requests(cx);
    }

    fn obey(&mut self, cx: &mut Context<'_, A>, command: Command<A>) -> Result<(), Refusal> {
        match command {
            Command::Leave => self.requests.send_soon(cx),
            Command::Released(item) => {
                if self.work.released(item) {
                    self.requests.send_soon(cx);
                }
            }
            Command::Seeds(_) => {}
            _ if matches!(self.role, Role::Departed(_)) => return Err(Refusal::NotAMember),
            Command::Down(address) => return self.requests.down(cx, &self.view, address),
            Command::Recover { generation } => return self.begin_recovery(cx, generation),
        }
        Ok(())
    }

    fn receive(&mut self, cx: &mut Context<'_, A>, from: A, message: Message<A>) {
        let Message { cluster, version, to, body, .. } = message;
        let sender = MemberId::new(from, message.from);
        if from == cx.me().address {
            return;
        }
        if let Body::Join { terms, .. } = &body {
            return self.on_join(cx, sender, terms);
        }
        if to != cx.me().incarnation || cluster != self.view.cluster {
            return;
        }
        if let Some(news) = body.news() {
            self.learn(cx, news);
        }
        match body {
            Body::Apply(application) => self.on_application(cx, sender, *application),
            Body::Farewell(exit) => self.on_farewell(cx, sender, version, exit),
            Body::Goodbye => self.on_goodbye(sender),
            Body::Ping(stamp) => self.on_ping(cx, sender, version, stamp),
            body if version > self.view.version => self.on_later_frame(cx, sender, version, &body),
            body if self.view.members.contains(sender) => self.receive_from_member(cx, sender, version, body),
            body if body.is_question() => self.answer_outsider(cx, sender, version),
            _ => {}
        }
    }

    /// The sender is in this process's view, and not ahead of it.
    fn receive_from_member(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, version: Version, body: Body<A>) {
        match body {
            Body::Pull => self.on_pull(cx, sender),
            Body::Census => self.on_census(cx, sender),
            Body::Present { has_quorum } => self.on_present(cx, sender, has_quorum),
            Body::Leave | Body::Down(_) | Body::Released(_) | Body::Volunteer => self.on_request(sender, body),
            Body::Pong(stamp) => self.on_pong(cx, sender, version, stamp),
            // Rounds, promises and votes count only in the view that they were made in.
            Body::Answer { .. } if version < self.view.version => self.on_stale_answer(cx, sender),
            body if version < self.view.version && body.is_question() => cx.send(&self.view, sender, Body::Hint),
            _ if version < self.view.version => {}
            Body::Round(round) => self.on_round(cx, sender, round),
            Body::Answer { round, stamp, .. } => self.on_answer(cx, sender, round, stamp),
            Body::Canvass => self.on_canvass(cx, sender),
            Body::Support => self.on_support(cx, sender),
            Body::Prepare { ballot, .. } => self.on_prepare(cx, sender, ballot),
            Body::Promise { ballot, accepted } => self.on_promise(cx, sender, ballot, accepted.map(|vote| *vote)),
            Body::Propose(vote) => self.on_propose(cx, sender, vote),
            Body::Accepted(ballot) => self.on_accepted(cx, sender, ballot),
            Body::Outbid(_) if matches!(self.role, Role::Leader(_)) => self.on_round_refused(cx, sender),
            Body::Outbid(ballot) => self.on_outbid(cx, ballot),
            _ => {}
        }
    }
}
