//! How a removed member learns of it, and when it may stop.
//!
//! Members that missed the removal still count it among their voters. If it stopped at once, and the few who know
//! then died, the rest could be left without a quorum. So it stays to pass the view on, until a farewell says that a
//! quorum of some later view has that view.

use super::context::Context;
use super::leader::Leader;
use super::message::Body;
use super::replica::{Replica, Role};
use super::view::{AgreedView, Exit, Version};
use crate::{Address, Instant, MemberId, StopReason};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Departed<A> {
    pub(super) exit: Exit,
    ask_at: Instant,
    /// It asks the leader and, in case that has changed, each other member in turn.
    asked: A,
    /// One that left has its leave deadline instead.
    give_up_at: Instant,
}

impl<A> Departed<A> {
    pub(super) fn next_tick(&self) -> Instant {
        self.ask_at.min(self.give_up_at)
    }
}

impl Exit {
    pub(super) fn stop_reason<A>(self, cx: &Context<'_, A>) -> StopReason {
        let gave_up = cx.local.departure.is_some_and(|departure| cx.now >= departure.revoke_at);
        match self {
            Self::Left => StopReason::Left,
            Self::Evicted => StopReason::Removed,
            Self::Downed if gave_up => StopReason::LeaveDeadline,
            Self::Downed => StopReason::Downed,
        }
    }
}

impl<A: Address> Leader<A> {
    /// A quorum of `view` has it. A leaver is told until it says goodbye, or has been silent for too long.
    #[inline]
    pub(super) fn bid_farewell(&mut self, cx: &mut Context<'_, A>, view: &AgreedView<A>) {
        self.parting.retain(|parting| {
            cx.send(view, parting.id, Body::Farewell(parting.exit));
            let waited = cx.now.since(parting.removed_at);
            // Where farewells are lost, a leaver must still learn that it has no leader to watch any more.
            if parting.exit == Exit::Left && waited >= cx.config().retry() {
                cx.send(view, parting.id, Body::Hint);
            }
            parting.exit == Exit::Left && waited < cx.timing().unreachable_after
        });
    }
}

impl<A: Address> Replica<A> {
    /// The view that was just installed does not list this process.
    pub(super) fn depart(&mut self, cx: &mut Context<'_, A>) {
        let exit = self.view.tombstone(cx.me()).map_or(Exit::Evicted, |tombstone| tombstone.exit);
        let give_up_at = match cx.local.departure {
            Some(departure) if exit == Exit::Left => departure.give_up_at,
            _ => cx.now + cx.timing().down_after,
        };
        let (ask_at, asked) = (cx.now + cx.config().retry(), cx.me().address);
        self.role = Role::Departed(Departed { exit, ask_at, asked, give_up_at });
        self.reporter.leader(cx, None);
        if self.view.members.quorum.voters == 0 {
            cx.stop = Some(exit.stop_reason(cx));
        }
    }

    pub(super) fn tick_departed(&mut self, cx: &mut Context<'_, A>) {
        let Role::Departed(departed) = &mut self.role else { return };
        if cx.now >= departed.give_up_at {
            cx.stop = Some(departed.exit.stop_reason(cx));
        } else if cx.now >= departed.ask_at {
            departed.ask_at = cx.now + cx.config().retry();
            cx.send(&self.view, self.view.leader, Body::Hint);
            if let Some(member) = self.view.members.after(departed.asked, self.view.leader) {
                departed.asked = member.address;
                cx.send(&self.view, member, Body::Hint);
            }
        }
    }

    /// Whether `id` is removed, but must not be told to stop yet. Even its oldest frames may still turn up.
    pub(super) fn is_still_needed(&self, id: MemberId<A>) -> bool {
        self.view.tombstone(id).is_some_and(|tombstone| self.settled < tombstone.epoch)
    }

    /// The sender is not in this process's view, nor ahead of it.
    pub(super) fn answer_outsider(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, version: Version) {
        let view = &self.view;
        let (exit, epoch) = match view.tombstone(sender) {
            Some(tombstone) => (tombstone.exit, tombstone.epoch),
            // It has a view, so it was a member, and its tombstone is gone.
            None if version > Version::default() => (Exit::Evicted, view.pruned),
            None => return,
        };
        let may_stop = self.settled >= epoch;
        if may_stop {
            cx.send(view, sender, Body::Farewell(exit));
        }
        if version < (Version { epoch, ..view.version }) && (exit == Exit::Left || !may_stop) {
            self.send_snapshot(cx, sender);
        }
    }

    pub(super) fn on_farewell(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, version: Version, exit: Exit) {
        let exit = match &self.role {
            Role::Departed(departed) => departed.exit,
            _ if version > self.view.version => {
                self.work.surrender(cx);
                self.reporter.removal(cx, cx.me(), exit);
                self.reporter.leader(cx, None);
                exit
            }
            _ => return,
        };
        if exit == Exit::Left {
            cx.send(&self.view, sender, Body::Goodbye);
        }
        cx.stop = Some(exit.stop_reason(cx));
    }

    pub(super) fn on_goodbye(&mut self, sender: MemberId<A>) {
        if let Role::Leader(leader) = &mut self.role {
            leader.parting.retain(|parting| parting.id != sender);
            if leader.parting.is_empty() {
                leader.agenda.reconsider();
            }
        }
    }
}
