//! A [`Protocol`] that hands each step to the program.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;

use quorate_core::{Capabilities, ConfigError, Effect, Effects, FrameKind, Input, Instant, Now, Protocol, Start};
use serde_json::value::RawValue;

use super::connection::Connection;
use super::driver::{Pool, lock};
use super::{Declaration, ProgramError};
use crate::bridge::lines::{
    self, At, Bounds, EffectLine, Request, SendLine, StartLine, Stepped, Values, Watching, WorkLine,
};
use crate::world::Setup;
use crate::{Node, RunError};

/// The world limits how many frames wait at once, but cannot see how large they are.
const BYTES_IN_FLIGHT: usize = 1 << 30;

/// One run's use of a process.
pub(super) struct Session {
    /// After a failure no step does anything, so the world soon runs out of events.
    connection: RefCell<Result<Connection, ProgramError>>,
    pool: Pool,
    work: WorkLine,
    incarnations: bool,
    declaration: Arc<Declaration>,
    invariants: Vec<&'static str>,
    bytes_in_flight: Rc<Cell<usize>>,
}

#[derive(Clone)]
pub(super) struct Config {
    session: Rc<Session>,
    settings: Values,
}

/// A message, whose body is kept exactly as the program wrote it.
pub(super) struct Frame {
    line: SendLine<Box<RawValue>>,
    message_type: &'static str,
    bytes_in_flight: Rc<Cell<usize>>,
}

/// One simulated process.
pub(super) struct Remote {
    session: Rc<Session>,
    node: Node,
    /// The answer to `start` waits here for the first step.
    effects: Vec<Effect<Node, Rc<Frame>>>,
    next_tick: Option<Instant>,
}

impl Session {
    pub(super) fn begin(connection: Connection, pool: Pool, setup: &Setup, declaration: Arc<Declaration>) -> Rc<Self> {
        let work = &setup.scenario.work;
        let session = Self {
            connection: RefCell::new(Ok(connection)),
            pool,
            work: WorkLine { singletons: work.singletons, shards: work.shards, role: work.role.clone() },
            incarnations: setup.capabilities.incarnations,
            invariants: declaration.invariants.iter().map(|invariant| invariant.name).collect(),
            declaration,
            bytes_in_flight: Rc::default(),
        };
        let watching = Watching { logs: setup.wanted.logs, contents: NonZero::new(setup.wanted.contents) };
        session.ask(Request::Reset(watching), |stepped| {
            stepped.panic.map_or(Ok(()), |panic| Err(format!("it failed: {panic}")))
        });
        Rc::new(session)
    }

    pub(super) fn config(self: &Rc<Self>, settings: Values) -> Config {
        Config { session: self.clone(), settings }
    }

    pub(super) fn health(&self) -> Result<(), RunError> {
        self.connection.borrow().as_ref().map(drop).map_err(|error| RunError::Driver(error.0.clone()))
    }

    fn ask<T>(
        &self,
        request: Request<&RawValue>,
        accept: impl FnOnce(Stepped<&RawValue>) -> Result<T, String>,
    ) -> Option<T> {
        let mut connection = self.connection.borrow_mut();
        let answer = connection.as_mut().ok()?.ask(request, |line, id| accept(lines::read(line, id)?));
        answer.map_err(|error| *connection = Err(error)).ok()
    }

    fn effect(&self, text: &RawValue) -> Result<Effect<Node, Rc<Frame>>, String> {
        let items = self.work.singletons + self.work.shards;
        let Declaration { marks, message_types, events, .. } = self.declaration.as_ref();
        let bounds = Bounds {
            incarnations: self.incarnations,
            items,
            marks,
            message_types,
            events,
            invariants: &self.invariants,
        };
        let effect = EffectLine::read(text)?.into_effect(&bounds, |line, message_type| {
            self.bytes_in_flight.update(|bytes| bytes + line.body.get().len());
            Rc::new(Frame { line, message_type, bytes_in_flight: self.bytes_in_flight.clone() })
        })?;
        if self.bytes_in_flight.get() > BYTES_IN_FLIGHT {
            return Err(format!("it floods the network: more than {} MiB are on their way", BYTES_IN_FLIGHT >> 20));
        }
        Ok(effect)
    }
}

/// The process serves another run, unless it failed in this one.
impl Drop for Session {
    fn drop(&mut self) {
        lock(&self.pool).extend(self.connection.replace(Err(ProgramError("the run is over".to_owned()))));
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        self.bytes_in_flight.update(|bytes| bytes - self.line.body.get().len());
    }
}

impl Remote {
    /// The message, if the protocol panicked.
    fn ask(&mut self, request: Request<&RawValue>) -> Option<String> {
        let Self { session, effects, .. } = self;
        let answer = session.ask(request, |stepped| {
            for (number, text) in (1..).zip(stepped.effects) {
                effects.push(session.effect(text).map_err(|reason| format!("effect {number}: {reason}"))?);
            }
            Ok((stepped.next_tick_us.map(Instant::from), stepped.panic))
        });
        if answer.is_none() {
            self.effects.clear();
        }
        let (next_tick, panic) = answer.unwrap_or_default();
        self.next_tick = next_tick;
        panic
    }
}

/// The world takes it for what it is: a panic of the protocol under test.
fn pass_on(panic: Option<String>) {
    if let Some(panic) = panic {
        std::panic::resume_unwind(Box::new(format!("panicked: {panic}")));
    }
}

impl Protocol for Remote {
    type Address = Node;
    type Config = Config;
    type Message = Rc<Frame>;

    fn new(Config { session, settings }: Config, start: Start<Node>, now: Now) -> Result<Self, ConfigError> {
        let mut remote = Self { session, node: start.id.address, effects: Vec::new(), next_tick: None };
        pass_on(remote.ask(Request::Start(StartLine::new(start, now, remote.session.work.clone(), settings))));
        Ok(remote)
    }

    fn step(&mut self, now: Now, input: Input<Node, Rc<Frame>>, out: &mut Effects<Node, Rc<Frame>>) {
        // A process that stopped as it started gets no tick.
        let has_stopped = self.effects.iter().any(|effect| matches!(effect, Effect::Stop(_)));
        let request = Request::of_input(At::new(self.node, now), &input, |frame| &*frame.line.body);
        let panic = request.filter(|_| !has_stopped).and_then(|request| self.ask(request));
        self.effects.drain(..).for_each(|effect| out.push(effect));
        pass_on(panic);
    }

    fn next_tick(&self) -> Option<Instant> {
        self.next_tick
    }

    /// Never asked: the world is given what the program answered to `configure`.
    fn capabilities(_: &Config) -> Capabilities {
        Capabilities::default()
    }

    fn kind(frame: &Rc<Frame>) -> FrameKind {
        frame.line.kind
    }

    fn message_type(frame: &Rc<Frame>) -> &'static str {
        frame.message_type
    }

    fn describe(frame: &Rc<Frame>, out: &mut dyn fmt::Write) -> fmt::Result {
        out.write_str(frame.line.contents.as_deref().unwrap_or(frame.line.body.get()))
    }

    fn size(frame: &Rc<Frame>) -> usize {
        frame.line.bytes.map_or(frame.line.body.get().len(), |bytes| bytes as usize)
    }
}
