//! What the leader looks into once a heartbeat: who goes short of a lease, whether it serves the members well itself,
//! and which seeds it misses.

use std::time::Duration;

use super::agenda::Agenda;
use super::peers::{Peer, Peers};
use crate::consensus::context::{Context, UNKNOWN};
use crate::consensus::replica::Replica;
use crate::consensus::seeds::in_turn;
use crate::{Address, Instant, MemberId};

/// The leader judges its own service over this many heartbeats.
const PERIOD: u32 = 12;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Review {
    last_at: Instant,
    period_began: Instant,
    turn: u64,
}

impl Review {
    pub(super) fn new(now: Instant) -> Self {
        Self { last_at: now, period_began: now, turn: 0 }
    }

    pub(super) fn on_pause(&mut self, lost: Duration) {
        self.last_at += lost;
    }

    #[inline]
    pub(super) fn run<A: Address>(
        &mut self,
        cx: &mut Context<A>,
        replica: &Replica<A>,
        peers: &mut Peers<A>,
        agenda: &mut Agenda<A>,
    ) {
        let (elapsed, timing) = (cx.now.since(self.last_at), cx.timing());
        if elapsed < timing.heartbeat {
            return;
        }
        (self.last_at, self.turn) = (cx.now, self.turn + 1);
        self.call_on_seeds(cx, replica, peers);

        let (now, me) = (cx.now, cx.me().address);
        let is_quorum = |peers: &Peers<A>, counts: &dyn Fn(&Peer<A>) -> bool| {
            let voters = peers.all.iter().filter(|peer| peer.is_voter && counts(peer));
            replica.view.members.quorum.is_formed_by(voters.map(|peer| peer.id.address).chain([me]))
        };
        let needs_account = |peer: &Peer<A>| peer.service.goes_short(now, timing) || !peer.service.arrears.is_zero();
        if peers.all.iter().any(needs_account) && is_quorum(peers, &|peer| !peer.service.goes_short(now, timing)) {
            for peer in &mut peers.all {
                peer.service.account(elapsed, now, timing);
                agenda.touched |= peer.service.is_failing(timing);
            }
        }
        // If it has given way before and the office has come back to it, the fault may well be the others'.
        if now.since(self.period_began) >= timing.heartbeat * PERIOD * (1 + replica.setbacks.count(now)) {
            self.period_began = now;
            peers.all.iter_mut().for_each(|peer| peer.service.close_period());
            agenda.gives_way = !is_quorum(peers, &|peer| peer.service.is_well_served());
            agenda.touched |= agenda.gives_way;
        }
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
}
