//! A proposal in the making. It takes no change after which those who answer would be no quorum.

use std::collections::BTreeSet;

use super::traffic::Traffic;
use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Delta, Electorate, Entry, Exit, PlanId, Seat};
use crate::consensus::marks;
use crate::{Address, MemberId, Status, WorkPlan};

pub(super) struct Draft<'a, A> {
    view: &'a AgreedView<A>,
    pub(super) delta: Delta<A>,
    electorate: Electorate<A>,
    pub(super) traffic: Traffic,
    /// Members that the delta removes or changes. Each takes one step at a time.
    handled: BTreeSet<MemberId<A>>,
    /// A change had to wait for more answers.
    held_back: bool,
}

impl<'a, A: Address> Draft<'a, A> {
    pub(super) fn new(view: &'a AgreedView<A>, allowance: u128, answers: impl Fn(MemberId<A>) -> bool) -> Self {
        let (electorate, traffic) =
            (Electorate::new(&view.members, answers), Traffic::new(allowance, view.members.len()));
        Self { view, delta: Delta::after(view), electorate, traffic, handled: BTreeSet::new(), held_back: false }
    }

    pub(super) fn is_handled(&self, member: MemberId<A>) -> bool {
        self.handled.contains(&member)
    }

    /// Whether the cluster cannot go on without `member`, which is its only member or its only anchor, and will stay so.
    pub(super) fn is_last(&self, member: MemberId<A>) -> bool {
        let is_anchored = self.view.members.quorum.is_anchored();
        let mut needed = self.view.members.iter().filter(|entry| !is_anchored || entry.seat == Seat::Seed);
        self.handled.is_empty() && needed.all(|entry| entry.id == member)
    }

    /// False if the member is dealt with already, or must wait because the rest could not go on without it.
    pub(super) fn remove(&mut self, member: MemberId<A>, exit: Exit) -> bool {
        let Some(entry) = self.view.members.get(member).filter(|_| !self.is_handled(member)) else { return false };
        let allowed = self.electorate.try_remove(entry);
        if allowed {
            self.handled.insert(member);
            self.delta.removed.push((member, exit));
        }
        self.held_back |= !allowed;
        allowed
    }

    pub(super) fn promoted(&self, entry: &Entry<A>) -> Entry<A> {
        Entry { since: self.delta.version.epoch, ..entry.with_status(Status::Up) }
    }

    pub(super) fn promote(&mut self, entry: &Entry<A>, answers: bool) {
        self.try_put(self.promoted(entry), answers);
    }

    /// Changes a member in a way that may change what a quorum takes.
    pub(super) fn try_put(&mut self, entry: Entry<A>, answers: bool) {
        if self.is_handled(entry.id) {
            // It takes one step at a time.
        } else if !entry.is_voter() || self.electorate.try_put(&entry, answers) {
            self.put(entry);
        } else {
            self.held_back = true;
        }
    }

    pub(super) fn anchor(&mut self, is_anchored: bool) {
        if self.electorate.try_anchor(is_anchored) {
            self.delta.is_anchored = is_anchored;
        }
    }

    /// The id of a newcomer's plan. Each view takes one new plan, so that none needs checking against another new one.
    pub(super) fn plan_id(&mut self, plan: &WorkPlan) -> Option<PlanId> {
        let known = &self.view.work;
        known.id_of(plan).or_else(|| {
            if self.delta.plans.is_empty() {
                let unused = (0..).find(|id| known.plans.iter().all(|(taken, _)| taken != id))?;
                self.delta.plans.push((unused, plan.clone()));
            }
            self.delta.plans.iter().find(|(_, new)| new == plan).map(|&(id, _)| id)
        })
    }

    /// Adds or changes a member in a way that leaves the voters as they are.
    pub(super) fn put(&mut self, entry: Entry<A>) {
        self.handled.insert(entry.id);
        self.traffic.add(self.view, &entry);
        self.delta.changed.push(entry);
    }

    /// Removes the leader, which [is the last](Self::is_last).
    pub(super) fn close_cluster(&mut self, cx: &mut Context<A>, exit: Exit) {
        cx.out.mark(marks::FINAL_VIEW);
        self.handled.insert(cx.me());
        self.delta.removed.push((cx.me(), exit));
    }

    /// Tombstones after `old_epoch` stay in any case, or a short list would turn away whoever joins during a removal.
    pub(super) fn finish(mut self, cx: &mut Context<A>, old_epoch: u64) -> Delta<A> {
        if let Some(newest_dropped) = self.view.tombstones.iter().rev().nth(cx.config().tombstones as usize) {
            self.delta.pruned = newest_dropped.epoch.min(old_epoch).max(self.view.pruned);
        }
        if self.held_back {
            cx.out.mark(marks::CHANGE_WAITS_FOR_QUORUM);
        }
        self.delta
    }
}

#[test]
fn a_joiner_that_the_draft_evicts_is_not_promoted_too() {
    use crate::consensus::frames::MemberList;
    use crate::{Incarnation, Profile};

    let [leader, joiner] = [0u8, 1].map(|address| MemberId::new(address, Incarnation(1)));
    let mut view = AgreedView::founded(leader, Profile::default(), Seat::Member, WorkPlan::default(), 1);
    let founder = view.members.at(0).unwrap().clone();
    let entry = Entry { id: joiner, ..founder.with_status(Status::Joining) };
    view.members = MemberList::new(vec![founder, entry.clone()], false);
    let mut draft = Draft::new(&view, u128::MAX, |_| true);
    assert!(draft.remove(joiner, Exit::Evicted));
    draft.promote(&entry, true);
    assert!(draft.delta.changed.is_empty());
}
