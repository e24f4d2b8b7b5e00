//! One protocol step: the input goes in, and its effects are carried out.

use std::cmp::Reverse;

use quorate_core::{Command, Effect, Event, Fence, Input, Item, Protocol};

use super::host::Waiting;
use super::tasks::Task;
use super::transit::{Payload, Rare};
use super::{NEVER, World, micros, panics};
use crate::{Ending, Fact, Node, Process, WorkAction};

const SPIN_LIMIT: u32 = 10_000;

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
            Err(message) => {
                self.effects.drain().for_each(drop);
                self.end_process(node, Ending::Panicked(message));
            }
        }
        if self.recorder.end_step() {
            self.notice_forming();
        }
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
            match effect {
                Effect::Send { to, message } if self.attribution.is_none() => {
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
                let known_starts = self.attribution.as_ref().map(|attribution| attribution.known_to(by.address));
                self.send(
                    by.address,
                    to,
                    Rare::MessageWithKnownStarts(message, known_starts.unwrap_or_default()).into(),
                );
            }
            Effect::Event(event) => match &mut self.attribution {
                Some(attribution) => {
                    attribution.attribute(by, event).into_iter().for_each(|event| self.report(by, event))
                }
                None => self.report(by, event),
            },
            Effect::Acquire { item, fence } => self.record_work(by, item, WorkAction::Acquire, fence),
            Effect::Release(item) => self.begin_release(by, item),
            Effect::Revoke(item) => {
                self.running(by.address).map(|process| process.releasing.remove(&item));
                self.record_work(by, item, WorkAction::Revoke, None);
            }
            Effect::Lease(request) => self.send(by.address, Node::LEASE, Rare::LeaseRequest(by, request).into()),
            Effect::Refused(refusal) => self.recorder.record(self.now, Fact::Refused { by, refusal }),
            Effect::Mark(name) => *self.marks.entry(name).or_default() += 1,
            _ => {}
        }
    }

    pub(super) fn report(&mut self, by: Process, event: Event<Node>) {
        let fact = match event {
            Event::Member { member, status } => {
                self.trigger_steps(member.address, status);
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

    fn record_work(&mut self, by: Process, item: Item, action: WorkAction, fence: Option<Fence>) {
        let fence =
            fence.or_else(|| (action != WorkAction::Acquire).then(|| self.recorder.cluster.fence_of(by, item))?);
        self.recorder.record(self.now, Fact::Work { by, item, action, fence });
    }

    fn begin_release(&mut self, by: Process, item: Item) {
        self.record_work(by, item, WorkAction::Release, None);
        // While the cluster forms there is nothing to wind down yet, so a slow hand-off cannot hold time zero up.
        let handoff = if self.now < self.zero { 0 } else { micros(self.setup.scenario.work.handoff) };
        let Some(process) = self.running(by.address).filter(|process| !process.releasing.contains_key(&item)) else {
            return;
        };
        process.tickets += 1;
        let ticket = process.tickets;
        process.releasing.insert(item, ticket);
        self.tasks.add(self.now.saturating_add(handoff), Task::Released { process: by, item, ticket });
    }

    pub(super) fn finish_release(&mut self, id: Process, item: Item, ticket: u64) {
        let Some(process) = self.running(id.address) else { return };
        if process.id != id || process.releasing.get(&item) != Some(&ticket) {
            return;
        }
        if process.paused_until.is_some() {
            process.backlog.push(Waiting::Released { item, ticket });
            self.backlog += 1;
            return;
        }
        process.releasing.remove(&item);
        self.record_work(id, item, WorkAction::Released, None);
        self.step(id.address, Input::Command(Command::Released(item)));
    }
}
