use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use foca::{AccumulatingRuntime, Codec, Foca, NoCustomBroadcast, OwnedNotification, PostcardCodec, Timer};
use quorate_core::{
    Capabilities, Command, ConfigError, Effect, Effects, Event, Founding, FrameKind, Input, Instant, Now, Protocol,
    Refusal, Start, Status, StopReason,
};
use quorate_sim::{Node, Process};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use crate::FORCED_REJOIN;
use crate::config::Config;
use crate::identity::Identity;

type Out = Effects<Node, Packet>;

/// The mark for each call that foca answers with an error, such as a packet for an earlier identity.
const FOCA_ERROR: &str = "foca-error";
/// foca announces itself once, and leaves it to its user to try again.
const ANNOUNCE_EVERY: Duration = Duration::from_secs(1);

pub(crate) struct Adapter {
    foca: Foca<Identity, PostcardCodec, ChaCha8Rng, NoCustomBroadcast>,
    runtime: AccumulatingRuntime<Identity>,
    me: Process,
    seeds: Vec<Node>,
    founds: bool,
    /// foca never cancels a timer, and needs every one. The number keeps those of one instant in order.
    timers: BTreeMap<(Instant, u64), Timer<Identity>>,
    timers_set: u64,
    next_announce: Instant,
    own_status: Option<Status>,
    reported: BTreeSet<Process>,
}

#[derive(Clone)]
pub(crate) struct Packet {
    kind: FrameKind,
    bytes: Rc<[u8]>,
}

impl Protocol for Adapter {
    type Address = Node;
    type Config = Config;
    type Message = Packet;

    const MARKS: &'static [&'static str] = &[FORCED_REJOIN, FOCA_ERROR];

    fn new(config: Config, start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        let identity = Identity { process: start.id, generation: start.generation, renews: config.rejoin };
        Ok(Self {
            foca: Foca::new(identity, config.for_foca(), ChaCha8Rng::seed_from_u64(start.random_seed), PostcardCodec),
            runtime: AccumulatingRuntime::new(),
            me: start.id,
            seeds: start.seeds.into_iter().filter(|&seed| seed != start.id.address).collect(),
            founds: start.founding == Founding::Alone,
            timers: BTreeMap::new(),
            timers_set: 0,
            next_announce: now.monotonic,
            own_status: None,
            reported: BTreeSet::new(),
        })
    }

    fn step(&mut self, now: Now, input: Input<Node, Packet>, out: &mut Out) {
        self.advance_to(if self.founds { Status::Up } else { Status::Joining }, out);
        let leaving = matches!(input, Input::Command(Command::Leave));
        match input {
            Input::Tick => self.tick(now.monotonic, out),
            Input::Message { message, .. } => note(self.foca.handle_data(&message.bytes, &mut self.runtime), out),
            Input::Command(Command::Leave) => note(self.foca.leave_cluster(&mut self.runtime), out),
            _ => out.push(Effect::Refused(Refusal::Unsupported)),
        }
        while let Some((to, bytes)) = self.runtime.to_send() {
            let kind = if leaving { FrameKind::Leave } else { kind_of(&bytes) };
            out.send(to.process.address, Packet { kind, bytes: bytes[..].into() });
        }
        while let Some((after, timer)) = self.runtime.to_schedule() {
            self.timers_set += 1;
            self.timers.insert((now.monotonic + after, self.timers_set), timer);
        }
        self.pass_on_notifications(leaving, out);
    }

    fn next_tick(&self) -> Option<Instant> {
        let timer = self.timers.keys().next().map(|&(due, _)| due);
        timer.into_iter().chain(self.is_alone().then_some(self.next_announce)).min()
    }

    fn capabilities(config: &Config) -> Capabilities {
        config.capabilities()
    }

    fn kind(packet: &Packet) -> FrameKind {
        packet.kind
    }

    fn size(packet: &Packet) -> usize {
        packet.bytes.len()
    }
}

impl Adapter {
    fn is_alone(&self) -> bool {
        self.foca.num_members() == 0
    }

    fn tick(&mut self, now: Instant, out: &mut Out) {
        while let Some(timer) = self.timers.first_entry().filter(|timer| timer.key().0 <= now) {
            note(self.foca.handle_timer(timer.remove(), &mut self.runtime), out);
        }
        if self.is_alone() && now >= self.next_announce {
            self.next_announce = now + ANNOUNCE_EVERY;
            for &seed in &self.seeds {
                note(self.foca.announce(Identity::anyone_at(seed), &mut self.runtime), out);
            }
        }
    }

    fn pass_on_notifications(&mut self, leaving: bool, out: &mut Out) {
        let (mut changed, mut defunct) = (false, false);
        while let Some(notification) = self.runtime.to_notify() {
            changed = true;
            match notification {
                OwnedNotification::Active => self.advance_to(Status::Up, out),
                OwnedNotification::Rejoin(_) => out.mark(FORCED_REJOIN),
                OwnedNotification::Defunct => defunct = true,
                _ => {}
            }
        }
        if changed {
            self.report_members(out);
        }
        if defunct {
            self.advance_to(Status::Removed, out);
            out.push(Effect::Stop(if leaving { StopReason::Left } else { StopReason::Downed }));
        }
    }

    /// A leave and a failure are both `MemberDown` to foca's user, so both are reported as `down`.
    fn report_members(&mut self, out: &mut Out) {
        let members: BTreeSet<Process> = self.foca.iter_members().map(|member| member.id().process).collect();
        for &member in self.reported.difference(&members) {
            out.event(Event::Member { member, status: Status::Down });
            out.event(Event::Member { member, status: Status::Removed });
        }
        for &member in members.difference(&self.reported) {
            out.event(Event::Member { member, status: Status::Up });
        }
        self.reported = members;
    }

    fn advance_to(&mut self, status: Status, out: &mut Out) {
        if self.own_status < Some(status) {
            self.own_status = Some(status);
            out.event(Event::Member { member: self.me, status });
        }
    }
}

fn note(result: Result<(), foca::Error>, out: &mut Out) {
    if result.is_err() {
        out.mark(FOCA_ERROR);
    }
}

/// Probes carry updates too, but they go as heartbeats, or no frame would.
fn kind_of(packet: &[u8]) -> FrameKind {
    use foca::Message::{Announce, Broadcast, Feed, Gossip, TurnUndead};
    match Codec::<Identity>::decode_header(&mut PostcardCodec, packet).map(|header| header.message) {
        Ok(Announce | Feed) => FrameKind::Join,
        Ok(Gossip | Broadcast | TurnUndead) => FrameKind::Gossip,
        _ => FrameKind::Heartbeat,
    }
}
