use super::Config;
use super::admission::Terms;
use super::message::{Body, Message};
use super::relay::Hop;
use super::view::{AgreedView, ClusterId, Version};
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
    /// The sender of this step's frame and the member that passed it on, if one did.
    pub(super) detour: Option<(A, A)>,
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

    /// The member through which a reply to `address` must go.
    #[inline]
    pub(super) fn way_to(&self, address: A) -> Option<A> {
        self.detour.filter(|&(origin, _)| origin == address).map(|(_, via)| via)
    }

    /// Sends `body` in the name of `view`.
    #[inline]
    pub(super) fn send(&mut self, view: &AgreedView<A>, to: MemberId<A>, body: Body<A>) {
        self.send_via(view, to, self.way_to(to.address), body);
    }

    #[inline]
    pub(super) fn send_via(&mut self, view: &AgreedView<A>, to: MemberId<A>, via: Option<A>, body: Body<A>) {
        self.post((view.cluster, view.version), to, via, body);
    }

    #[inline]
    pub(super) fn post(
        &mut self,
        (cluster, version): (ClusterId, Version),
        to: MemberId<A>,
        via: Option<A>,
        body: Body<A>,
    ) {
        let hop = via.map_or(Hop::Direct, |_| Hop::To(to.address));
        let message = Message { cluster, version, from: self.local.id.incarnation, to: to.incarnation, hop, body };
        self.out.send(via.unwrap_or(to.address), message);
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
