use super::admitted::Admitted;
use super::context::{Context, Local, earliest};
use super::frames::{Hop, JoinTerms};
use super::joiner::Joiner;
use super::seeds::Seeds;
use super::{Config, Message, marks};
use crate::parts::departure::Departure;
use crate::settings::Configure;
use crate::{
    Address, Capabilities, Command, ConfigError, Effect, Effects, Event, FrameKind, Input, Inspect, Instant, Member,
    Now, Protocol, Refusal, Start, Status, StopReason, View, wire,
};

/// One process of the `consensus` design. Drive it through [`Protocol`], and query it through [`Inspect`].
///
/// A [`Command::Recover`] that is not refused at once first polls the members, so its refusal may come in a later step.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Consensus<A> {
    local: Local<A>,
    pub(super) phase: Phase<A>,
    started: bool,
    stopped: bool,
    stepped_at: Instant,
    wake_at: Option<Instant>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Phase<A> {
    /// No view lists the process, as far as it knows.
    Joining(Box<Joiner<A>>),
    Admitted(Box<Admitted<A>>),
}

impl<A: Address> Phase<A> {
    fn step(&mut self, cx: &mut Context<A>, mut input: Input<A, Message<A>>) {
        if let Input::Message { from, message: Message { hop: Hop::From(origin), .. } } = &mut input {
            cx.detour = Some((*origin, std::mem::replace(from, *origin)));
        }
        match (&mut *self, input) {
            (phase, Input::Message { from, message: message @ Message { hop: Hop::To(to), .. } }) => {
                if let Self::Admitted(admitted) = phase {
                    admitted.relay(cx, from, to, message);
                }
            }
            (Self::Admitted(admitted), input) => admitted.step(cx, input),
            (Self::Joining(joiner), input) => {
                let Some(view) = joiner.step(cx, &input) else { return };
                let mut admitted = Box::new(Admitted::new(cx, view));
                // The frame that brought the view may be a round, which wants an answer.
                if matches!(input, Input::Message { .. }) {
                    admitted.step(cx, input);
                }
                *self = Self::Admitted(admitted);
            }
        }
    }

    /// Bounds a leave, whatever the application and the others do.
    #[inline]
    fn enforce_leave_deadline(&mut self, cx: &mut Context<A>) {
        let Some(departure) = cx.local.departure.filter(|departure| cx.now >= departure.revoke_at) else { return };
        let reason = match self {
            Self::Joining(_) => StopReason::LeaveDeadline,
            Self::Admitted(admitted) => admitted.hurry_leave(cx),
        };
        if cx.now >= departure.give_up_at && cx.stop.is_none() {
            cx.out.mark(marks::LEAVE_DEADLINE);
            cx.stop = Some(reason);
        }
    }
}

impl<A: Address> Protocol for Consensus<A> {
    type Address = A;
    type Config = Config;
    type Message = Message<A>;

