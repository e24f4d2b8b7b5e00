use super::Config;
use super::frames::{AgreedView, Body, ClusterId, Exit, Hop, JoinTerms, Message, Version};
use super::seeds::Seeds;
use crate::parts::departure::Departure;
use crate::{
    Address, Effect, Effects, Event, Incarnation, Instant, MemberId, Profile, Status, StopReason, Timing, WorkPlan,
};

/// Stands in for a cluster or an incarnation that the sender does not know.
pub(super) const UNKNOWN: Incarnation = Incarnation(0);

/// What a process knows about itself, whether or not it is in a cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Local<A> {
    pub(super) id: MemberId<A>,
    pub(super) config: Config,
    pub(super) profile: Profile,
    pub(super) work: WorkPlan,
    pub(super) terms: JoinTerms,
    pub(super) seeds: Seeds<A>,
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

    pub(super) fn report_removal(&mut self, member: MemberId<A>, exit: Exit) {
        if exit != Exit::Left {
            self.out.event(Event::Member { member, status: Status::Down });
        }
        self.out.event(Event::Member { member, status: Status::Removed });
    }

    /// Why this process stops, if the cluster has removed it by `exit`.
    pub(super) fn stop_reason(&self, exit: Exit) -> StopReason {
        let gave_up = self.local.departure.is_some_and(|departure| self.now >= departure.revoke_at);
        match exit {
            Exit::Left => StopReason::Left,
            Exit::Evicted => StopReason::Removed,
            Exit::Downed if gave_up => StopReason::LeaveDeadline,
            Exit::Downed => StopReason::Downed,
        }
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

    /// Asks whichever process has `address` what cluster it is in.
    pub(super) fn enquire(&mut self, view: &AgreedView<A>, address: A) {
        if address != self.me().address {
            let enquiry = Body::Enquiry { stamp: self.now, generation: view.generation };
            self.send_via(view, MemberId::new(address, UNKNOWN), None, enquiry);
        }
    }

    /// Tells `joiner` and the embedder why the joiner does not fit.
    pub(super) fn turn_away(&mut self, view: &AgreedView<A>, joiner: MemberId<A>, reason: String) {
        self.send(view, joiner, Body::Reject(reason.clone()));
        self.out.push(Effect::TurnedAway { joiner, reason });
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
