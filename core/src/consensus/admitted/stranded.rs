//! The ways out for a process whose cluster may be dead: a successor, a rival that was there first, or a recovery.

use super::{Admitted, Role};
use crate::consensus::context::{Context, UNKNOWN};
use crate::consensus::frames::{Body, ClusterId, ClusterState, Exit, Received, Seat, Version};
use crate::consensus::marks;
use crate::consensus::recovery::{Progress, Recovery};
use crate::consensus::replica::ViewOrigin;
use crate::{Address, Effect, Instant, MemberId, Refusal, StopReason};

impl<A: Address> Admitted<A> {
    /// The sender has no quorum, and may have known an earlier process at this address.
    pub(super) fn on_enquiry(&mut self, cx: &mut Context<A>, cluster: ClusterId, frame: Received<A>, asked: Instant) {
        let view = &self.replica.view;
        let answer = Body::Affiliated { asked, seat: cx.local.seeds.seat(), cluster: self.replica.cluster_state(cx) };
        cx.send(view, frame.sender, answer);
        if cluster != view.cluster {
            // The answer says enough.
        } else if frame.version > view.version {
            self.on_later_frame(cx, frame);
        } else if !view.members.contains(frame.sender) {
            self.replica.answer_outsider(cx, frame.sender, frame.version);
        }
    }

    /// Takes an answer to its own enquiry.
    pub(super) fn on_whereabouts(&mut self, cx: &mut Context<A>, cluster: ClusterId, frame: Received<A>) {
        let view = &self.replica.view;
        // A former member's address may have gone to any other cluster.
        let address = frame.sender.address;
        if cluster != view.cluster && !cx.local.seeds.contains(address) && view.members.at(address).is_none() {
            return;
        }
        if self.enquiry.on_answer(cx, &self.replica, (frame.sender, cluster), &frame.body) {
            return self.give_up_cluster(cx);
        }
        match frame.body {
            Body::Affiliated { cluster: other, .. } if cluster != view.cluster && other.outranks(view.generation) => {
                self.refuse_recovery(cx, Refusal::LiveCluster);
            }
            _ if cluster == view.cluster && frame.version > view.version => self.on_later_frame(cx, frame),
            _ => {}
        }
    }

    /// Another cluster calls on this seed. If that is live, this one should never have been founded, and until its work
    /// has started it can make way at no cost.
    pub(super) fn on_rival(&mut self, cx: &mut Context<A>, cluster: ClusterId, leader: A, other: ClusterState) {
        let view = &self.replica.view;
        let is_anchor = view.members.quorum.is_anchored() && cx.local.seeds.seat() == Seat::Seed;
        if other.may_live_without(cx.local.seeds.digest) && is_anchor && self.replica.work.is_yet_to_begin(cx, view) {
            cx.out.mark(marks::SEED_GIVES_UP);
            // The caller may not know the other seeds.
            for &seed in cx.local.seeds.others() {
                cx.post((cluster, Version::default()), MemberId::new(seed, UNKNOWN), None, Body::Refer(leader, other));
            }
            self.give_up_cluster(cx);
        }
    }

    /// Its cluster is gone for good, so it makes way for a process that can join or found the next.
    pub(super) fn give_up_cluster(&mut self, cx: &mut Context<A>) {
        self.replica.work.surrender(cx);
        self.replica.reporter.leader(cx, None);
        cx.stop = Some(if let Role::Departed(departed) = &self.role {
            cx.stop_reason(departed.exit)
        } else if cx.is_leaving() {
            self.replica.reporter.removal(cx, cx.me(), Exit::Left);
            StopReason::Left
        } else {
            StopReason::Superseded { generation: self.replica.view.generation }
        });
    }

    /// Whether a quorum has answered the leader within about the last heartbeat.
    fn has_quorum(&self, cx: &Context<A>) -> bool {
        // A member's stamp is two heartbeats old by the time that it comes back confirmed.
        let half_beats = if matches!(self.role, Role::Leader(_)) { 3 } else { 7 };
        let lease = &self.replica.work.lease;
        lease.is_valid(cx.now) && lease.expiry() + cx.timing().heartbeat * half_beats / 2 > cx.now + cx.config().lease
    }

    pub(super) fn begin_recovery(&mut self, cx: &mut Context<A>, generation: u64) -> Result<(), Refusal> {
        if self.recovery.is_some() {
            return Err(Refusal::InProgress);
        }
        if self.has_quorum(cx) {
            cx.out.mark(marks::RECOVERY_REFUSED);
            return Err(Refusal::QuorumAnswers);
        }
        self.recovery = Some(Box::new(Recovery::new(cx, generation)));
        Ok(())
    }

    /// Ends the recovery if its poll has come to a result.
    pub(super) fn end_recovery(&mut self, cx: &mut Context<A>, progress: Option<Progress<A>>) {
        match progress {
            None | Some(Progress::Polling) => {}
            Some(Progress::Refused(refusal)) => self.refuse_recovery(cx, refusal),
            Some(Progress::Recovered(view, delta)) => self.install(cx, view, ViewOrigin::Decided(delta)),
        }
    }

    pub(super) fn refuse_recovery(&mut self, cx: &mut Context<A>, refusal: Refusal) {
        if self.recovery.take().is_some() {
            cx.out.mark(marks::RECOVERY_REFUSED);
            cx.out.push(Effect::Refused(refusal));
        }
    }

    pub(super) fn on_census(&mut self, cx: &mut Context<A>, sender: MemberId<A>) {
        // Of two recoveries at once, the one at the higher address gives up. If it only waited, and were then cut off,
        // both would go ahead with the same survivors.
        if self.recovery.is_some() && cx.me() < sender {
            return cx.send(&self.replica.view, sender, Body::Census);
        }
        self.refuse_recovery(cx, Refusal::InProgress);
        cx.send(&self.replica.view, sender, Body::Present { has_quorum: self.has_quorum(cx) });
    }
}
