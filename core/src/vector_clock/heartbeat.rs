//! Watching peers, and writing the verdicts into this member's row of the reachability table.

use super::document::Accusation;
use super::membership::Membership;
use super::message::Body;
use super::process::Step;
use super::{marks, ring};
use crate::parts::detector::Watch;
use crate::{Address, Instant, MemberId, Timing};

#[derive(Clone, Debug)]
pub(super) struct Heartbeats<A> {
    next_at: Instant,
    /// When to ask those whose replies are overdue once more.
    retry_at: Instant,
    /// Sorted. Keyed by incarnation, so that a new process's replies never vouch for the one before.
    watched: Vec<Watched<A>>,
    ring_is_stale: bool,
    /// After a pause of its own, a member decides nothing until it has had time to learn what it missed.
    catching_up_until: Instant,
}

#[derive(Clone, Debug)]
struct Watched<A> {
    peer: MemberId<A>,
    watch: Watch,
    accused: bool,
}

impl<A> Watched<A> {
    fn is_overdue(&self, now: Instant, timing: &Timing) -> bool {
        !self.accused && now > self.watch.last_heard() + timing.heartbeat
    }
}

impl<A: Address> Heartbeats<A> {
    pub(super) fn new(first_at: Instant) -> Self {
        Self {
            next_at: first_at,
            retry_at: Instant::MAX,
            watched: Vec::new(),
            ring_is_stale: true,
            catching_up_until: Instant::ZERO,
        }
    }

    #[inline]
    pub(super) fn wake_at(&self) -> Instant {
        self.next_at.min(self.retry_at)
    }

    pub(super) fn take_due(&mut self, now: Instant, timing: &Timing) -> bool {
        let due = now >= self.next_at;
        if due {
            self.next_at = now + timing.heartbeat;
        }
        due
    }

    pub(super) fn is_catching_up(&self, now: Instant) -> bool {
        now < self.catching_up_until
    }

    pub(super) fn rebuild_ring_soon(&mut self) {
        self.ring_is_stale = true;
    }

    /// Only replies count: they show that the link works both ways.
    #[inline]
    pub(super) fn heard(&mut self, peer: MemberId<A>, now: Instant, timing: &Timing) {
        if let Some(watched) = self.watched.iter_mut().find(|watched| watched.peer == peer) {
            watched.watch.heard(now, timing);
        }
    }
}

impl<A: Address> Membership<A> {
    /// A late tick means that this process was the silent one, which is no reason to accuse the others.
    #[inline]
    pub(super) fn notice_own_pause(&mut self, step: &mut Step<A>) {
        if step.now <= self.heartbeats.next_at {
            return;
        }
        let timing = &self.config.timing;
        let lateness = step.now.since(self.heartbeats.next_at);
        if lateness < timing.heartbeat.min((timing.unreachable_after - timing.heartbeat) / 2) {
            return;
        }
        step.out.mark(marks::OWN_PAUSE_EXCUSED);
        for watched in self.heartbeats.watched.iter_mut().filter(|watched| !watched.accused) {
            watched.watch.excuse(step.now, timing);
        }
        if lateness + timing.heartbeat * 2 >= timing.unreachable_after {
            self.heartbeats.catching_up_until = step.now + timing.unreachable_after + timing.heartbeat * 2;
        }
        self.heartbeats.next_at = step.now;
    }

    pub(super) fn watch_peers(&mut self, step: &mut Step<A>) {
        if self.heartbeats.ring_is_stale {
            self.rebuild_ring(step.now);
        }
        self.record_verdicts(step);
        for watched in &self.heartbeats.watched {
            self.identity.send(watched.peer, Body::Heartbeat, step);
            if watched.is_overdue(step.now, &self.config.timing) {
                self.heartbeats.retry_at = step.now + self.config.timing.heartbeat / 2;
            }
        }
    }

    /// One false accusation stalls the leader and restarts the resolver's wait, so a quiet peer is asked twice as often.
    pub(super) fn retry_overdue_peers(&mut self, step: &mut Step<A>) {
        if step.now < self.heartbeats.retry_at {
            return;
        }
        self.heartbeats.retry_at = Instant::MAX;
        for watched in &self.heartbeats.watched {
            if watched.is_overdue(step.now, &self.config.timing) {
                self.identity.send(watched.peer, Body::Heartbeat, step);
            }
        }
    }

    fn rebuild_ring(&mut self, now: Instant) {
        let mut peers = ring::successors(&self.document.members, &self.outlook, self.config.watchers);
        // An accused peer stays watched until it answers or is removed, or its accusation would stick for ever.
        let accused = self.heartbeats.watched.iter().filter(|watched| watched.accused).map(|watched| watched.peer);
        peers.extend(accused.chain(self.contact).filter(|&peer| self.document.index_of(peer).is_some()));
        peers.sort_unstable();
        peers.dedup();

        let mut before = std::mem::take(&mut self.heartbeats.watched).into_iter().peekable();
        let keep_or_start = |peer| {
            while before.next_if(|watched| watched.peer < peer).is_some() {}
            let start = || Watched { peer, watch: Watch::start(now, &self.config.timing), accused: false };
            before.next_if(|watched| watched.peer == peer).unwrap_or_else(start)
        };
        self.heartbeats.watched = peers.into_iter().map(keep_or_start).collect();
        self.heartbeats.ring_is_stale = false;
    }

    fn record_verdicts(&mut self, step: &mut Step<A>) {
        let mut changes = Vec::new();
        for watched in &mut self.heartbeats.watched {
            if watched.accused != watched.watch.is_suspect(step.now) {
                watched.accused = !watched.accused;
                changes.push((watched.peer, watched.accused));
            }
        }
        if changes.is_empty() {
            return;
        }
        let me = self.id();
        self.heartbeats.rebuild_ring_soon();
        self.edit(step, |document| {
            for (subject, accused) in changes {
                if accused {
                    document.reachability.accuse(me, Accusation { subject, terminated: false });
                } else {
                    document.reachability.withdraw(me, subject);
                }
            }
        });
    }
}
