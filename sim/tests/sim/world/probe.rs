use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use quorate_core::settings::{Configure, Setting};
use quorate_core::*;
use quorate_sim::{Node, Process};

/// Pings everyone it knows each 100 ms, and lists whoever pings it as up. It names members by address alone.
pub(super) struct Probe {
    config: Config,
    id: Process,
    peers: BTreeSet<Node>,
    listed: BTreeSet<Node>,
    next: Instant,
}

#[derive(Clone, Default)]
pub(super) struct Config {
    on_leave: String,
}

impl Configure for Config {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting::new("on-leave", "", &mut self.on_leave)]
    }
}

thread_local! {
    /// How often a log line or a message was put into words.
    pub(super) static FORMATTED: Cell<u32> = const { Cell::new(0) };
}

struct Watched(&'static str);

impl fmt::Display for Watched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        FORMATTED.set(FORMATTED.get() + 1);
        f.write_str(self.0)
    }
}

fn at(address: Node) -> Process {
    Process::new(address, Incarnation(0))
}

impl Protocol for Probe {
    type Address = Node;
    type Config = Config;
    type Message = Vec<Node>;

    fn new(config: Config, start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        Ok(Self {
            config,
            id: start.id,
            peers: start.seeds.into_iter().collect(),
            listed: BTreeSet::new(),
            next: now.monotonic,
        })
    }

    fn step(&mut self, now: Now, input: Input<Node, Vec<Node>>, out: &mut Effects<Node, Vec<Node>>) {
        assert!(self.config.on_leave != "panic-at-once");
        let mut heard = self.id.address;
        match input {
            Input::Tick if now.monotonic >= self.next && self.config.on_leave != "spinning" => {
                self.next = now.monotonic + Duration::from_millis(100);
                for &peer in self.peers.iter().filter(|&&peer| peer != self.id.address) {
                    out.send(peer, self.peers.iter().copied().collect());
                }
            }
            Input::Message { from, message } => {
                out.log(format_args!("heard {from}\n"));
                self.peers.extend(message.into_iter().chain([from]));
                heard = from;
            }
            Input::Command(Command::Down(node)) if node == self.id.address => {
                out.push(Effect::Stop(StopReason::Downed))
            }
            Input::Command(Command::Down(node)) => {
                self.listed.remove(&node);
                out.event(Event::Member { member: at(node), status: Status::Removed });
            }
            Input::Command(Command::Leave) => match self.config.on_leave.as_str() {
                "panic" => {
                    out.log(Watched("my last words"));
                    panic!("asked to")
                }
                "spin" => self.config.on_leave = "spinning".into(),
                _ => out.push(Effect::Stop(StopReason::Left)),
            },
            _ => {}
        }
        if self.listed.insert(heard) {
            out.event(Event::Member { member: at(heard), status: Status::Up });
        }
    }

    fn next_tick(&self) -> Option<Instant> {
        Some(self.next)
    }

    fn capabilities(_: &Config) -> Capabilities {
        Capabilities::default()
    }

    fn kind(_: &Vec<Node>) -> FrameKind {
        FrameKind::Heartbeat
    }

    fn describe(message: &Vec<Node>, out: &mut dyn fmt::Write) -> fmt::Result {
        write!(out, "{}", Watched("knows"))?;
        message.iter().try_for_each(|node| write!(out, " {node}"))
    }
}
