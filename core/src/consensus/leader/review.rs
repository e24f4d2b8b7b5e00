//! What the leader looks into about once a heartbeat: who goes short of a lease, whether it serves the members well itself,
//! and which seeds and former members it should call on.

use std::time::Duration;

use super::agenda::Agenda;
use super::peers::Peers;
use super::service::Service;
use crate::consensus::context::{Context, UNKNOWN};
use crate::consensus::frames::{Exit, Seat};
use crate::consensus::replica::Replica;
use crate::consensus::seeds::in_turn;
use crate::{Address, Instant, MemberId, Timing};

/// A leader does not give way in its first this many heartbeats, or before a stutter could have ended in an eviction.
const LEAST_TERM: u32 = 12;
const MOST_DOUBLINGS: u8 = 5;
/// A leader that has lately been paused for more than this percentage of the time is too slow to evict anyone.
const MOST_PAUSED: u32 = 55;
/// One that has been paused for more than this is taken for the cause when a lease runs low.
const OFTEN_PAUSED: u32 = 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Review {
    in_office_since: Instant,
    /// How many leaders in a row gave way before this one, for as long as that has been no cure.
    pub(super) gave_way: u8,
    pub(super) has_removed_a_voter: bool,
    last_at: Instant,
    /// When it last served badly, or took office.
    failed_at: Instant,
    /// When it last did not.
    passed_at: Instant,
    /// The recent time in which the leader ran, and in which it was paused. Both fade with every review.
    ran: Duration,
    paused: Duration,
    /// How long a quorum has lately taken to answer.
    lag: Duration,
    /// A member's lease has run low since that became long, or the leader began to stutter.
    is_too_slow: bool,
    /// When it last called on the seeds, and how often it has.
    called_at: Instant,
    turn: u64,
}

impl Review {
    pub(super) fn new(now: Instant, gave_way: u8) -> Self {
        let [ran, paused, lag] = [Duration::ZERO; 3];
        Self {
            in_office_since: now,
            gave_way,
            has_removed_a_voter: false,
            last_at: now,
            failed_at: now,
            passed_at: now,
            ran,
            paused,
            lag,
            is_too_slow: false,
            called_at: now,
            turn: 0,
        }
    }

    pub(super) fn on_pause(&mut self, lost: Duration, timing: &Timing) {
        self.last_at += lost;
        // After a longer pause, it still leads only if nobody could take over.
        self.paused += lost.min(timing.unreachable_after);
    }

