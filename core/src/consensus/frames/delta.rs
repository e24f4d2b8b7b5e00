//! The difference between one view and the next: what is proposed, voted on and passed round.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::view::{AgreedView, Entry, Exit, MemberList, Tombstone, Version};
use super::work::{Grant, PlanId, WorkTable};
use crate::{Address, Item, MemberId, WorkPlan};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) struct Delta<A> {
    /// The view that it makes.
    pub(crate) version: Version,
    pub(crate) generation: u64,
    pub(crate) is_anchored: bool,
    pub(crate) leader: MemberId<A>,
    pub(crate) removed: Vec<(MemberId<A>, Exit)>,
    /// Members that are new, or whose entry changes.
    pub(crate) changed: Vec<Entry<A>>,
    /// By the items' positions in the view before.
    pub(crate) grants: Vec<(Item, Grant<A>)>,
    /// The plans that new members bring.
    pub(crate) plans: Vec<(PlanId, WorkPlan)>,
    /// No part of the view.
    pub(crate) handover: Option<Handover<A>>,
    pub(crate) pruned: u64,
    #[serde(skip, default = "Memo::empty")]
    memo: Memo<A>,
}

/// What a leader that names a successor leaves it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Handover<A> {
    /// Each with how long before the proposal that member's last stamp arrived. The leader confirms no later one.
    pub(crate) suspicions: Vec<(Suspicion<A>, Duration)>,
    /// How many leaders in a row, this one included, have given way because they served the members badly.
    pub(crate) gave_way: u8,
}

/// What a leader holds against a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Suspicion<A> {
    pub(crate) member: MemberId<A>,
    /// The silence that counts towards its eviction.
    pub(crate) silence: Duration,
    /// How far it is behind with its lease. See `leader/service.rs`.
    pub(crate) arrears: Duration,
}

impl<A: Address> Delta<A> {
    /// The step from `view` that changes nothing but the epoch.
    pub(crate) fn after(view: &AgreedView<A>) -> Self {
        Self {
            version: Version { epoch: view.epoch().saturating_add(1), ..view.version },
            generation: view.generation,
            is_anchored: view.members.quorum.is_anchored(),
            leader: view.leader,
            removed: Vec::new(),
            changed: Vec::new(),
            grants: Vec::new(),
            plans: Vec::new(),
            handover: None,
            pruned: view.pruned,
            memo: Memo::empty(),
        }
    }

    pub(crate) fn follows(&self, view: &AgreedView<A>) -> bool {
        self.version.era == view.version.era && view.epoch().checked_add(1) == Some(self.version.epoch)
    }

    pub(crate) fn changes(&self, view: &AgreedView<A>) -> bool {
        let same_terms = (self.leader, self.generation) == (view.leader, view.generation)
            && self.is_anchored == view.members.quorum.is_anchored();
        !(same_terms && self.removed.is_empty() && self.changed.is_empty() && self.grants.is_empty())
    }

    pub(crate) fn members(&self, view: &AgreedView<A>) -> MemberList<A> {
        view.members.amended(&self.removed, &self.changed, self.is_anchored)
    }

    pub(crate) fn apply(&self, view: &AgreedView<A>) -> AgreedView<A> {
        let owners = if self.removed.is_empty() { BTreeSet::new() } else { view.owners() };
        let fresh = self.removed.iter().map(|&(id, exit)| {
            let failed = view.members.get(id).filter(|_| exit != Exit::Left);
            let strikes = failed.map_or(0, |entry| entry.strikes_after_failure(owners.contains(&id.address)));
            let was_joining = !view.members.is_voter(id);
            Tombstone { id, exit, epoch: self.version.epoch, strikes, was_joining }
        });
        let remembered = view.tombstones.iter().filter(|tombstone| tombstone.epoch > self.pruned).copied();
        let forgotten_joiner = view.tombstones.iter().rfind(|it| it.was_joining && it.epoch <= self.pruned);
        let members = self.members(view);
        AgreedView {
            cluster: view.cluster,
            version: self.version,
            generation: self.generation,
            leader: self.leader,
            tombstones: remembered.chain(fresh).collect(),
            pruned: self.pruned,
            pruned_joiner: forgotten_joiner.map_or(view.pruned_joiner, |tombstone| tombstone.epoch),
            work: self.work(&view.work, &members),
            members,
            digest: Default::default(),
        }
    }

    /// An item is retired with the last member that declares it.
    fn work(&self, old: &Arc<WorkTable<A>>, members: &MemberList<A>) -> Arc<WorkTable<A>> {
        let mut work = Arc::clone(old);
        for (item, grant) in &self.grants {
            if let Some(slot) = Arc::make_mut(&mut work).grants.get_mut(item.index()) {
                slot.clone_from(grant);
            }
        }
        let is_declared = |(id, _): &&(PlanId, WorkPlan)| members.iter().any(|entry| entry.plan == *id);
        let plans: Vec<_> = old.plans.iter().chain(&self.plans).filter(is_declared).cloned().collect();
        if plans == old.plans { work } else { Arc::new(work.with_plans(plans, self.version.epoch)) }
    }

    /// As [`apply`](Self::apply), but members in one address space that share `view` share the result too.
    /// A simulated cluster so holds one copy of each view, and not one for each member.
    pub(crate) fn apply_shared(&self, view: &Arc<AgreedView<A>>) -> Arc<AgreedView<A>> {
        let (base, result) = self.memo.0.get_or_init(|| (Arc::downgrade(view), Arc::new(self.apply(view))));
        if std::ptr::eq(base.as_ptr(), Arc::as_ptr(view)) { Arc::clone(result) } else { Arc::new(self.apply(view)) }
    }
}

/// The view that a delta was first applied to, and what came of it. No part of the delta's value.
#[derive(Debug)]
struct Memo<A>(OnceLock<Applied<A>>);

type Applied<A> = (Weak<AgreedView<A>>, Arc<AgreedView<A>>);

impl<A> Memo<A> {
    fn empty() -> Self {
        Self(OnceLock::new())
    }
}

impl<A> Clone for Memo<A> {
    fn clone(&self) -> Self {
        Self::empty()
    }
}

impl<A> PartialEq for Memo<A> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<A> Eq for Memo<A> {}

impl<A> Hash for Memo<A> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