    const MARKS: &'static [&'static str] = marks::ALL;
    const MESSAGE_TYPES: &'static [&'static str] = super::message_types::ALL;

    fn new(config: Config, start: Start<A>, now: Now) -> Result<Self, ConfigError> {
        config.validate()?;
        let phase = Phase::Joining(Box::new(Joiner::new(&start, now.monotonic, &config)));
        let (terms, seeds) = (JoinTerms::new(&config), Seeds::new(start.id.address, start.seeds, start.founding));
        let local =
            Local { id: start.id, config, profile: start.profile, work: start.work, terms, seeds, departure: None };
        Ok(Self {
            local,
            phase,
            started: false,
            stopped: false,
            stepped_at: now.monotonic,
            wake_at: Some(now.monotonic),
        })
    }

    fn step(&mut self, now: Now, input: Input<A, Message<A>>, out: &mut Effects<A, Message<A>>) {
        let now = now.monotonic;
        if self.stopped {
            return;
        }
        if !std::mem::replace(&mut self.started, true) {
            out.event(Event::Member { member: self.local.id, status: Status::Joining });
        }
        let asked_to_leave = matches!(input, Input::Command(Command::Leave));
        let asked_again = asked_to_leave && self.local.departure.is_some();
        if asked_to_leave && !asked_again {
            self.local.departure = Some(Departure::begin(now, &self.local.config.timing));
        }
        let Local { id, seeds, .. } = &mut self.local;
        match &input {
            Input::Command(Command::Seeds(list)) => *seeds = Seeds::new(id.address, list.clone(), seeds.founding),
            Input::Command(Command::Founding(founding)) => seeds.founding = *founding,
            _ => {}
        }

        self.stepped_at = now;
        let cx = &mut Context { now, local: &self.local, out, detour: None, stop: None };
        if let Phase::Admitted(admitted) = &mut self.phase {
            admitted.before_input(cx, self.wake_at);
        }
        if asked_again {
            cx.out.push(Effect::Refused(Refusal::InProgress));
        } else {
            self.phase.step(cx, input);
        }
        self.phase.enforce_leave_deadline(cx);

        if let Some(reason) = cx.stop.take() {
            if let Phase::Admitted(admitted) = &mut self.phase {
                admitted.finish(cx);
            }
            cx.out.push(Effect::Stop(reason));
            (self.stopped, self.wake_at) = (true, None);
            return;
        }
        let wanted = match &self.phase {
            Phase::Joining(joiner) => Some(joiner.next_tick()),
            Phase::Admitted(admitted) => admitted.next_tick(&self.local.config),
        };
        let deadline = self.local.departure.map(|departure| departure.next_deadline(now));
        self.wake_at = earliest(wanted, deadline).map(|at| at.max(now));
    }

    #[inline]
    fn next_tick(&self) -> Option<Instant> {
        self.wake_at
    }

    fn capabilities(config: &Config) -> Capabilities {
        Capabilities {
            agreed_founding: true,
            leader: true,
            graceful_leave: true,
            work: true,
            work_failures: true,
            mixed_work: true,
            even_shards: true,
            fences: true,
            incarnations: true,
            lease_store: false,
            timing: config.timing,
            max_drift: Some(config.max_drift),
            // A stamp is three heartbeats old when the next is due, and it takes one more to find the member again.
            lease_slack: Some(config.lease.saturating_sub(config.timing.heartbeat * 4)),
            // An heir can fail while it waits, and then the next one waits too. So can one after a lost quorum is noticed.
            recovery_wait: Some(
                config.failover_wait().saturating_add(config.failover_wait().max(config.timing.unreachable_after)),
            ),
            ..Capabilities::default()
        }
    }

    #[inline]
    fn kind(message: &Message<A>) -> FrameKind {
        message.body.kind()
    }

    #[inline]
    fn message_type(message: &Message<A>) -> &'static str {
        super::message_types::of(&message.body)
    }

    fn describe(message: &Message<A>, out: &mut dyn std::fmt::Write) -> std::fmt::Result {
        write!(out, "{:?}", message.body)
    }

    fn size(message: &Message<A>) -> usize {
        wire::encoded_len(&message.fields())
    }
}

impl<A: Address> Inspect for Consensus<A> {
    fn view(&self) -> View<A> {
        match &self.phase {
            Phase::Admitted(admitted) => admitted.describe(&self.local, self.stepped_at),
            Phase::Joining(joiner) => {
                let Local { id, profile, .. } = &self.local;
                let me = Member { id: *id, status: Status::Joining, reachable: true, profile: profile.clone() };
                let mut view = View::new(vec![me], None, Vec::new(), None);
                view.wait = Some(joiner.wait(&self.local, self.stepped_at));
                view
            }
        }
    }

    fn lease_expiry(&self) -> Option<Instant> {
        Some(match &self.phase {
            Phase::Admitted(admitted) => admitted.replica.work.lease.expiry(),
            Phase::Joining(_) => Instant::ZERO,
        })
    }
}
