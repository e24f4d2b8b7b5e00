//! What the leader knows of each other member, and how it reaches those that miss its rounds.
//!
//! It pings a late member directly and through each of the others in turn, and sends its rounds the way that a pong
//! came back.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use super::link::Link;
use super::rounds::Rounds;
use super::service::Service;
use super::silence::Silence;
use super::stamps::Stamps;
use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Body, Entry, Grant, Suspicion, ViewUpdate};
use crate::consensus::marks;
use crate::consensus::replica::Replica;
use crate::{Address, Instant, MemberId};

const PINGS_PER_HEARTBEAT: u32 = 10;
/// A crowd is late when the leader is overloaded, and pinging all of it would keep the leader so for ever.
const MOST_PINGED_AT_ONCE: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Peers<A> {
    /// By address.
    pub(super) all: Vec<Peer<A>>,
    /// Whom the leader cannot hear, and the first round that said so.
    pub(super) silent: Arc<Vec<Suspicion<A>>>,
    pub(super) silent_since_round: u64,
    /// The positions of the peers that have missed a round, and when they are next pinged.
    late: Vec<usize>,
    pub(super) ping_at: Option<Instant>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Peer<A> {
    pub(super) id: MemberId<A>,
    pub(super) is_voter: bool,
    /// The latest round that it answered, and when the answer came.
    pub(super) answered: u64,
    pub(super) answered_at: Instant,
    pub(super) link: Link,
    /// The latest view that it is known to have.
    pub(super) epoch: u64,
    /// Its answer to the latest round is still expected.
    pub(super) awaited: bool,
    /// It was just admitted, so the next round brings it the whole view.
    pub(super) is_new: bool,
    /// The member that passes its rounds on, while the link to it is broken.
    pub(super) via: Option<A>,
    /// The position of the last member that it was pinged through.
    last_relay: usize,
    /// When it was last picked from a crowd of late peers.
    last_turn: Instant,
    pub(super) silence: Silence,
    pub(super) stamps: Stamps,
    pub(super) service: Service,
    /// It cannot keep a lease, and has been asked for its work.
    pub(super) must_release: bool,
    /// This leader took over from it, which counts against handing it the lead back.
    pub(super) was_deposed: bool,
}

impl<A: Address> Peer<A> {
    fn new(cx: &Context<A>, entry: &Entry<A>, rounds: &Rounds, horizon: Instant) -> Self {
        Self {
            id: entry.id,
            is_voter: entry.is_voter(),
            answered: 0,
            epoch: 0,
            answered_at: Instant::ZERO,
            link: Link::new(cx.now, rounds.upcoming()),
            awaited: false,
            is_new: false,
            via: None,
            last_relay: 0,
            last_turn: Instant::ZERO,
            silence: Silence::new(cx, rounds.quorum_time()),
            stamps: Stamps::new(horizon),
            service: Service::new(cx.now),
            must_release: false,
            was_deposed: false,
        }
    }

    pub(super) fn suspicion(&self, cx: &Context<A>, rounds: &Rounds) -> Suspicion<A> {
        let silence = self.silence.counted(cx.now, rounds.quorum_time(), cx.timing());
        Suspicion { member: self.id, silence, arrears: self.service.arrears }
    }

    /// A new leader does not wait for a missed round, since the peer may have missed the old leader's last ones.
    #[inline]
    fn needs_pings(&self, cx: &Context<A>) -> bool {
        self.answered == 0 || self.silence.is_late(cx)
    }

    /// Whether it cannot keep a lease, and `view` asks for its work.
    pub(super) fn owes_release(&self, cx: &Context<A>, view: &AgreedView<A>) -> bool {
        let is_asked = |grant: &Grant<A>| grant.releasing && grant.owner == Some(self.id.address);
        let is_short = self.service.is_failing(cx.timing()) && self.service.goes_short(cx.now, cx.timing());
        is_short && view.work.grants.iter().any(is_asked)
    }

    /// `None` until it has answered a round of this leader.
    pub(super) fn last_heard(&self) -> Option<Instant> {
        (self.answered > 0).then(|| self.silence.last_heard())
    }

    /// It is later than uneven latency explains.
    pub(super) fn has_missed_a_round(&self, cx: &Context<A>) -> bool {
        self.silence.is_silent || cx.now > self.last_heard().unwrap_or(self.link.since) + cx.timing().heartbeat * 3 / 2
    }

    /// The delta that made the view, unless the peer is known to have that view.
    #[inline]
    pub(super) fn missing_update(&self, replica: &Replica<A>) -> Option<ViewUpdate<A>> {
        replica.last_delta.as_ref().filter(|_| self.epoch < replica.view.epoch()).cloned().map(ViewUpdate::Delta)
    }

    #[inline]
    pub(super) fn heard(&mut self, cx: &Context<A>, rounds: &mut Rounds) {
        // A member that was silent is about to lose its lease.
        if self.silence.heard(cx, rounds.quorum_time()) {
            rounds.hurry();
        }
    }

    /// Returns whether its answer was the last that the latest round was waiting for.
    pub(super) fn stop_awaiting(&mut self, rounds: &mut Rounds) -> bool {
        let was_awaited = std::mem::take(&mut self.awaited);
        rounds.awaited -= usize::from(was_awaited);
        was_awaited && rounds.awaited == 0
    }

    /// A relayed pong from a late peer begins a detour, and a direct one ends it if it is not much slower than a quorum.
    pub(super) fn follow_pong(&mut self, cx: &mut Context<A>, pinged: Instant, rounds: &Rounds) {
        self.link.on_pong(cx.now.since(pinged));
        match cx.way_to(self.id.address) {
            None if cx.now.since(pinged) <= rounds.round_trip + cx.timing().heartbeat => self.via = None,
            Some(via) if self.silence.is_late(cx) => {
                cx.out.mark(marks::DETOUR);
                self.via = Some(via);
            }
            _ => {}
        }
    }
}

impl<A: Address> Peers<A> {
    pub(super) fn new(cx: &Context<A>, replica: &Replica<A>, rounds: &Rounds, horizon: Instant) -> Self {
        let peer = |entry: &Entry<A>| {
            let mut peer = Peer::new(cx, entry, rounds, horizon);
            peer.silence.is_silent = replica.reporter.is_unreachable(entry.id);
            peer
        };
        let all = replica.view.members.iter().filter(|entry| entry.id != cx.me()).map(peer).collect();
        Self { all, silent: Arc::default(), silent_since_round: 1, late: Vec::new(), ping_at: None }
    }

    /// `via` gives the member that passed on a newcomer's application, if one did.
    pub(super) fn enter_view(
        &mut self,
        cx: &Context<A>,
        view: &AgreedView<A>,
        rounds: &Rounds,
        via: impl Fn(A) -> Option<A>,
    ) {
        let mut known = std::mem::take(&mut self.all).into_iter().peekable();
        for entry in view.members.iter().filter(|entry| entry.id != cx.me()) {
            while known.next_if(|peer| peer.id < entry.id).is_some() {}
            self.all.push(match known.next_if(|peer| peer.id == entry.id) {
                Some(peer) => Peer { is_voter: entry.is_voter(), ..peer },
                None => Peer { is_new: true, via: via(entry.id.address), ..Peer::new(cx, entry, rounds, cx.now) },
            });
        }
        self.late.clear();
        for peer in &mut self.all {
            peer.must_release = peer.owes_release(cx, view);
        }
    }

    /// What there is against each member, and how long ago its last stamp arrived.
    pub(super) fn suspicions(&self, cx: &Context<A>, rounds: &Rounds) -> Vec<(Suspicion<A>, Duration)> {
        let suspects = self.all.iter().filter(|peer| peer.silence.is_late(cx) || !peer.service.arrears.is_zero());
        suspects.map(|peer| (peer.suspicion(cx, rounds), cx.now.since(peer.stamps.horizon()))).collect()
    }

    pub(super) fn get(&self, id: MemberId<A>) -> Option<&Peer<A>> {
        self.all.binary_search_by_key(&id, |peer| peer.id).ok().map(|index| &self.all[index])
    }

    #[inline]
    pub(super) fn get_mut(&mut self, id: MemberId<A>) -> Option<&mut Peer<A>> {
        self.all.binary_search_by_key(&id, |peer| peer.id).ok().map(|index| &mut self.all[index])
    }

    /// Whether `id` answered the latest round that a quorum answered. The leader itself always has.
    ///
    /// Where a round trip outlasts a heartbeat, nobody may have, so a fresh answer to any round of `view` will do.
    pub(super) fn answers(&self, cx: &Context<A>, view: &AgreedView<A>, rounds: &Rounds, id: MemberId<A>) -> bool {
        self.get(id).is_none_or(|peer| {
            let keeps_up = peer.epoch == view.epoch() && cx.now.since(peer.answered_at) < cx.timing().heartbeat;
            peer.answered >= rounds.quorate() || keeps_up
        })
    }

    /// Whether the leader and those voters that it `counts` are a quorum of `view`.
    pub(super) fn form_a_quorum(&self, view: &AgreedView<A>, counts: impl Fn(&Peer<A>) -> bool) -> bool {
        let voters = self.all.iter().filter(|peer| peer.is_voter && counts(peer));
        view.members.quorum.is_formed_by(voters.map(|peer| peer.id.address).chain([view.leader.address]))
    }

    /// Whom the leader cannot hear, and how much of their silence it has counted.
    pub(super) fn silent_members(&self, cx: &Context<A>, rounds: &Rounds) -> Vec<Suspicion<A>> {
        self.all.iter().filter(|peer| peer.silence.is_silent).map(|peer| peer.suspicion(cx, rounds)).collect()
    }

    /// Brings the lists of the late and the silent up to date, ahead of a round. Says whether an eviction is due.
    pub(super) fn survey(&mut self, cx: &mut Context<A>, replica: &mut Replica<A>, rounds: &Rounds) -> bool {
        let mut eviction_is_due = false;
        self.late.clear();
        for (index, peer) in self.all.iter_mut().enumerate() {
            peer.silence.check(cx);
            if peer.needs_pings(cx) {
                self.late.push(index);
                eviction_is_due |= peer.silence.is_overdue(cx.now, rounds.quorum_time());
            }
        }
        if !self.late.is_empty() {
            self.ping_at.get_or_insert(cx.now + cx.timing().heartbeat / PINGS_PER_HEARTBEAT);
        }
        let silent = self.all.iter().filter(|peer| peer.silence.is_silent);
        if !silent.map(|peer| peer.id).eq(self.silent.iter().map(|suspicion| suspicion.member)) {
            self.silent = Arc::new(self.silent_members(cx, rounds));
            self.silent_since_round = rounds.upcoming();
            replica.reporter.only_unreachable(cx, &replica.view, &self.silent);
        }
        eviction_is_due
    }

    pub(super) fn ping_the_late(&mut self, cx: &mut Context<A>, view: &AgreedView<A>) {
        if self.ping_at.take_if(|at| cx.now >= *at).is_none() {
            return;
        }
        let mut late = std::mem::take(&mut self.late);
        late.retain(|&index| self.all[index].needs_pings(cx));
        for &index in self.take_turns(&late, cx.now).iter() {
            cx.send(view, self.all[index].id, Body::Ping(cx.now));
            self.ping_indirectly(cx, view, index);
        }
        self.ping_at = (!late.is_empty()).then(|| cx.now + cx.timing().heartbeat / PINGS_PER_HEARTBEAT);
        self.late = late;
    }

    /// Those of the `late` who are pinged now. In a crowd the silent come first, since they are the nearest to eviction.
    fn take_turns<'a>(&mut self, late: &'a [usize], now: Instant) -> Cow<'a, [usize]> {
        if late.len() <= MOST_PINGED_AT_ONCE {
            return late.into();
        }
        let mut chosen = late.to_vec();
        chosen.sort_by_key(|&index| (!self.all[index].silence.is_silent, self.all[index].last_turn));
        chosen.truncate(MOST_PINGED_AT_ONCE);
        chosen.iter().for_each(|&index| self.all[index].last_turn = now);
        chosen.into()
    }

    /// Pings the peer at `index` through the next of the others, if the leader hears that one directly.
    fn ping_indirectly(&mut self, cx: &mut Context<A>, view: &AgreedView<A>, index: usize) {
        let next = (self.all[index].last_relay + 1) % self.all.len();
        self.all[index].last_relay = next;
        let relay = &self.all[next];
        if !relay.silence.is_late(cx) && relay.via.is_none() {
            cx.send_via(view, self.all[index].id, Some(relay.id.address), Body::Ping(cx.now));
        }
    }
}
