//! A member that its own view no longer lists.
//!
//! Members that missed the removal still count it among their voters. If it stopped at once, and the few who know
//! then died, the rest could be left without a quorum. So it stays to pass the view on, until a farewell says that a
//! quorum of some later view has that view. After a cluster's final view there is no such quorum, so the member that
//! decided it stays until the others have it.

use super::context::Context;
use super::frames::{Body, Exit, Received};
use super::replica::Replica;
use crate::{Address, Instant, MemberId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Departed<A> {
    pub(super) exit: Exit,
    ask_at: Instant,
    /// It asks the leader and, in case that has changed, each other member in turn.
    asked: A,
    /// One that left has its leave deadline instead.
    give_up_at: Instant,
    /// The members of a final view that have not yet said goodbye.
    uninformed: Vec<MemberId<A>>,
}

impl<A: Address> Departed<A> {
    pub(super) fn new(cx: &mut Context<A>, replica: &mut Replica<A>) -> Self {
        let exit = replica.view.tombstone(cx.me()).map_or(Exit::Evicted, |tombstone| tombstone.exit);
        let mut give_up_at = match cx.local.departure {
            Some(departure) if exit == Exit::Left => departure.give_up_at,
            _ => cx.now + cx.timing().down_after,
        };
        replica.reporter.leader(cx, None);
        let (view, mut uninformed) = (&replica.view, Vec::new());
        if !replica.view.members.quorum.is_possible() {
            uninformed.extend(view.members.iter().map(|entry| entry.id).filter(|_| view.leader == cx.me()));
            give_up_at = give_up_at.min(cx.now + cx.timing().unreachable_after);
            if uninformed.is_empty() {
                cx.stop = Some(cx.stop_reason(exit));
            }
        }
        Self { exit, ask_at: cx.now + cx.config().retry(), asked: cx.me().address, give_up_at, uninformed }
    }

    pub(super) fn next_tick(&self) -> Instant {
        self.ask_at.min(self.give_up_at)
    }

    pub(super) fn tick(&mut self, cx: &mut Context<A>, replica: &Replica<A>) {
        if cx.now >= self.give_up_at {
            cx.stop = Some(cx.stop_reason(self.exit));
        } else if cx.now >= self.ask_at {
            self.ask_at = cx.now + cx.config().retry();
            if !self.uninformed.is_empty() {
                return self.uninformed.iter().for_each(|&member| replica.send_snapshot(cx, member));
            }
            cx.send(&replica.view, replica.view.leader, Body::Hint);
            if let Some(member) = replica.view.members.after(self.asked, replica.view.leader) {
                self.asked = member.address;
                cx.send(&replica.view, member, Body::Hint);
            }
        }
    }

    pub(super) fn receive(&mut self, cx: &mut Context<A>, replica: &Replica<A>, frame: Received<A>) {
        match frame.body {
            Body::Join { .. } => replica.refer_to_leader(cx, frame.sender),
            Body::Goodbye if !self.uninformed.is_empty() => {
                self.uninformed.retain(|&member| member != frame.sender);
                if self.uninformed.is_empty() {
                    cx.stop = Some(cx.stop_reason(self.exit));
                }
            }
            Body::Pull => replica.send_snapshot(cx, frame.sender),
            _ => {}
        }
    }
}
