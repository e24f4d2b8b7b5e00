//! The difference between one view and the next: what is proposed, voted on and passed round.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock, Weak};

use serde::{Deserialize, Serialize};

use super::view::{AgreedView, Entry, Exit, Grant, Tombstone, Version};
use crate::{Address, Item, MemberId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(bound = "A: Address")]
pub(crate) struct Delta<A> {
    /// The view that it makes.
    pub(crate) version: Version,
    pub(crate) leader: MemberId<A>,
    pub(crate) removed: Vec<(MemberId<A>, Exit)>,
    /// Members that are new, or have a new status.
    pub(crate) changed: Vec<Entry<A>>,
    pub(crate) grants: Vec<(Item, Grant<A>)>,
    pub(crate) pruned: u64,
    #[serde(skip, default = "Memo::empty")]
    memo: Memo<A>,
}

impl<A: Address> Delta<A> {
    /// The step from `view` that changes nothing but the epoch.
    pub(crate) fn after(view: &AgreedView<A>) -> Self {
        Self {
            version: Version { epoch: view.epoch().saturating_add(1), ..view.version },
            leader: view.leader,
            removed: Vec::new(),
            changed: Vec::new(),
            grants: Vec::new(),
            pruned: view.pruned,
            memo: Memo::empty(),
        }
    }

    pub(crate) fn follows(&self, view: &AgreedView<A>) -> bool {
        self.version.era == view.version.era && view.epoch().checked_add(1) == Some(self.version.epoch)
    }

    pub(crate) fn changes(&self, view: &AgreedView<A>) -> bool {
        self.leader != view.leader || !(self.removed.is_empty() && self.changed.is_empty() && self.grants.is_empty())
    }

    pub(crate) fn apply(&self, view: &AgreedView<A>) -> AgreedView<A> {
        let fresh = self.removed.iter().map(|&(id, exit)| Tombstone { id, exit, epoch: self.version.epoch });
        let remembered = view.tombstones.iter().filter(|tombstone| tombstone.epoch > self.pruned).copied();
        let mut grants = Arc::clone(&view.grants);
        for &(item, grant) in &self.grants {
            if let Some(slot) = Arc::make_mut(&mut grants).get_mut(item.index()) {
                *slot = grant;
            }
        }
        AgreedView {
            cluster: view.cluster,
            version: self.version,
            generation: view.generation,
            leader: self.leader,
            members: view.members.amended(&self.removed, &self.changed),
            tombstones: remembered.chain(fresh).collect(),
            pruned: self.pruned,
            grants,
            digest: Default::default(),
        }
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
