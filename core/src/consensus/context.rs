use super::Config;
use super::admission::Terms;
use super::message::{Body, Message};
use super::view::AgreedView;
use crate::parts::departure::Departure;
use crate::{Address, Effects, Instant, MemberId, Profile, StopReason, Timing, WorkPlan};

/// What a process knows about itself, whether or not it is in a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Local<A> {
    pub(super) id: MemberId<A>,
    pub(super) config: Config,
    pub(super) profile: Profile,
    pub(super) work: WorkPlan,
    pub(super) terms: Terms,
    /// Set once it is asked to leave.
    pub(super) departure: Option<Departure>,
}

/// What every rule needs during one step.
pub(super) struct Context<'a, A> {
    pub(super) now: Instant,
    pub(super) local: &'a Local<A>,
    pub(super) out: &'a mut Effects<A, Message<A>>,
    /// Set to end the process when the step is over.
    pub(super) stop: Option<StopReason>,
}

impl<'a, A: Address> Context<'a, A> {
    pub(super) fn me(&self) -> MemberId<A> {
        self.local.id
    }

    pub(super) fn config(&self) -> &'a Config {
        &self.local.config
    }

    pub(super) fn timing(&self) -> &'a Timing {
        &self.local.config.timing
    }

    pub(super) fn is_leaving(&self) -> bool {
        self.local.departure.is_some()
    }

    /// Sends `body` in the name of `view`.
    #[inline]
    pub(super) fn send(&mut self, view: &AgreedView<A>, to: MemberId<A>, body: Body<A>) {
        let (cluster, version, from) = (view.cluster, view.version, self.local.id.incarnation);
        self.out.send(to.address, Message { cluster, version, from, to: to.incarnation, body });
    }
}

/// The earlier of two optional deadlines.
#[inline]
pub(super) fn earliest(one: Option<Instant>, other: Option<Instant>) -> Option<Instant> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.min(other)),
        _ => one.or(other),
    }
}
