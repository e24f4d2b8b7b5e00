//! The state of one process, and the dispatch of its inputs. The rules are in [`super::rules`].

use std::time::Duration;

use super::gate::Gate;
use super::message::Frame;
use super::record::{Record, State, version_at};
use super::rules::{Handshake, Placement, Resolver};
use super::table::Table;
use super::timers::{Timer, Timers};
use super::{Config, Leave, Message};
use crate::parts::custody::Custody;
use crate::{
    Address, Command, Effect, Effects, Founding, Input, Instant, LeaseName, Member, MemberId, Now, Refusal, Rng, Start,
    StopReason, View,
};

pub(super) type Out<A> = Effects<A, Message<A>>;

/// A process of `lww` or `seen-set`, which differ only in their [`Gate`].
#[derive(Clone, Debug)]
pub(crate) struct Node<A, G> {
    pub(super) config: Config<A>,
    pub(super) gate: G,
    pub(super) table: Table<A>,
    pub(super) timers: Timers,
    /// The time of the present step.
    pub(super) now: Now,
    pub(super) rng: Rng,
    pub(super) seeds: Vec<A>,
    pub(super) founding: Founding,
    /// A status has changed since the last [`settle`](Self::settle).
    pub(super) view_changed: bool,
    pub(super) leader: Option<MemberId<A>>,
    pub(super) contactable: Vec<A>,
    pub(super) placement: Placement<A>,
    pub(super) custody: Custody,
    pub(super) resolver: Resolver<A>,
    /// This process's own leave.
    pub(super) handshake: Option<Handshake<A>>,
    pub(super) stopped: bool,
}

impl<A: Address, G: Gate<A>> Node<A, G> {
    pub(crate) fn new(config: Config<A>, gate: G, start: Start<A>, now: Now) -> Self {
        let MemberId { address, incarnation: label } = start.id;
        let own =
            Record { address, label, state: State::Joining, version: version_at(now.wall), profile: start.profile };
        let mut node = Self {
            custody: Custody::new(&config.gossip),
            config,
            gate,
            table: Table::new(own),
            timers: Timers::starting(now.monotonic),
            now,
            rng: Rng::new(start.random_seed, 0),
            seeds: Vec::new(),
            founding: start.founding,
            view_changed: false,
            leader: None,
            contactable: Vec::new(),
            placement: Placement::new(start.work),
            resolver: Resolver::default(),
            handshake: None,
            stopped: false,
        };
        node.set_seeds(start.seeds);
        node
    }

    #[inline]
    pub(crate) fn step(&mut self, now: Now, input: Input<A, Message<A>>, out: &mut Out<A>) {
        self.now = now;
        self.custody.advance(now.monotonic, out);
        // After a pause, actor-ts fires its overdue timers before it reads anything.
        if matches!(input, Input::Tick) || now.monotonic > self.timers.earliest() {
            self.fire_due_timers(out);
        }
        if self.stopped {
            return;
        }
        if let Input::Message { from, message } = &input
            && self.takes_as_routine(*from, &message.0, out)
        {
            return;
        }
        self.table.catch_up(&self.config.timing);
        match input {
            Input::Tick => {}
            Input::Message { from, message } => self.receive(from, message.0, out),
            Input::Command(command) => self.obey(command, out),
            Input::Lease(answer) if answer.name == LeaseName::Downing => self.resolver.answered(answer),
            Input::Lease(answer) => self.custody.answer(answer, now.monotonic, out),
            Input::Disk(_) | Input::Disconnected(_) => {}
        }
        self.settle(out);
    }

    #[inline]
    pub(crate) fn next_tick(&self) -> Instant {
        self.timers.earliest().min(self.custody.wake_at())
    }

    pub(crate) fn view(&self) -> View<A> {
        let listed = self.table.records().filter(|record| !record.state.is_tombstone());
        let members = listed.map(|record| Member {
            id: record.id(),
            status: record.state.status(),
            reachable: record.state != State::Unreachable,
            profile: record.profile.clone(),
        });
        let owners = self.placement.owners().map(|owner| Some(self.table.get(owner?)?.id()));
        View::new(members.collect(), self.leader, owners.collect(), None)
    }

    pub(crate) fn lease_expiry(&self) -> Option<Instant> {
        self.custody.lease_expiry()
    }

    pub(super) fn shakes_hands(&self) -> bool {
        self.config.leave == Leave::Handshake
    }

    pub(super) fn set_timer(&mut self, timer: Timer, after: Duration) {
        self.timers.set(timer, self.now.monotonic + after);
    }

    pub(super) fn stop(&mut self, reason: StopReason, out: &mut Out<A>) {
        self.custody.revoke_all(out);
        self.stopped = true;
        out.push(Effect::Stop(reason));
    }

    fn fire_due_timers(&mut self, out: &mut Out<A>) {
        self.table.catch_up(&self.config.timing);
        while !self.stopped
            && let Some(timer) = self.timers.pop_due(self.now.monotonic)
        {
            match timer {
                Timer::Start => self.start(out),
                Timer::SeedRetry => self.dial_seeds(out),
                Timer::Gossip => self.send_gossip(out),
                Timer::Heartbeat => self.beat(out),
                Timer::Sweep => self.sweep_tombstones(out),
                Timer::WeaklyUp => self.become_weakly_up(out),
                Timer::Found => self.found(out),
                Timer::Departure => self.meet_leave_deadline(out),
            }
            self.settle(out);
        }
    }

    #[inline]
    fn receive(&mut self, from: A, frame: Frame<A>, out: &mut Out<A>) {
        if from == self.table.own_address() {
            return;
        }
        let sender = self.table.entry_mut(from);
        sender.heard(self.now.wall, &self.config.timing);
        let held = sender.state();
        match frame {
            Frame::Heartbeat { sent_at } => self.on_heartbeat(from, held, sent_at, out),
            Frame::HeartbeatAck => {}
            Frame::Gossip(records) | Frame::Join(records) => self.on_gossip(from, held, &records, out),
            Frame::Farewell => self.on_farewell(from, out),
            Frame::Notice(record) => self.on_notice(from, &record, out),
            Frame::NoticeAck(record) => self.on_own_record(from, &record, out),
        }
    }

    fn obey(&mut self, command: Command<A>, out: &mut Out<A>) {
        match command {
            Command::Leave if self.handshake.is_some() => out.push(Effect::Refused(Refusal::InProgress)),
            Command::Leave if self.shakes_hands() => self.begin_handshake(out),
            Command::Leave => self.leave_at_once(out),
            Command::Down(address) => self.operator_down(address, out),
            Command::Released(item) => _ = self.custody.released(item, out),
            Command::Seeds(seeds) => self.set_seeds(seeds),
            _ => out.push(Effect::Refused(Refusal::Unsupported)),
        }
    }
}