    #[inline]
    pub(super) fn run<A: Address>(
        &mut self,
        cx: &mut Context<A>,
        replica: &Replica<A>,
        peers: &mut Peers<A>,
        agenda: &mut Agenda<A>,
        round_trip: Duration,
    ) {
        let (now, timing) = (cx.now, cx.timing());
        if now.since(self.called_at) >= timing.heartbeat {
            (self.called_at, self.turn) = (now, self.turn + 1);
            self.call_on_seeds(cx, replica, peers);
            self.call_on_the_evicted(cx, replica);
        }
        // Scores remember about eight reviews. However fast the heartbeat, that must outlast an outage that does no harm.
        let elapsed = now.since(self.last_at);
        if elapsed < timing.heartbeat.max((timing.unreachable_after / 4).min(cx.config().lease / 6)) {
            return;
        }
        self.last_at = now;

        self.ran += elapsed;
        let [mut serves_badly, stutters] =
            [MOST_PAUSED, OFTEN_PAUSED].map(|percent| self.paused * 100 > (self.ran + self.paused) * percent);
        (self.ran, self.paused) = (self.ran - self.ran / 8, self.paused - self.paused / 8);

        // A renewal takes three round trips, and a change of view one more. So a short lease is a slow leader's fault.
        self.lag = self.lag - self.lag / 8 + round_trip.min(timing.unreachable_after) / 8;
        // A good network that loses a few frames comes near one heartbeat, so only a lapse makes a little more count.
        let has_harmed = self.is_too_slow || peers.all.iter().any(|peer| peer.service.has_lapsed);
        let bearable = (cx.config().lease / 8).max(timing.heartbeat * if has_harmed { 9 } else { 12 } / 8);
        self.is_too_slow = (stutters || self.lag > bearable)
            && (self.is_too_slow || peers.all.iter().any(|peer| peer.service.has_run_low));
        serves_badly |= self.is_too_slow;
        let mut serves_well = !serves_badly;
        peers.all.iter_mut().for_each(|peer| peer.service.rescore());
        if !peers.all.iter().all(|peer| peer.service.is_in_order(now, timing)) {
            let is_quorum =
                |counts: &dyn Fn(&Service) -> bool| peers.form_a_quorum(&replica.view, |it| counts(&it.service));
            serves_badly |= !is_quorum(&|service| !service.is_served_badly());
            let keeps_leases_up = !serves_badly && is_quorum(&|service| !service.goes_short(now, timing));
            serves_well = keeps_leases_up && is_quorum(&Service::is_served_well);
            for peer in &mut peers.all {
                if keeps_leases_up {
                    peer.service.account(elapsed, now, timing);
                }
                peer.service.judge_lapse(serves_well, now, timing);
                agenda.touched |= peer.service.is_failing(timing);
                // An earlier leader may have asked for its work, and then no new view comes to show that.
                peer.must_release |= peer.service.is_hopeless(timing) && peer.owes_release(cx, &replica.view);
            }
        }
        // If leader after leader serves badly, the fault is the network's, and each holds on twice as long as the last.
        let (term, least_term) =
            (now.since(self.in_office_since), timing.down_after.max(timing.heartbeat * LEAST_TERM));
        // That spares the work that still runs, so it has no point where no member has a lease.
        let serves_nobody = serves_badly && peers.all.iter().all(|peer| peer.service.goes_short(now, timing));
        // With fewer voters, an earlier leader may no longer need the link that failed it.
        let most = if serves_nobody { u8::from(!self.has_removed_a_voter) } else { MOST_DOUBLINGS };
        let doublings = self.gave_way.min(most);
        if !serves_badly {
            self.passed_at = now;
        }
        // Where a short lease makes the reviews frequent, a few lost frames are all that the scores remember.
        let has_lasted = now.since(self.passed_at) >= timing.unreachable_after / 4;
        agenda.gives_way = serves_badly && has_lasted && term >= least_term * (1 << doublings);
        // A member that stutters makes its leader look good and bad by turns, so one good moment is no cure.
        if serves_badly {
            self.failed_at = now;
        } else if serves_well && now.since(self.failed_at) >= least_term {
            self.gave_way = 0;
        }
        agenda.touched |= agenda.gives_way;
    }

    /// A seed that has restarted may know no member, and must not found a cluster beside this one, or wait for ever.
    fn call_on_seeds<A: Address>(&self, cx: &mut Context<A>, replica: &Replica<A>, peers: &Peers<A>) {
        for seed in in_turn(cx.local.seeds.others(), self.turn) {
            let peer = replica.view.members.at(seed).and_then(|entry| peers.get(entry.id));
            if peer.is_none_or(|peer| peer.silence.is_late(cx)) {
                replica.refer_to_leader(cx, MemberId::new(seed, UNKNOWN));
            }
        }
    }

    /// An evicted member asks its seeds and those that it knew. Once they have all gone, it must be told unasked.
    fn call_on_the_evicted<A: Address>(&self, cx: &mut Context<A>, replica: &Replica<A>) {
        let (view, seeds) = (&replica.view, &cx.local.seeds);
        let is_member = |address: A| view.members.at(address).is_some();
        if seeds.seat() != Seat::Member || seeds.others().is_empty() || seeds.others().iter().copied().any(is_member) {
            return;
        }
        let evicted = view.tombstones.iter().filter(|it| it.exit != Exit::Left && !is_member(it.id.address));
        if let Some(tombstone) = evicted.clone().nth(self.turn as usize % evicted.count().max(1)) {
            replica.answer_outsider(cx, tombstone.id, view.version);
        }
    }
}
