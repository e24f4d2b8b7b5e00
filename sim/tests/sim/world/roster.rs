use std::time::Duration;

use quorate_core::settings::{Configure, Setting};
use quorate_core::*;
use quorate_sim::{Node, Process};

const LEADER: Node = Node(1);
const LOG: &str = "log";
const REMOVED: u8 = 0x80;
/// The ids of its own requests. A command's request has the command's id.
const OPEN: u64 = 1 << 40;
const SAVE: u64 = OPEN + 1;

/// n1 keeps a log of admissions and removals, a byte each, and sends it to everyone. Each node saves it, and reports it
/// entry by entry, also after a restart. It names members by address alone, and its commands use the disk as told.
#[derive(Clone)]
pub(super) struct Roster {
    me: Node,
    /// Once it has been read.
    log: Option<Vec<u8>>,
    is_new: bool,
    is_leaving: bool,
    next: Instant,
}

#[derive(Clone)]
pub(super) struct Config {
    durable: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { durable: true }
    }
}

impl Configure for Config {
    fn settings(&mut self) -> Vec<Setting<'_>> {
        vec![Setting::new("durable", "", &mut self.durable)]
    }
}

#[derive(Clone)]
pub(super) struct Bytes(Vec<u8>);

impl Wire for Bytes {
    fn encode(&self, buffer: &mut Vec<u8>) {
        buffer.extend(&self.0);
    }

    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        Ok(Self(bytes.to_vec()))
    }
}

type Out = Effects<Node, Bytes>;

fn at(address: Node) -> Process {
    Process::new(address, Incarnation(0))
}

impl Roster {
    fn lists(&self, node: Node) -> bool {
        self.log.iter().flatten().rfind(|&&entry| entry & !REMOVED == node.0 as u8) == Some(&(node.0 as u8))
    }

    fn learn(&mut self, entries: &[u8], out: &mut Out) {
        for &entry in entries {
            let status = if entry & REMOVED == 0 { Status::Up } else { Status::Removed };
            out.event(Event::Member { member: at(Node((entry & !REMOVED).into())), status });
        }
        self.log.get_or_insert_default().extend(entries);
    }

    fn save(&mut self, entries: &[u8], out: &mut Out) {
        if !entries.is_empty() {
            out.disk(SAVE, LOG, DiskOperation::Append(entries.to_vec()));
            out.disk(SAVE, LOG, DiskOperation::Sync);
        }
        self.learn(entries, out);
    }

    fn hear(&mut self, from: Node, bytes: &[u8], out: &mut Out) {
        let Some(known) = self.log.as_ref().map(Vec::len) else { return };
        if self.me != LEADER {
            self.save(bytes.get(known..).unwrap_or_default(), out);
            return out.event(Event::Leader(Some(at(LEADER))));
        }
        match (bytes, self.lists(from)) {
            (b"join", false) => {
                out.event(Event::Promoted { member: at(from), decision: None });
                self.save(&[from.0 as u8], out);
            }
            (b"leave", true) => self.save(&[from.0 as u8 | REMOVED], out),
            _ => {}
        }
        out.send(from, Bytes(self.log.clone().unwrap_or_default()));
    }

    fn take_disk_answer(&mut self, DiskAnswer { id, outcome }: DiskAnswer, out: &mut Out) {
        match (id, outcome) {
            (OPEN, DiskOutcome::Read(entries)) => {
                out.own_event("opened", Data::default().with("entries", entries.len()));
                self.learn(&entries, out);
                if self.me == LEADER {
                    self.save(if entries.is_empty() { &[1] } else { &[] }, out);
                    out.event(Event::Leader(Some(at(LEADER))));
                }
            }
            (SAVE, _) => {}
            (_, DiskOutcome::Read(bytes)) => out.answer(id, String::from_utf8_lossy(&bytes).as_ref()),
            (_, outcome) => out.answer(id, if outcome == DiskOutcome::Full { "full" } else { "done" }),
        }
    }
}

impl Protocol for Roster {
    type Address = Node;
    type Config = Config;
    type Message = Bytes;

    const EVENTS: &'static [&'static str] = &["opened"];

    fn new(_: Config, start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        Ok(Self { me: start.id.address, log: None, is_new: true, is_leaving: false, next: now.monotonic })
    }

    fn step(&mut self, now: Now, input: Input<Node, Bytes>, out: &mut Out) {
        if std::mem::take(&mut self.is_new) {
            out.disk(OPEN, LOG, DiskOperation::Read);
        }
        match input {
            Input::Tick if now.monotonic >= self.next => {
                self.next = now.monotonic + Duration::from_millis(500);
                if self.me != LEADER {
                    out.send(LEADER, Bytes(if self.is_leaving { b"leave".into() } else { b"join".into() }));
                }
            }
            Input::Message { from, message } => self.hear(from, &message.0, out),
            Input::Disk(answer) => self.take_disk_answer(answer, out),
            Input::Command(Command::Leave) => self.is_leaving = true,
            Input::Command(Command::Down(node)) => self.save(&[node.0 as u8 | REMOVED], out),
            Input::Command(Command::Own { id, name, data }) => match name.as_str() {
                "append" => out.disk(id, "notes", DiskOperation::Append(data.as_str().unwrap_or_default().into())),
                "sync" => out.disk(id, "notes", DiskOperation::Sync),
                "read" => out.disk(id, "notes", DiskOperation::Read),
                "evict" => self.save(&[data.as_u64().unwrap_or(0) as u8 | REMOVED], out),
                _ => out.answer(data["id"].as_u64().unwrap_or(id), data),
            },
            _ => {}
        }
        if self.is_leaving && !self.lists(self.me) {
            out.push(Effect::Stop(StopReason::Left));
        }
    }

    fn next_tick(&self) -> Option<Instant> {
        Some(self.next)
    }

    fn capabilities(config: &Config) -> Capabilities {
        let mut capabilities = Capabilities::default();
        (capabilities.leader, capabilities.graceful_leave) = (true, true);
        (capabilities.disk, capabilities.durable_members) = (true, config.durable);
        capabilities.commands = ["sync", "read", "evict", "echo"].map(OwnCommand::new).into();
        capabilities.commands.push(OwnCommand::new("append").with_sample("a").with_sample("bcd"));
        capabilities
    }

    fn kind(_: &Bytes) -> FrameKind {
        FrameKind::Heartbeat
    }
}
