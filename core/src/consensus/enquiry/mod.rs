//! A member whose lease is no longer confirmed asks around, by address, since every process that it knew may be gone.
//!
//! It may learn that it is behind, that it was evicted, or that its cluster has a successor. And once all the seeds of
//! an anchored cluster can talk and none has a quorum, those that are still members give up, so that they can found one.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::context::{Context, Local};
use super::frames::{AgreedView, Body, ClusterId, ClusterState, Seat};
use super::marks;
use super::replica::Replica;
use super::seeds::in_turn;
use crate::parts::stable_hash::stable_hash;
use crate::{Address, Founding, Instant, MemberId, Timing, Wait};

/// At least half of the members are in the cluster that went on, so a few picked at random soon find it.
const MEMBERS_PER_TURN: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Enquiry<A> {
    /// For how long it has been asking.
    asking: Spell,
    turn: u64,
    /// For how long each seed has been answering that it has no quorum either.
    stranded_seeds: BTreeMap<A, Spell>,
    /// When this process came by its view.
    view_since: Instant,
    /// Members that are known to be dead, since another process has answered at their address.
    replaced: BTreeSet<MemberId<A>>,
}

/// A time in which something happened again and again, with no gap as long as `unreachable-after`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Spell {
    first: Instant,
    last: Instant,
}

impl Spell {
    fn at(now: Instant) -> Self {
        Self { first: now, last: now }
    }

    fn goes_on(self, now: Instant, timing: &Timing) -> bool {
        now.since(self.last) < timing.unreachable_after
    }

    fn has_lasted(self, length: Duration, now: Instant, timing: &Timing) -> bool {
        self.goes_on(now, timing) && self.last.since(self.first) >= length
    }

    fn extend(&mut self, now: Instant, timing: &Timing) {
        *self = if self.goes_on(now, timing) { Self { last: now, ..*self } } else { Self::at(now) };
    }
}

/// A blackout that merely ends must let the old cluster resume first, and a takeover finish, on a slow network or at its
/// second attempt.
fn time_to_resume(timing: &Timing) -> Duration {
    timing.down_after.max(timing.heartbeat * 8).max(timing.unreachable_after + timing.heartbeat * 4)
}

/// Whether by `then` an owner had long been unreachable. A quorum that comes and goes, and never stays long enough to
/// evict it, would keep its work down for good.
fn is_stuck<A: Address>(replica: &Replica<A>, then: Instant, timing: &Timing) -> bool {
    let owns_work = |member: MemberId<A>| replica.view.work.grants.iter().any(|it| it.owner == Some(member.address));
    replica.reporter.unreachable_since(then - (time_to_resume(timing) * 2 + timing.heartbeat * 10)).any(owns_work)
}

impl<A: Address> Enquiry<A> {
    pub(super) fn new(now: Instant) -> Self {
        Self {
            asking: Spell::at(now),
            turn: 0,
            stranded_seeds: BTreeMap::new(),
            view_since: now,
            replaced: BTreeSet::new(),
        }
    }

    pub(super) fn enter_view(&mut self, view: &AgreedView<A>, now: Instant) {
        self.view_since = now;
        self.replaced.retain(|&member| view.members.contains(member));
    }

    #[inline]
    pub(super) fn next_tick(&self, replica: &Replica<A>, timing: &Timing) -> Instant {
        // An ordinary takeover is over by then.
        let (overdue, expiry) =
            (replica.work.lease.renewed_at() + timing.unreachable_after, replica.work.lease.expiry());
        let due = if expiry < overdue && is_stuck(replica, expiry, timing) { expiry } else { overdue };
        due.max(self.asking.last) + timing.heartbeat
    }

    /// Returns whether it is time to give the cluster up.
    pub(super) fn tick(&mut self, cx: &mut Context<A>, replica: &Replica<A>) -> bool {
        if cx.now < self.next_tick(replica, cx.timing()) {
            return false;
        }
        self.asking.extend(cx.now, cx.timing());
        self.turn += 1;
        let (view, seeds) = (&replica.view, cx.local.seeds.others());
        let may_give_up = may_found_successor(cx.local, replica);
        let mut asked: Vec<A> = if may_give_up { seeds.to_vec() } else { in_turn(seeds, self.turn).collect() };
        asked.push(view.leader.address);
        let members = view.members.iter().as_slice();
        for pick in 0..MEMBERS_PER_TURN.min(members.len()) as u64 {
            let draw = [cx.me().incarnation.0, self.turn, pick].map(u64::to_le_bytes);
            let index = match members.len() as u64 {
                few if few <= 2 * MEMBERS_PER_TURN as u64 => (self.turn * MEMBERS_PER_TURN as u64 + pick) % few,
                many => stable_hash(draw.as_flattened()) % many,
            };
            asked.push(members[index as usize].id.address);
        }
        // A machine that was removed may have joined again, and be the only one left that this process knows.
        let former = view.tombstones.iter().rev().nth(self.turn as usize % view.tombstones.len().max(1));
        asked.extend(former.map(|tombstone| tombstone.id.address));
        asked.sort_unstable();
        asked.dedup();
        asked.into_iter().for_each(|address| cx.enquire(view, address));

        let patience = self.patience(replica, cx.now, cx.timing());
        let is_long = |spell: &Spell| spell.has_lasted(patience, cx.now, cx.timing());
        let all_stranded = seeds.iter().all(|seed| self.stranded_seeds.get(seed).is_some_and(is_long));
        let gives_up = may_give_up && is_long(&self.asking) && all_stranded;
        if gives_up {
            cx.out.mark(marks::SEED_GIVES_UP);
        }
        gives_up
    }

