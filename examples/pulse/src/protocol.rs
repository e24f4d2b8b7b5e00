use std::collections::{BTreeMap, BTreeSet};

use quorate_core::settings::{Configure, Setting};
use quorate_core::{
    Capabilities, ConfigError, Effect, Effects, Event, Founding, FrameKind, Input, Instant, Now, Protocol, Refusal,
    Start, Status, StopReason, Timing,
};
use quorate_sim::{Node, Process};

type Out = Effects<Node, Message>;

/// Everyone beats to everyone, and drops whoever falls silent. It has no leader, leave or work, and a partition splits it.
pub struct Pulse {
    config: Config,
    me: Process,
    /// Addresses to beat to, besides those of members.
    contacts: BTreeSet<Node>,
    /// With the rounds since each was heard. Counting rounds, not time, keeps a paused process from blaming the others.
    members: BTreeMap<Process, u32>,
    removed: BTreeSet<Process>,
    founds: bool,
    next_round: Instant,
}

/// The settings of [`Pulse`].
#[derive(Clone)]
pub struct Config {
    silent_rounds: u32,
    tombstones: bool,
}

/// What [`Pulse`] processes send each other.
#[derive(Clone)]
pub enum Message {
    /// The sender is alive, and lists these addresses.
    Beat(Process, Vec<Node>),
    /// This process was removed.
    Removed(Process),
}

impl Default for Config {
    fn default() -> Self {
        Self { silent_rounds: 10, tombstones: true }
    }
}

impl Configure for Config {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![
            Setting::new("silent-rounds", "The missed beats after which a member is removed.", &mut self.silent_rounds),
            Setting::new("tombstones", "Whether a removed member is kept from coming back.", &mut self.tombstones),
        ]
    }

    fn validate(&self) -> Result<(), ConfigError> {
        if self.silent_rounds < 5 {
            Err(ConfigError::invalid("silent-rounds", "it must be at least 5"))
        } else {
            Ok(())
        }
    }
}

impl Protocol for Pulse {
    type Address = Node;
    type Config = Config;
    type Message = Message;

    fn new(config: Config, start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        Ok(Self {
            config,
            me: start.id,
            contacts: start.seeds.into_iter().collect(),
            members: BTreeMap::new(),
            removed: BTreeSet::new(),
            founds: start.founding == Founding::Alone,
            next_round: now.monotonic,
        })
    }

    fn step(&mut self, now: Now, input: Input<Node, Message>, out: &mut Out) {
        match input {
            Input::Tick if now.monotonic >= self.next_round => {
                self.next_round = now.monotonic + Timing::default().heartbeat;
                self.round(out);
            }
            Input::Message { message: Message::Beat(sender, _), .. } if self.removed.contains(&sender) => {
                out.send(sender.address, Message::Removed(sender));
            }
            Input::Message { message: Message::Beat(sender, addresses), .. } => {
                self.admit(self.me, out);
                self.admit(sender, out);
                self.contacts.extend(addresses);
            }
            Input::Message { message: Message::Removed(process), .. } if process == self.me => {
                out.push(Effect::Stop(StopReason::Removed));
            }
            Input::Command(_) => out.push(Effect::Refused(Refusal::Unsupported)),
            _ => {}
        }
    }

    fn next_tick(&self) -> Option<Instant> {
        Some(self.next_round)
    }

    fn capabilities(config: &Config) -> Capabilities {
        let mut capabilities = Capabilities::default();
        capabilities.incarnations = true;
        capabilities.timing.down_after = capabilities.timing.heartbeat * config.silent_rounds;
        capabilities
    }

    fn kind(_: &Message) -> FrameKind {
        FrameKind::Heartbeat
    }
}

impl Pulse {
    fn round(&mut self, out: &mut Out) {
        if self.founds {
            self.admit(self.me, out);
        }
        let is_silent = |member: &Process, rounds: &mut u32| {
            *rounds += 1;
            *member != self.me && *rounds > self.config.silent_rounds
        };
        for (member, _) in self.members.extract_if(.., is_silent) {
            out.event(Event::Member { member, status: Status::Down });
            out.event(Event::Member { member, status: Status::Removed });
            self.removed.extend(self.config.tombstones.then_some(member));
        }
        let listed: Vec<Node> = self.members.keys().map(|member| member.address).collect();
        self.contacts.extend(&listed);
        for &to in self.contacts.iter().filter(|&&to| to != self.me.address) {
            out.send(to, Message::Beat(self.me, listed.clone()));
        }
    }

    fn admit(&mut self, member: Process, out: &mut Out) {
        if self.members.insert(member, 0).is_none() {
            out.event(Event::Member { member, status: Status::Up });
        }
    }
}
