use std::collections::BTreeMap;

use crate::{Effect, Effects, Fence, Item};

/// The items that the application is running. Every work effect goes through here, so none is repeated or skipped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Holdings(BTreeMap<Item, Hold>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Hold {
    Running,
    Releasing,
}

impl Holdings {
    pub(crate) fn get(&self, item: Item) -> Option<Hold> {
        self.0.get(&item).copied()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = Item> + '_ {
        self.0.keys().copied()
    }

    /// Starts `item`, unless it is running or still being released.
    pub(crate) fn acquire<A, M>(&mut self, item: Item, fence: Option<Fence>, out: &mut Effects<A, M>) {
        self.0.entry(item).or_insert_with(|| {
            out.push(Effect::Acquire { item, fence });
            Hold::Running
        });
    }

    /// Asks for every running item that `unwanted` picks to be released.
    pub(crate) fn release_if<A, M>(&mut self, mut unwanted: impl FnMut(Item) -> bool, out: &mut Effects<A, M>) {
        for (&item, hold) in &mut self.0 {
            if *hold == Hold::Running && unwanted(item) {
                *hold = Hold::Releasing;
                out.push(Effect::Release(item));
            }
        }
    }

    /// Takes the application's answer to a release. False if none was awaited.
    pub(crate) fn released(&mut self, item: Item) -> bool {
        self.get(item) == Some(Hold::Releasing) && self.0.remove(&item).is_some()
    }

    pub(crate) fn revoke<A, M>(&mut self, item: Item, out: &mut Effects<A, M>) {
        if self.0.remove(&item).is_some() {
            out.push(Effect::Revoke(item));
        }
    }

    /// Revokes every item that `lost` picks, even in mid-release.
    pub(crate) fn revoke_if<A, M>(&mut self, mut lost: impl FnMut(Item) -> bool, out: &mut Effects<A, M>) {
        self.0.retain(|&item, _| {
            let revoked = lost(item);
            if revoked {
                out.push(Effect::Revoke(item));
            }
            !revoked
        });
    }

    pub(crate) fn revoke_all<A, M>(&mut self, out: &mut Effects<A, M>) {
        self.revoke_if(|_| true, out);
    }
}
