use std::cmp::Ordering;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sorted::{Pair, ascends, pair_up};
use crate::{Address, MemberId};

/// How many edits each member has made, sorted by member. Those that have made none are left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Clock<A>(Arc<Vec<(MemberId<A>, u64)>>);

impl<A> Default for Clock<A> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<A: Address> Clock<A> {
    pub(crate) fn bump(&mut self, editor: MemberId<A>) {
        let entries = Arc::make_mut(&mut self.0);
        match entries.binary_search_by_key(&editor, |entry| entry.0) {
            Ok(index) => entries[index].1 = entries[index].1.saturating_add(1),
            Err(index) => entries.insert(index, (editor, 1)),
        }
    }

    /// `Greater` if this clock is newer, and `None` if the two are concurrent.
    pub(crate) fn compare(&self, other: &Self) -> Option<Ordering> {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Some(Ordering::Equal);
        }
        pair_up(&self.0, &other.0, |entry| entry.0).try_fold(Ordering::Equal, |so_far, pair| {
            let order = match pair {
                Pair::Left(_) => Ordering::Greater,
                Pair::Right(_) => Ordering::Less,
                Pair::Both(ours, theirs) => ours.1.cmp(&theirs.1),
            };
            (so_far == Ordering::Equal || order != so_far.reverse()).then_some(so_far.then(order))
        })
    }

    pub(super) fn merge(&self, other: &Self) -> Self {
        let later = |pair: Pair<&(MemberId<A>, u64)>| *pair.max_by_key(|entry| entry.1);
        Self(Arc::new(pair_up(&self.0, &other.0, |entry| entry.0).map(later).collect()))
    }

    pub(super) fn editors(&self) -> impl Iterator<Item = MemberId<A>> {
        self.0.iter().map(|entry| entry.0)
    }

    pub(super) fn retain(&mut self, listed: impl Fn(MemberId<A>) -> bool) {
        if !self.editors().all(&listed) {
            Arc::make_mut(&mut self.0).retain(|entry| listed(entry.0));
        }
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        ascends(&self.0, |entry| entry.0)
    }
}
