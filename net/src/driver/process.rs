//! One incarnation: waits for an input, steps the protocol, and carries out the effects.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use quorate_core::{
    Command, ConfigError, Effect, Effects, Event, Input, Instant, Refusal, Start, Status, StopReason, Wire,
};
use tokio::sync::oneshot;
use tokio::time::{self, sleep};

use super::{Driver, Networked};
use crate::node::Order;
use crate::transport::Frame;
use crate::{Change, Exit, MemberId, WorkAction, clock};

/// Tokio's timers stand still during a suspend, so the real clock is checked at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);
/// Work can move between others with no event here. Building a view after every heartbeat would cost too much.
const REFRESH_VIEW_EVERY: Duration = Duration::from_millis(20);
const RELEASES_PER_TURN: usize = 1024;

pub(super) struct Process<P: Networked> {
    protocol: P,
    id: MemberId,
    effects: Effects<SocketAddr, P::Message>,
    /// What the coming step will report.
    changes: Vec<Change>,
    view_built: Instant,
    view_is_stale: bool,
    joining: bool,
    /// An operator who waits for a `recover`, which ends in a later step.
    recovery: Option<oneshot::Sender<Result<(), Refusal>>>,
    stop: Option<StopReason>,
}

impl<P: Networked> Process<P> {
    pub(super) fn new(config: P::Config, start: Start<SocketAddr>) -> Result<Self, ConfigError> {
        Ok(Self {
            id: start.id,
            changes: vec![Change::Started { seeds: start.seeds.clone() }],
            protocol: P::new(config, start, clock::now())?,
            effects: Effects::default(),
            view_built: Instant::ZERO,
            view_is_stale: false,
            joining: true,
            recovery: None,
            stop: None,
        })
    }

    pub(super) async fn run(&mut self, driver: &mut Driver) -> StopReason {
        driver.publisher.begin(self.id);
        let _ = self.step(Input::Tick, driver);
        let mut alarm = pin!(sleep(Duration::ZERO));
        loop {
            driver.publisher.send_events();
            if let Some(reason) = self.stop.take() {
                return reason;
            }
            driver.outbound.set_joining(self.joining);
            // The alarm is only ever brought forward. Set afresh on each turn, it would never ring in a stream of frames.
            let due = time::Instant::now() + self.until_due();
            if due < alarm.deadline() {
                alarm.as_mut().reset(due);
            }
            tokio::select! {
                () = &mut alarm => {
                    self.wake(driver);
                    alarm.set(sleep(self.until_due()));
                }
                Some(frame) = driver.frames.recv() => self.receive(&frame, driver),
                Some(order) = driver.orders.recv() => self.obey(order, driver),
                () = driver.node.registry.returned() => self.finish_releases(driver),
                names = driver.seeds.changed(self.joining) => {
                    for command in driver.launcher.reseed(&names) {
                        let _ = self.step(Input::Command(command), driver);
                    }
                }
            }
        }
    }

    fn until_due(&self) -> Duration {
        let refresh = if self.view_is_stale { self.view_built + REFRESH_VIEW_EVERY } else { Instant::MAX };
        self.protocol.next_tick().unwrap_or(Instant::MAX).min(refresh).since(clock::monotonic()).min(LONGEST_SLEEP)
    }

    fn wake(&mut self, driver: &mut Driver) {
        let now = clock::monotonic();
        if self.protocol.next_tick().is_some_and(|tick| tick <= now) {
            let _ = self.step(Input::Tick, driver);
        } else if self.view_is_stale {
            self.refresh_view(now, driver);
        }
    }

    fn receive(&mut self, frame: &Frame, driver: &mut Driver) {
        match P::Message::decode(&frame.bytes) {
            Ok(message) => _ = self.step(Input::Message { from: frame.from, message }, driver),
            Err(error) => driver.node.metrics.rejections.record(error.into(), frame.from),
        }
    }

    /// Each release is a step. Taken one a turn, those of many shards would overrun every reader of events.
    fn finish_releases(&mut self, driver: &mut Driver) {
        for _ in 0..RELEASES_PER_TURN {
            let Some(item) = driver.node.registry.take_return().filter(|_| self.stop.is_none()) else { return };
            self.changes.push(Change::Work { item, action: WorkAction::Released, fence: None });
            let _ = self.step(Input::Command(Command::Released(item)), driver);
        }
    }

    fn obey(&mut self, Order { command, reply }: Order, driver: &mut Driver) {
        driver.launcher.note_command(&command);
        super::log::command(&command);
        let is_recovery = matches!(command, Command::Recover { .. });
        match self.step(Input::Command(command), driver) {
            Ok(()) if is_recovery => self.recovery = Some(reply),
            outcome => _ = reply.send(outcome),
        }
    }

    fn step(&mut self, input: Input<SocketAddr, P::Message>, driver: &mut Driver) -> Result<(), Refusal> {
        let (now, is_command) = (clock::now(), matches!(input, Input::Command(_)));
        self.protocol.step(now, input, &mut self.effects);
        let (mut frames, mut outcome) = (Vec::new(), None);
        for effect in self.effects.drain() {
            match effect {
                Effect::Send { to, message } => frames.push((to, message)),
                Effect::Refused(refusal) => outcome = Some(Err(refusal)),
                Effect::Recovered => outcome = Some(Ok(())),
                Effect::Stop(reason) => self.stop = Some(reason),
                other => self.changes.extend(change(other)),
            }
        }

        // Whoever acts on a change must find it in the view.
        self.view_is_stale = true;
        if self.changes.iter().any(moves_view) || now.monotonic >= self.view_built + REFRESH_VIEW_EVERY {
            self.refresh_view(now.monotonic, driver);
        }
        driver.publisher.publish(
            now.wall,
            &mut self.changes,
            self.protocol.lease_expiry(),
            self.stop.clone().map(Exit::of),
        );

        // Frames go last: one may tell a peer that work has stopped here.
        for (to, message) in frames {
            let mut bytes = Vec::new();
            message.encode(&mut bytes);
            driver.outbound.send(to, bytes);
        }
        if let Some(outcome) = outcome
            && let Some(reply) = self.recovery.take_if(|_| !is_command)
        {
            let _ = reply.send(outcome);
        }
        outcome.unwrap_or(Ok(()))
    }

    fn refresh_view(&mut self, now: Instant, driver: &mut Driver) {
        let view = self.protocol.view();
        (self.view_built, self.view_is_stale) = (now, false);
        self.joining &= view.member(self.id).is_none_or(|member| member.status == Status::Joining);
        driver.launcher.note_members(view.members().iter().map(|member| member.id.address));
        driver.publisher.show(view);
    }
}

fn moves_view(change: &Change) -> bool {
    !matches!(change, Change::Work { action: WorkAction::Released, .. })
}

fn change<M>(effect: Effect<SocketAddr, M>) -> Option<Change> {
    Some(match effect {
        Effect::Event(Event::Member { member, status }) => Change::Member { member, status },
        Effect::Event(Event::Reachability { member, reachable }) => Change::Reachability { member, reachable },
        Effect::Event(Event::Leader(leader)) => Change::Leader(leader),
        Effect::Event(Event::Promoted { member, decision }) => Change::Promoted { member, decision },
        Effect::Event(Event::View { number, digest }) => Change::View { number, digest },
        Effect::Acquire { item, fence } => Change::Work { item, action: WorkAction::Acquire, fence },
        Effect::Release(item) => Change::Work { item, action: WorkAction::Release, fence: None },
        Effect::Revoke(item) => Change::Work { item, action: WorkAction::Revoke, fence: None },
        _ => return None,
    })
}
