//! What the embedder is told: events as things change, and the same as a [`View`] on request.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::consensus::context::Context;
use crate::consensus::frames::{AgreedView, Delta, Entry, Exit, Suspicion};
use crate::{Address, Event, Instant, Member, MemberId, Status, View};

/// How a process came by a view.
pub(crate) enum ViewOrigin<A> {
    /// It completed the decision itself.
    Decided(Arc<Delta<A>>),
    Told(Arc<Delta<A>>),
    Snapshot,
}

impl<A> ViewOrigin<A> {
    pub(crate) fn into_delta(self) -> Option<Arc<Delta<A>>> {
        match self {
            Self::Decided(delta) | Self::Told(delta) => Some(delta),
            Self::Snapshot => None,
        }
    }
}

/// What was last reported, apart from the agreed view.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reporter<A> {
    leader: Option<MemberId<A>>,
    /// And since when.
    unreachable: BTreeMap<MemberId<A>, Instant>,
}

impl<A: Address> Reporter<A> {
    /// Reports a process's first view. It has reported itself as joining before.
    pub(crate) fn new(cx: &mut Context<A>, view: &AgreedView<A>) -> Self {
        for entry in view.members.iter() {
            if entry.id != cx.me() || entry.status != Status::Joining {
                cx.out.event(Event::Member { member: entry.id, status: entry.status });
            }
        }
        cx.out.event(view.event());
        Self { leader: None, unreachable: BTreeMap::new() }
    }

    pub(crate) fn view_changed(
        &mut self,
        cx: &mut Context<A>,
        old: &AgreedView<A>,
        new: &AgreedView<A>,
        origin: &ViewOrigin<A>,
    ) {
        let is_news = |entry: &&Entry<A>| old.members.get(entry.id).is_none_or(|old| old.status != entry.status);
        let (ViewOrigin::Decided(delta) | ViewOrigin::Told(delta)) = origin else {
            for gone in old.members.iter().filter(|entry| !new.members.contains(entry.id)) {
                // Without a tombstone nothing is known against it.
                self.removal(cx, gone.id, new.tombstone(gone.id).map_or(Exit::Left, |tombstone| tombstone.exit));
            }
            for entry in new.members.iter().filter(is_news) {
                cx.out.event(Event::Member { member: entry.id, status: entry.status });
            }
            return cx.out.event(new.event());
        };
        for &(member, exit) in &delta.removed {
            self.removal(cx, member, exit);
        }
        let decision = Some(new.number());
        for entry in delta.changed.iter().filter(is_news) {
            if entry.status == Status::Up && matches!(origin, ViewOrigin::Decided(_)) {
                cx.out.event(Event::Promoted { member: entry.id, decision });
            }
            cx.out.event(Event::Member { member: entry.id, status: entry.status });
        }
        cx.out.event(new.event());
    }

    pub(crate) fn removal(&mut self, cx: &mut Context<A>, member: MemberId<A>, exit: Exit) {
        self.unreachable.remove(&member);
        cx.report_removal(member, exit);
    }

    pub(crate) fn leader(&mut self, cx: &mut Context<A>, leader: Option<MemberId<A>>) {
        if std::mem::replace(&mut self.leader, leader) != leader {
            cx.out.event(Event::Leader(leader));
        }
    }

    pub(crate) fn is_unreachable(&self, member: MemberId<A>) -> bool {
        self.unreachable.contains_key(&member)
    }

    /// Those who have been unreachable ever since `then`.
    pub(crate) fn unreachable_since(&self, then: Instant) -> impl Iterator<Item = MemberId<A>> {
        self.unreachable.iter().filter(move |&(_, &since)| since < then).map(|(&member, _)| member)
    }

    pub(crate) fn reachability(&mut self, cx: &mut Context<A>, member: MemberId<A>, reachable: bool) {
        let changed = match reachable {
            true => self.unreachable.remove(&member).is_some(),
            false if member == cx.me() || self.is_unreachable(member) => false,
            false => self.unreachable.insert(member, cx.now).is_none(),
        };
        if changed {
            cx.out.event(Event::Reachability { member, reachable });
        }
    }

    /// The `silent` are unreachable, and nobody else is.
    pub(crate) fn only_unreachable(&mut self, cx: &mut Context<A>, view: &AgreedView<A>, silent: &[Suspicion<A>]) {
        let silent: BTreeSet<_> =
            silent.iter().map(|it| it.member).filter(|&member| view.members.contains(member)).collect();
        for member in &silent ^ &self.unreachable.keys().copied().collect() {
            self.reachability(cx, member, !silent.contains(&member));
        }
    }

    pub(crate) fn describe(&self, view: &AgreedView<A>, owners: Vec<Option<MemberId<A>>>) -> View<A> {
        let line = |entry: &Entry<A>| Member {
            id: entry.id,
            status: entry.status,
            reachable: !self.is_unreachable(entry.id),
            profile: entry.profile.clone(),
        };
        let mut described = View::new(view.members.iter().map(line).collect(), self.leader, owners, Some(view.epoch()));
        (described.cluster, described.generation) = (Some(view.cluster), Some(view.generation));
        described.on_probation = view.members.iter().filter(|entry| !entry.is_proven).map(|entry| entry.id).collect();
        described
    }
}
