//! One protocol step: the input goes in, and its effects are carried out.

use std::cmp::Reverse;

use quorate_core::{Effect, Effects, Event, Input, Protocol, Status};

use super::host::{Host, Waiting};
use super::transit::{Payload, Rare};
use super::{Micros, NEVER, World, panics};
use crate::excerpt::excerpt;
use crate::{Ending, Fact, Node, Process};

const SPIN_LIMIT: u32 = 10_000;
const LONGEST_LOG_LINE: usize = 10_000;

/// The buffer for a step's effects, which is kept for its memory.
#[derive(Clone)]
pub(super) struct Outbox<M> {
    effects: Option<Box<Effects<Node, M>>>,
    keeps_logs: bool,
}

impl<M> Outbox<M> {
    pub(super) fn new(keeps_logs: bool) -> Self {
        Self { effects: None, keeps_logs }
    }

    #[inline(always)]
    pub(super) fn lend(&mut self) -> Box<Effects<Node, M>> {
        self.effects.take().unwrap_or_else(|| Box::new(Effects::default().with_logs(self.keeps_logs)))
    }
}

/// The process that took a step, and whether its next tick has moved. The error is the message of a panic.
type Stepped = Option<(Process, Result<bool, String>)>;

impl<P: Protocol<Address = Node>> Host<P, P::Message> {
    /// `input` is made where the protocol takes it, which saves a message two copies.
    #[inline(always)]
    pub(super) fn step(
        &mut self,
        now: Micros,
        effects: &mut Effects<Node, P::Message>,
        input: impl FnOnce() -> Input<Node, P::Message>,
    ) -> Stepped {
        let (process, clock) = (self.process.as_deref_mut()?, &self.clock);
        let has_tick_moved = panics::catch(
            #[inline(always)]
            || {
                process.protocol.step(clock.read(now), input(), effects);
                let next_tick = process.protocol.next_tick();
                std::mem::replace(&mut process.next_tick, next_tick) != next_tick
            },
        );
        Some((process.id, has_tick_moved))
    }
}

impl<P: Protocol<Address = Node>> World<P> {
    /// Steps the process on `node`, or queues the input while it is paused.
    pub(super) fn offer(&mut self, node: Node, input: Input<Node, P::Message>) {
        match self.running(node) {
            Some(process) if process.paused_until.is_some() => {
                process.backlog.push(Waiting::Input(input));
                self.backlog += 1;
            }
            _ => self.step(node, input),
        }
    }

    #[inline(never)]
    pub(super) fn step(&mut self, node: Node, input: Input<Node, P::Message>) {
        if let Input::Disconnected(peer) = input
            && !self.notice_break(node, peer)
        {
            return;
        }
        let mut effects = self.outbox.lend();
        let stepped = self.hosts.get_mut(node.index()).and_then(|host| host.step(self.now, &mut effects, || input));
        self.finish_step(node, stepped, effects);
    }

    #[inline(always)]
    pub(super) fn finish_step(&mut self, node: Node, stepped: Stepped, mut effects: Box<Effects<Node, P::Message>>) {
        match stepped {
            Some((id, Ok(has_tick_moved))) => {
                if has_tick_moved {
                    self.arm_tick(node);
                }
                if !effects.is_empty() {
                    self.carry_out_effects(id, &mut effects);
                }
            }
            Some((id, Err(message))) => self.die(id, message, &mut effects),
            None => return,
        }
        self.outbox.effects = Some(effects);
        if self.recorder.end_step() {
            self.notice_forming();
        }
    }

    /// Of a step that panicked, only the log lines count.
    #[cold]
    fn die(&mut self, process: Process, message: String, effects: &mut Effects<Node, P::Message>) {
        let last_words = effects.drain().filter(|effect| matches!(effect, Effect::Log(_)));
        last_words.for_each(|effect| self.carry_out(process, effect));
        self.end_process(process.address, Ending::Panicked(message));
    }

    /// A deadline that only moved later keeps its entry, which [`Self::run_next_tick`] then finds to be early.
    #[inline]
    pub(super) fn arm_tick(&mut self, node: Node) {
        let host = &mut self.hosts[node.index()];
        let Some(deadline) = host.process.as_ref().and_then(|process| process.next_tick) else { return };
        let at = host.clock.when(deadline).max(self.now);
        if at < host.tick_queued {
            host.tick_queued = at;
            self.ticks.push(Reverse((at, node)));
        }
    }

