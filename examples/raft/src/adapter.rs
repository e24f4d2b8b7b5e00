//! The loop of a server with blocking writes: take what has arrived, save what raft has ready, and only then act on it.

use quorate_core::{
    Capabilities, Command, ConfigError, Effect, Founding, FrameKind, Input, Instant, Now, Protocol, Refusal, Start,
    StopReason,
};
use quorate_sim::Node;

use crate::config::{self, LEAVE_TICKS, TICK};
use crate::packet::{self, Packet, id_of};
use crate::replica::{Held, Replica};
use crate::wal::{Progress, Wal};
use crate::{ELECTED, Out, SERVING};

/// Each parameter, when it is false, plants a bug. They are no settings, since a hunt would draw those.
pub(crate) struct Adapter<const SAVES_VOTE: bool, const SYNCS_FIRST: bool> {
    start: Start<Node>,
    wal: Wal,
    has_begun: bool,
    /// Once the log has been read.
    replica: Option<Replica>,
    /// What waits for the sync.
    held: Option<Held>,
    next_tick: Instant,
    leave_by: Option<Instant>,
    /// These three arrive at any time, and wait while the disk is busy.
    owes_tick: bool,
    packets: Vec<(Node, Packet)>,
    writes: Vec<u64>,
}

impl<const SAVES_VOTE: bool, const SYNCS_FIRST: bool> Protocol for Adapter<SAVES_VOTE, SYNCS_FIRST> {
    type Address = Node;
    type Config = ();
    type Message = Packet;

    const EVENTS: &'static [&'static str] = &[ELECTED, SERVING];
    const MESSAGE_TYPES: &'static [&'static str] = packet::TYPES;

    fn new((): (), start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        Ok(Self {
            wal: Wal::of(id_of(start.id)),
            start,
            has_begun: false,
            replica: None,
            held: None,
            next_tick: now.monotonic,
            leave_by: None,
            owes_tick: false,
            packets: Vec::new(),
            writes: Vec::new(),
        })
    }

    fn step(&mut self, now: Now, input: Input<Node, Packet>, out: &mut Out) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.wal.load(out);
        }
        match input {
            Input::Tick if self.leave_by.is_some_and(|deadline| now.monotonic >= deadline) => {
                return out.push(Effect::Stop(StopReason::LeaveDeadline));
            }
            Input::Tick if now.monotonic >= self.next_tick => {
                (self.next_tick, self.owes_tick) = (now.monotonic + TICK, true);
                self.wal.retry(out);
            }
            Input::Message { from, message } if self.replica.is_some() => self.packets.push((from, message)),
            Input::Command(Command::Own { id, .. }) => self.writes.push(id),
            Input::Command(Command::Leave) => _ = self.leave_by.get_or_insert(now.monotonic + TICK * LEAVE_TICKS),
            Input::Command(_) => out.push(Effect::Refused(Refusal::Unsupported)),
            Input::Disk(answer) => self.wal.hear(answer, out).into_iter().for_each(|it| self.go_on(it, out)),
            _ => {}
        }
        self.work(out);
    }

    fn next_tick(&self) -> Option<Instant> {
        Some(self.next_tick.min(self.leave_by.unwrap_or(self.next_tick)))
    }

    fn capabilities((): &()) -> Capabilities {
        config::capabilities()
    }

    fn kind(packet: &Packet) -> FrameKind {
        packet.classify().0
    }

    fn message_type(packet: &Packet) -> &'static str {
        packet.classify().1
    }

    fn describe(packet: &Packet, out: &mut dyn std::fmt::Write) -> std::fmt::Result {
        write!(out, "{:?}", packet.body)
    }
}

impl<const SAVES_VOTE: bool, const SYNCS_FIRST: bool> Adapter<SAVES_VOTE, SYNCS_FIRST> {
    fn go_on(&mut self, progress: Progress, out: &mut Out) {
        match (progress, &mut self.replica) {
            (Progress::Loaded(records), _) if records.is_empty() && self.start.founding == Founding::Alone => {
                self.wal.save(&Replica::founding(self.start.id), out);
            }
            (Progress::Loaded(records), _) => self.replica = Some(Replica::new(&self.start, &records)),
            (Progress::Saved, None) => self.wal.load(out),
            (Progress::Saved, Some(replica)) => self.held.take().into_iter().for_each(|it| replica.release(it, out)),
        }
    }

    fn work(&mut self, out: &mut Out) {
        let Some(replica) = self.replica.as_mut().filter(|it| !self.wal.is_busy() && !it.has_stopped) else { return };
        replica.is_leaving = self.leave_by.is_some();
        // The tick goes first, because raft must not win an election with entries that are not yet saved.
        if std::mem::take(&mut self.owes_tick) {
            replica.tick(out);
        }
        self.packets.drain(..).for_each(|(from, packet)| replica.receive(from, packet, out));
        self.writes.drain(..).for_each(|id| replica.write(id));
        while !self.wal.is_busy()
            && let Some((record, held)) = replica.ready(out)
        {
            if let Some(record) = record {
                self.wal.save(&if SAVES_VOTE { record } else { record.without_vote() }, out);
            }
            if self.wal.is_busy() && SYNCS_FIRST {
                self.held = Some(held);
            } else {
                replica.release(held, out);
            }
        }
    }
}
