//! What a leader keeps, about the cluster and about each member. None of it outlives its time in office.

use std::sync::Arc;
use std::time::Duration;

use super::Config;
use super::agenda::Agenda;
use super::context::{Context, earliest};
use super::delta::Delta;
use super::eviction::Silence;
use super::lease::Stamps;
use super::message::News;
use super::report::Reporter;
use super::rounds::Rounds;
use super::view::{AgreedView, Entry, Exit};
use crate::{Address, Instant, MemberId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Leader<A> {
    pub(super) since: Instant,
    /// The other members, by address.
    pub(super) peers: Vec<Peer<A>>,
    pub(super) rounds: Rounds,
    /// The one proposal of this view's first ballot, and the first round that carried it.
    pub(super) proposal: Option<(Arc<Delta<A>>, u64)>,
    pub(super) agenda: Agenda<A>,
    /// Whom it cannot hear, and the first round that said so.
    pub(super) silent: (Arc<Vec<MemberId<A>>>, u64),
    /// The positions of the peers that have missed a round, and when they are next pinged.
    pub(super) late: Vec<usize>,
    pub(super) ping_at: Option<Instant>,
    pub(super) parting: Vec<Parting<A>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Peer<A> {
    pub(super) id: MemberId<A>,
    pub(super) is_voter: bool,
    /// The latest round that it answered, and when the answer came.
    pub(super) answered: u64,
    pub(super) answered_at: Instant,
    /// The latest view that it is known to have.
    pub(super) epoch: u64,
    /// Its answer to the latest round is still expected.
    pub(super) awaited: bool,
    /// It was just admitted, so the next round brings it the whole view.
    pub(super) is_new: bool,
    /// The member that passes its rounds on, while the link to it is broken.
    pub(super) via: Option<A>,
    /// The position of the last member that it was pinged through.
    pub(super) last_relay: usize,
    pub(super) silence: Silence,
    pub(super) stamps: Stamps,
}

/// A removed member that is owed a farewell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Parting<A> {
    pub(super) id: MemberId<A>,
    pub(super) exit: Exit,
    pub(super) removed_at: Instant,
}

impl<A: Address> Peer<A> {
    fn new(cx: &Context<'_, A>, entry: &Entry<A>, backed: Duration) -> Self {
        Self {
            id: entry.id,
            is_voter: entry.is_voter(),
            answered: 0,
            epoch: 0,
            answered_at: Instant::ZERO,
            awaited: false,
            is_new: false,
            via: None,
            last_relay: 0,
            silence: Silence::new(cx, backed),
            stamps: Stamps::default(),
        }
    }

    /// A new leader does not wait for a missed round, since the peer may have missed the old leader's last ones.
    #[inline]
    pub(super) fn needs_pings(&self, cx: &Context<'_, A>) -> bool {
        self.answered == 0 || self.silence.is_late(cx)
    }

    /// The delta that made `view`, unless the peer is known to have that view.
    #[inline]
    pub(super) fn missing_news(&self, view: &AgreedView<A>, delta: &Option<Arc<Delta<A>>>) -> Option<News<A>> {
        delta.as_ref().filter(|_| self.epoch < view.epoch()).cloned().map(News::Delta)
    }
}

impl<A: Address> Leader<A> {
    pub(super) fn new(cx: &Context<'_, A>, view: &AgreedView<A>, reporter: &Reporter<A>) -> Self {
        let peer = |entry: &Entry<A>| {
            let mut peer = Peer::new(cx, entry, Duration::ZERO);
            peer.silence.is_silent = reporter.is_unreachable(entry.id);
            peer
        };
        Self {
            since: cx.now,
            peers: view.members.iter().filter(|entry| entry.id != cx.me()).map(peer).collect(),
            rounds: Rounds::new(cx.now),
            proposal: None,
            agenda: Agenda::new(),
            silent: (Arc::default(), 1),
            late: Vec::new(),
            ping_at: None,
            parting: Vec::new(),
        }
    }

    /// It stays in office in `view`, which `delta` made.
    pub(super) fn enter_view(&mut self, cx: &Context<'_, A>, view: &AgreedView<A>, delta: Option<&Delta<A>>) {
        let mut known = std::mem::take(&mut self.peers).into_iter().peekable();
        for entry in view.members.iter().filter(|entry| entry.id != cx.me()) {
            while known.next_if(|peer| peer.id < entry.id).is_some() {}
            self.peers.push(match known.next_if(|peer| peer.id == entry.id) {
                Some(peer) => Peer { is_voter: entry.is_voter(), ..peer },
                None => {
                    let via = self.agenda.applicants.get(&entry.id.address).and_then(|applicant| applicant.via);
                    Peer { is_new: true, via, ..Peer::new(cx, entry, self.rounds.backed()) }
                }
            });
        }
        let removed = delta.iter().flat_map(|delta| &delta.removed);
        self.parting.extend(removed.map(|&(id, exit)| Parting { id, exit, removed_at: cx.now }));
        self.proposal = None;
        self.late.clear();
        self.rounds.enter_view();
        self.agenda.enter_view(view);
    }

    pub(super) fn position(&self, id: MemberId<A>) -> Option<usize> {
        self.peers.binary_search_by_key(&id, |peer| peer.id).ok()
    }

    /// Whether `id` answered the latest round that a quorum answered. The leader itself always has.
    ///
    /// Where a round trip outlasts a heartbeat, nobody may have, so a fresh answer to any round of `view` will do.
    pub(super) fn answers(&self, cx: &Context<'_, A>, view: &AgreedView<A>, id: MemberId<A>) -> bool {
        self.position(id).map(|index| &self.peers[index]).is_none_or(|peer| {
            let keeps_up = peer.epoch == view.epoch() && cx.now.since(peer.answered_at) < cx.timing().heartbeat;
            peer.answered >= self.rounds.quorate() || keeps_up
        })
    }

    #[inline]
    pub(super) fn next_tick(&self, config: &Config) -> Instant {
        let beat = self.rounds.next_beat(&config.timing);
        earliest(self.ping_at, self.agenda_due(config)).map_or(beat, |at| at.min(beat))
    }
}