    pub(super) fn run_next_tick(&mut self) {
        let Some(Reverse((at, node))) = self.ticks.pop() else { return };
        let host = &mut self.hosts[node.index()];
        if host.tick_queued != at {
            return;
        }
        host.tick_queued = NEVER;
        let Some(process) = host.process.as_deref_mut().filter(|process| process.paused_until.is_none()) else {
            return;
        };
        if process.next_tick.is_some_and(|deadline| host.clock.when(deadline) <= at) {
            process.ticks_at = (at, if process.ticks_at.0 == at { process.ticks_at.1 + 1 } else { 1 });
            if process.ticks_at.1 > SPIN_LIMIT {
                let message = format!("asked for {SPIN_LIMIT} ticks without letting time advance");
                self.end_process(node, Ending::Panicked(message));
                self.recorder.end_step();
                return;
            }
            self.stats.events += 1;
            self.step(node, Input::Tick);
        }
        self.arm_tick(node);
    }

    #[inline]
    fn carry_out_effects(&mut self, by: Process, effects: &mut Effects<Node, P::Message>) {
        for effect in effects.drain() {
            if self.cues.are_counted() {
                self.count_effect(by, &effect);
            }
            match effect {
                Effect::Send { to, message } if self.attribution.is_none() && self.held.is_none() => {
                    self.send_message(by.address, to, message)
                }
                Effect::Event(Event::Member { member, status }) if self.setup.capabilities.incarnations => {
                    self.report_member(by, member, status)
                }
                Effect::Stop(reason) => {
                    self.end_process(by.address, Ending::Stopped(reason));
                    break;
                }
                effect => self.carry_out(by, effect),
            }
        }
    }

    #[inline(never)]
    fn carry_out(&mut self, by: Process, effect: Effect<Node, P::Message>) {
        match effect {
            Effect::Send { to, message } => {
                let payload = match &self.attribution {
                    Some(attribution) => Rare::MessageWithKnownStarts(message, attribution.known_to(by.address)).into(),
                    None => Payload::Message(message),
                };
                match &mut self.held {
                    Some(held) => held.push((by.address, to, payload)),
                    None => self.send(by.address, to, payload),
                }
            }
            Effect::Event(event) => match &mut self.attribution {
                Some(attribution) => {
                    attribution.attribute(by, event).into_iter().for_each(|event| self.report(by, event))
                }
                None if self.setup.capabilities.incarnations => self.report(by, event),
                None => {
                    let event = self.by_address(event);
                    self.report(by, event);
                }
            },
            Effect::Acquire { item, fence } => self.acquire(by, self.item_of(by.address, item), fence),
            Effect::Release(item) => self.begin_release(by, self.item_of(by.address, item)),
            Effect::Revoke(item) => self.revoke(by, self.item_of(by.address, item)),
            Effect::Lease(request) => self.send(by.address, Node::LEASE, Rare::LeaseRequest(by, request).into()),
            Effect::Disk(request) => self.ask_disk(by.address, request),
            Effect::OwnEvent { name, data } => self.recorder.record(self.now, Fact::Event { by, name, data }),
            Effect::Answer { id, data } => self.answer(by, id, data),
            Effect::Refused(refusal) => self.recorder.record(self.now, Fact::Refused { by, refusal }),
            Effect::Log(text) if self.setup.wanted.logs => self
                .recorder
                .show(self.now, Fact::Log { by, text: excerpt(LONGEST_LOG_LINE, |out| out.write_str(&text)) }),
            Effect::Mark(name) => *self.marks.entry(name).or_default() += 1,
            _ => {}
        }
    }

    #[inline]
    fn report_member(&mut self, by: Process, member: Process, status: Status) {
        self.trigger_steps(by.address, member.address, status);
        self.recorder.record_member(self.now, by, member, status);
    }

    pub(super) fn report(&mut self, by: Process, event: Event<Node>) {
        let fact = match event {
            Event::Member { member, status } => return self.report_member(by, member, status),
            Event::Reachability { member, reachable } => Fact::Reachability { by, member, reachable },
            Event::Leader(leader) => Fact::Leader { by, leader },
            Event::Promoted { member, decision } => Fact::Promote { by, member, decision },
            Event::View { number, digest } => Fact::View { by, number, digest },
            _ => return,
        };
        self.recorder.record(self.now, fact);
    }
}
