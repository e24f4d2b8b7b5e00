use std::fmt;

use crate::{Address, Capabilities, ConfigError, Effects, FrameKind, Input, Instant, Now, Start, View};

/// One process of a membership protocol, as a state machine with no I/O, clock or randomness of its own.
///
/// A driver makes one with [`new`](Self::new), then repeats: wait for an input or for [`next_tick`](Self::next_tick),
/// call [`step`](Self::step), and carry out the effects in order. It ends at [`Effect::Stop`](crate::Effect::Stop).
/// The monotonic clock that it passes must never go back.
///
/// An implementation answers a [`Command`](crate::Command) that it does not know with
/// [`Refusal::Unsupported`](crate::Refusal::Unsupported), and ignores any other input that it does not know.
pub trait Protocol: Sized {
    /// How processes are reached.
    type Address: Address;
    /// Its settings.
    type Config: Clone;
    /// What processes send each other.
    type Message: Clone;

    /// The names of all rare paths that [`Effect::Mark`](crate::Effect::Mark) can report.
    const MARKS: &'static [&'static str] = &[];

    /// The names of all events that [`Effect::OwnEvent`](crate::Effect::OwnEvent) can report.
    const EVENTS: &'static [&'static str] = &[];

    /// Every name that [`message_type`](Self::message_type) gives, in lower case with hyphens.
    const MESSAGE_TYPES: &'static [&'static str] = FrameKind::NAMES;

    /// A process that has done nothing yet. Its first step is a tick, at once.
    fn new(config: Self::Config, start: Start<Self::Address>, now: Now) -> Result<Self, ConfigError>;

    /// Takes one input and appends what follows from it to `out`. No message may make it panic.
    fn step(
        &mut self,
        now: Now,
        input: Input<Self::Address, Self::Message>,
        out: &mut Effects<Self::Address, Self::Message>,
    );

    /// When the process next wants an [`Input::Tick`]. Drivers ask after every step, so keep it cheap.
    fn next_tick(&self) -> Option<Instant>;

    /// What the protocol offers with these settings.
    fn capabilities(config: &Self::Config) -> Capabilities;

    /// What `message` is for.
    fn kind(message: &Self::Message) -> FrameKind;

    /// The protocol's own name for `message`, such as `prepare`, at which scenarios and hunts can aim a fault.
    fn message_type(message: &Self::Message) -> &'static str {
        Self::kind(message).name()
    }

    /// What `message` holds, for traces and timelines, as in `write!(out, "{message:?}")`. Only a run that is being
    /// recorded asks, and `out` fails once it has enough.
    fn describe(_message: &Self::Message, _out: &mut dyn fmt::Write) -> fmt::Result {
        Ok(())
    }

    /// The bytes that `message` takes on the wire, for pricing. Zero if the protocol has no encoding.
    fn size(_message: &Self::Message) -> usize {
        0
    }
}

/// A protocol whose state an embedder can ask about, without replaying its events.
///
/// Only this crate's designs implement it. The simulator needs no more than [`Protocol`].
pub trait Inspect: Protocol + sealed::Sealed {
    /// The members, the leader and the owners of work, as of the last step.
    fn view(&self) -> View<Self::Address>;

    /// When all held work must stop unless a later step extends this, or `None` if no lease limits it.
    ///
    /// Steps revoke on time by themselves. This lets work stop even while the driver is stalled.
    fn lease_expiry(&self) -> Option<Instant>;
}

mod sealed {
    pub trait Sealed {}

    impl<A> Sealed for crate::consensus::Consensus<A> {}
    impl<A> Sealed for crate::lww::Lww<A> {}
    impl<A> Sealed for crate::seen_set::SeenSet<A> {}
    impl<A> Sealed for crate::vector_clock::VectorClock<A> {}
}