    /// For how long the seeds must all have been without a quorum.
    fn patience(&self, replica: &Replica<A>, now: Instant, timing: &Timing) -> Duration {
        let view = &replica.view;
        let may_live = view.members.voters().filter(|voter| !self.replaced.contains(&voter.id));
        let is_lost = !self.replaced.is_empty() && !view.members.quorum.is_formed_by(may_live.map(|it| it.id.address));
        // After one long blackout, the old cluster gets its turn first.
        let had_quorum = now.since(replica.work.lease.renewed_at()) <= time_to_resume(timing) * 2;
        if is_lost || (had_quorum && is_stuck(replica, now, timing)) {
            Duration::ZERO
        } else if had_quorum && replica.work.lease.was_regained_twice_since(now - time_to_resume(timing) * 4) {
            // The quorum keeps returning, and never for good.
            timing.heartbeat * 3
        } else if now.since(self.view_since) < time_to_resume(timing).max(timing.down_after + timing.heartbeat * 4) {
            // A quorum has just decided a view, and can still replace its leader. But one that only ever changes
            // leaders must not hold out for good.
            time_to_resume(timing) * 2
        } else {
            time_to_resume(timing)
        }
    }

    /// Takes an answer from a process of `cluster`. Returns whether it shows that this process's cluster is dead.
    pub(super) fn on_answer(
        &mut self,
        cx: &mut Context<A>,
        replica: &Replica<A>,
        (process, cluster): (MemberId<A>, ClusterId),
        answer: &Body<A>,
    ) -> bool {
        let (asked, seat, state) = match *answer {
            Body::Unaffiliated(answer) => (answer.asked, answer.seat, None),
            Body::Affiliated { asked, seat, cluster } => (asked, seat, Some(cluster)),
            _ => return false,
        };
        // An old answer says nothing about this spell without a quorum.
        if asked < replica.work.lease.renewed_at() {
            return false;
        }
        let (view, sender) = (&replica.view, process.address);
        // Before this view, the question may have reached a process that the member has since replaced.
        let listed = view.members.at(sender).filter(|entry| entry.id != process && asked > self.view_since);
        self.replaced.extend(listed.map(|entry| entry.id));
        let is_own_seed = cx.local.seeds.contains(sender);
        // A leaver would found nothing, so it keeps its vote for as long as another seed is still a member.
        if is_own_seed && seat == Seat::Seed && state.is_none_or(|state| !state.has_quorum && !cx.is_leaving()) {
            self.stranded_seeds.entry(sender).or_insert(Spell::at(cx.now)).extend(cx.now, cx.timing());
        } else {
            self.stranded_seeds.remove(&sender);
        }
        // An anchored cluster is dead once its seeds are in another. One that is not may still get its quorum back, and
        // two that were each founded outright are meant to live side by side.
        let is_stranded = self.asking.has_lasted(time_to_resume(cx.timing()), cx.now, cx.timing());
        let must_yield = |state: ClusterState| view.members.quorum.is_anchored() || (state.is_anchored && is_stranded);
        // The seeds may be out of reach, so the word of any member of a live, later cluster will do in the end.
        let is_successor =
            |state: ClusterState| state.is_anchored && state.has_quorum && state.generation > view.generation;
        let is_believed =
            |state| is_own_seed || (is_stranded && view.members.quorum.is_anchored() && is_successor(state));
        let ends_this = |state| is_believed(state) && must_yield(state) && state.outranks(view.generation);
        let is_superseded = cluster != view.cluster && state.is_some_and(ends_this);
        if is_superseded {
            cx.out.mark(marks::SUCCESSOR_FOUND);
        }
        is_superseded
    }

    pub(super) fn wait(&self, local: &Local<A>, replica: &Replica<A>, now: Instant) -> Wait<A> {
        let is_silent =
            |seed: &A| self.stranded_seeds.get(seed).is_none_or(|spell| !spell.goes_on(now, &local.config.timing));
        let silent_seeds = local.seeds.others().iter().copied().filter(is_silent);
        Wait::Quorum { silent_seeds: replica.view.members.quorum.is_anchored().then(|| silent_seeds.collect()) }
    }
}

/// A cluster that is not anchored may be running elsewhere, so only an operator can give it up.
fn may_found_successor<A: Address>(local: &Local<A>, replica: &Replica<A>) -> bool {
    local.seeds.founding == Founding::Agreed && replica.view.members.quorum.is_anchored()
}
