//! A member's side of the rounds, and how it notices that they have stopped.

use std::time::Duration;

use super::ballots::{Ballot, Vote};
use super::context::Context;
use super::message::{Body, Cargo, Round};
use super::replica::{Replica, Role};
use super::takeover::Search;
use super::view::Version;
use crate::parts::detector::Watch;
use crate::{Address, Instant, MemberId};

/// Starts afresh with each new leader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Follower<A> {
    watch: Watch,
    /// The epoch and number of the latest round.
    last_round: Option<(u64, u64)>,
    /// The member that passed that round on, if one did.
    pub(super) via: Option<A>,
    /// Since when the leader has answered no joiner through this member.
    pub(super) join_unanswered_since: Option<Instant>,
    /// Set while it has no leader.
    pub(super) search: Option<Box<Search<A>>>,
}

impl<A: Address> Follower<A> {
    pub(super) fn new(cx: &Context<'_, A>) -> Self {
        let watch = Watch::start(cx.now, cx.timing());
        Self { watch, last_round: None, via: None, join_unanswered_since: None, search: None }
    }

    #[inline]
    pub(super) fn next_tick(&self) -> Instant {
        self.search.as_ref().map_or(self.watch.suspect_at(), |search| search.next_tick())
    }

    pub(super) fn has_heard_leader(&self) -> bool {
        self.last_round.is_some()
    }

    pub(super) fn excuse_leader(&mut self, cx: &Context<'_, A>) {
        self.watch.excuse(cx.now, cx.timing());
    }

    /// The members hear each round at slightly different times, so the first to miss it is given some leeway.
    pub(super) fn misses_leader(&self, cx: &Context<'_, A>) -> bool {
        self.search.is_some() || self.watch.is_suspect(cx.now + cx.timing().heartbeat / 2)
    }

    pub(super) fn forget_campaign(&mut self) {
        if let Some(search) = &mut self.search {
            search.forget_campaign();
        }
    }

    /// How much of the old leader's silence counts against it. None does unless a quorum answered the takeover's
    /// first call, since the fault may have been the network's.
    pub(super) fn witnessed_silence(&self, cx: &Context<'_, A>) -> Duration {
        let longest = cx.timing().unreachable_after + cx.timing().heartbeat;
        match &self.search {
            Some(search) if search.won_first_call() => cx.now.since(self.watch.last_heard()).min(longest),
            _ => Duration::ZERO,
        }
    }
}

impl<A: Address> Replica<A> {
    pub(super) fn tick_follower(&mut self, cx: &mut Context<'_, A>) {
        let Role::Follower(follower) = &self.role else { return };
        if follower.watch.is_suspect(cx.now) {
            self.begin_search(cx);
        }
        self.tick_search(cx);
    }

    pub(super) fn on_ping(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, version: Version, stamp: Instant) {
        cx.send(&self.view, sender, Body::Pong(stamp));
        if let Role::Follower(follower) = &mut self.role
            && (sender, version) == (self.view.leader, self.view.version)
            && self.acceptor.promised() == Ballot::FIRST
        {
            follower.watch.heard(cx.now, cx.timing());
        } else if version > self.view.version {
            self.hear_later_leader(cx);
        }
    }

    /// Someone leads a later view. So this view's leader may have left in good order, and its silence proves nothing.
    pub(super) fn hear_later_leader(&mut self, cx: &Context<'_, A>) {
        if let Role::Follower(follower) = &mut self.role {
            follower.excuse_leader(cx);
        }
    }

    /// The round belongs to this process's view.
    pub(super) fn on_round(&mut self, cx: &mut Context<'_, A>, sender: MemberId<A>, round: Round<A>) {
        let Role::Follower(follower) = &mut self.role else { return };
        if sender != self.view.leader {
            return;
        }
        let Cargo { proposal, silent, .. } = match round.cargo {
            Some(cargo) => *cargo,
            None => Cargo { news: None, proposal: None, silent: None },
        };
        let votes = proposal.is_some();
        let agrees = match proposal {
            Some(delta) => delta.follows(&self.view) && self.acceptor.accept(Vote { ballot: Ballot::FIRST, delta }),
            None => self.acceptor.promised() == Ballot::FIRST,
        };
        if !agrees {
            return cx.send(&self.view, sender, Body::Outbid(self.acceptor.promised()));
        }
        cx.send(&self.view, sender, Body::Answer { round: round.number, stamp: cx.now, votes });

        // A late round gets its answer, but is no news.
        let position = Some((self.view.epoch(), round.number));
        if position <= follower.last_round {
            return;
        }
        follower.watch.heard(cx.now, cx.timing());
        follower.via = cx.way_to(sender.address);
        let is_first = std::mem::replace(&mut follower.last_round, position).is_none();
        if follower.search.take().is_some() || is_first {
            self.reporter.reachability(cx, sender, true);
            self.reporter.leader(cx, Some(sender));
            self.requests.send_soon(cx);
        }
        if let Some(silent) = silent {
            self.reporter.only_unreachable(cx, &self.view, &silent);
        }
        if round.settled {
            self.settled = self.view.epoch();
        }
        if let Some(stamp) = round.confirmed {
            self.work.confirm(cx, &self.view, stamp);
        }
    }
}
