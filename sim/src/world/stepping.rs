//! One protocol step: the input goes in, and its effects are carried out.

use std::cmp::Reverse;

use quorate_core::{Effect, Event, Input, Protocol};

use super::host::Waiting;
use super::transit::{Payload, Rare};
use super::{NEVER, World, panics};
use crate::excerpt::excerpt;
use crate::{Ending, Fact, Node, Process};

const SPIN_LIMIT: u32 = 10_000;
const LONGEST_LOG_LINE: usize = 10_000;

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
        self.step_inlined(node, input);
    }

    #[inline(always)]
    pub(super) fn step_inlined(&mut self, node: Node, input: Input<Node, P::Message>) {
        let Some(host) = self.hosts.get_mut(node.index()) else { return };
        let Some(process) = host.process.as_deref_mut() else { return };
        let (id, now, effects) = (process.id, host.clock.read(self.now), &mut self.effects);
        let stepped = panics::catch(|| {
            process.protocol.step(now, input, effects);
            process.protocol.next_tick()
        });
        match stepped {
            Ok(next_tick) => {
                if std::mem::replace(&mut process.next_tick, next_tick) != next_tick {
                    self.arm_tick(node);
                }
                if !self.effects.is_empty() {
                    self.carry_out_effects(id);
                }
            }
            Err(message) => self.die(id, message),
        }
        if self.recorder.end_step() {
            self.notice_forming();
        }
    }

    /// Of a step that panicked, only the log lines count.
    #[cold]
    fn die(&mut self, process: Process, message: String) {
        let last_words: Vec<_> = self.effects.drain().filter(|effect| matches!(effect, Effect::Log(_))).collect();
        last_words.into_iter().for_each(|effect| self.carry_out(process, effect));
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
    fn carry_out_effects(&mut self, by: Process) {
        let mut effects = std::mem::take(&mut self.effects);
        for effect in effects.drain() {
            if self.cues.are_counted() {
                self.count_effect(by, &effect);
            }
            match effect {
                Effect::Send { to, message } if self.attribution.is_none() && self.held.is_none() => {
                    self.send(by.address, to, Payload::Message(message))
                }
                Effect::Stop(reason) => {
                    self.end_process(by.address, Ending::Stopped(reason));
                    break;
                }
                effect => self.carry_out(by, effect),
            }
        }
        self.effects = effects;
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

    pub(super) fn report(&mut self, by: Process, event: Event<Node>) {
        let fact = match event {
            Event::Member { member, status } => {
                self.trigger_steps(by.address, member.address, status);
                Fact::Member { by, member, status }
            }
            Event::Reachability { member, reachable } => Fact::Reachability { by, member, reachable },
            Event::Leader(leader) => Fact::Leader { by, leader },
            Event::Promoted { member, decision } => Fact::Promote { by, member, decision },
            Event::View { number, digest } => Fact::View { by, number, digest },
            _ => return,
        };
        self.recorder.record(self.now, fact);
    }
}
