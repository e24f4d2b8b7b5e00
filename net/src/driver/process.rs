//! One incarnation: waits for an input, steps the protocol, and carries out the effects.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use quorate_core::{
    Command, ConfigError, Effect, Effects, Event, Input, Instant, Refusal, Start, Status, StopReason, Wire,
};
use tokio::sync::oneshot;
use tokio::time::{self, sleep};

use super::notices::Notices;
use super::{Driver, Networked, log};
use crate::node::Order;
use crate::transport::{Frame, Parcel};
use crate::work::Return;
use crate::{Change, Exit, MemberId, Wait, WorkAction, clock};

/// Tokio's timers stand still during a suspend, so the real clock is checked at least this often.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);
/// Work can move between others with no event here. Building a view after every heartbeat would cost too much.
const REFRESH_VIEW_EVERY: Duration = Duration::from_millis(20);
const RETURNS_PER_TURN: usize = 1024;

pub(super) struct Process<P: Networked> {
    protocol: P,
    id: MemberId,
    effects: Effects<SocketAddr, P::Message>,
    /// What the coming step will report.
    changes: Vec<Change>,
    view_built: Instant,
    view_is_stale: bool,
    joining: bool,
    /// It has no cluster or no quorum, so a change in its seeds' addresses may be what it waits for.
    is_stranded: bool,
    notices: Notices,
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
            is_stranded: true,
            notices: Notices::default(),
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
                () = driver.node.registry.returned() => self.pass_on_returns(driver),
                names = driver.seeds.changed(self.is_stranded) => {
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
        driver.node.registry.return_blocked(driver.timing.down_after);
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

    /// Each return is a step. Taken one a turn, those of many shards would overrun every reader of events.
    fn pass_on_returns(&mut self, driver: &mut Driver) {
        let mut unasked = BTreeMap::<Return, Vec<_>>::new();
        for _ in 0..RETURNS_PER_TURN {
            let Some((item, how)) = driver.node.registry.take_return().filter(|_| self.stop.is_none()) else { break };
            let command = match how {
                Return::Released => Command::Released(item),
                Return::Dropped | Return::Blocked => Command::Failed(item),
                Return::Declined => Command::Decline(item),
            };
            if how == Return::Released {
                self.changes.push(Change::Work { item, action: WorkAction::Released, fence: None });
            } else {
                driver.node.metrics.work_failures.fetch_add(1, Relaxed);
                unasked.entry(how).or_default().push(item);
            }
            if self.step(Input::Command(command), driver) == Err(Refusal::Unsupported) {
                driver.node.registry.offer_again(item);
            }
        }
        unasked.into_iter().for_each(|(how, items)| log::returned(how, &items, driver.node.registry.plan()));
    }

    fn obey(&mut self, Order { command, reply }: Order, driver: &mut Driver) {
        driver.launcher.note_command(&command);
        log::command(&command);
        let is_recovery = matches!(command, Command::Recover { .. });
        match self.step(Input::Command(command), driver) {
            Ok(()) if is_recovery => self.recovery = Some(reply),
            outcome => _ = reply.send(outcome),
        }
    }

    fn step(&mut self, input: Input<SocketAddr, P::Message>, driver: &mut Driver) -> Result<(), Refusal> {
        let (now, is_command) = (clock::now(), matches!(input, Input::Command(_)));
        let given_up =
            if let Input::Command(Command::Failed(item) | Command::Decline(item)) = input { Some(item) } else { None };
        self.protocol.step(now, input, &mut self.effects);
        let (mut frames, mut outcome) = (Vec::new(), None);
        for effect in self.effects.drain() {
            match effect {
                Effect::Send { to, message } => frames.push((to, message)),
                Effect::Refused(refusal) => outcome = Some(Err(refusal)),
                Effect::Recovered => outcome = Some(Ok(())),
                Effect::Stop(reason) => self.stop = Some(reason),
                Effect::TurnedAway { joiner, reason } => self.notices.turned_away(joiner, reason, now.monotonic),
                other => self.changes.extend(change(other)),
            }
        }

        // The application knows what it has given back, and may do that with thousands of shards at once.
        let is_echo = match self.changes[..] {
            [Change::Work { action: WorkAction::Released, .. }] => true,
            [Change::Work { item, action: WorkAction::Revoke, .. }] => given_up == Some(item),
            _ => false,
        };
        // Whoever acts on a change must find it in the view.
        self.view_is_stale = true;
        if !(self.changes.is_empty() || is_echo) || now.monotonic >= self.view_built + REFRESH_VIEW_EVERY {
            self.refresh_view(now.monotonic, driver);
        }
        driver.publisher.publish(
            now.wall,
            &mut self.changes,
            self.protocol.lease_expiry(),
            self.stop.clone().map(Exit::of),
            is_echo && given_up.is_some(),
        );

        // Frames go last: one may tell a peer that work has stopped here.
        for (to, message) in frames {
            driver.outbound.send(to, parcel::<P>(message));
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
        self.is_stranded = self.joining || matches!(view.wait(), Some(Wait::Quorum { .. }));
        self.notices.view(&view, now);
        driver.launcher.note_members(view.members().iter().map(|member| member.id.address));
        driver.publisher.show(view);
    }
}

fn parcel<P: Networked>(message: P::Message) -> Parcel {
    let size = P::size(&message);
    let encode = move |version| {
        let mut bytes = Vec::with_capacity(size);
        message.encode_as(version, &mut bytes);
        bytes
    };
    Parcel { size, encode: Box::new(encode) }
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
