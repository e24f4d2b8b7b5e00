//! A proposal in the making. It takes no change after which those who answer would be no quorum.

use std::collections::BTreeSet;

use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Delta, Electorate, Entry, Exit};
use crate::consensus::marks;
use crate::{Address, MemberId, Status};

pub(super) struct Draft<'a, A> {
    view: &'a AgreedView<A>,
    pub(super) delta: Delta<A>,
    electorate: Electorate<A>,
    /// Members that the delta removes or changes. Each takes one step at a time.
    handled: BTreeSet<MemberId<A>>,
    /// A change had to wait for more answers.
    held_back: bool,
}

impl<'a, A: Address> Draft<'a, A> {
    pub(super) fn new(view: &'a AgreedView<A>, answers: impl Fn(MemberId<A>) -> bool) -> Self {
        let electorate = Electorate::new(&view.members, answers);
        Self { view, delta: Delta::after(view), electorate, handled: BTreeSet::new(), held_back: false }
    }

    pub(super) fn is_handled(&self, member: MemberId<A>) -> bool {
        self.handled.contains(&member)
    }

    /// Whether the leader is the only member, and will stay so.
    pub(super) fn is_alone(&self) -> bool {
        self.view.members.len() == 1 && self.handled.is_empty()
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

    pub(super) fn promote(&mut self, entry: &Entry<A>, answers: bool) {
        let promoted = Entry { since: self.delta.version.epoch, ..entry.with_status(Status::Up) };
        if self.electorate.try_add(&promoted, answers) {
            self.put(promoted);
        } else {
            self.held_back = true;
        }
    }

    /// Adds or changes a member in a way that leaves the voters as they are.
    pub(super) fn put(&mut self, entry: Entry<A>) {
        self.handled.insert(entry.id);
        self.delta.changed.push(entry);
    }

    /// Removes the last member.
    pub(super) fn close_cluster(&mut self, cx: &mut Context<A>, exit: Exit) {
        cx.out.mark(marks::FINAL_VIEW);
        self.handled.insert(cx.me());
        self.delta.removed.push((cx.me(), exit));
    }

    pub(super) fn finish(mut self, cx: &mut Context<A>) -> Delta<A> {
        if let Some(newest_dropped) = self.view.tombstones.iter().rev().nth(cx.config().tombstones as usize) {
            self.delta.pruned = newest_dropped.epoch;
        }
        if self.held_back {
            cx.out.mark(marks::CHANGE_WAITS_FOR_QUORUM);
        }
        self.delta
    }
}
