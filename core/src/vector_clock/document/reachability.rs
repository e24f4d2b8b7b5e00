use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sorted::{Pair, ascends, pair_up};
use crate::{Address, MemberId};

/// Who cannot reach whom: one row for each observer that has ever had a complaint, sorted by observer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Reachability<A>(Arc<Vec<Row<A>>>);

/// Only its observer edits a row. An empty one stays, or a merge would revive the accusations it withdrew.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Row<A> {
    observer: MemberId<A>,
    version: u64,
    /// Sorted by subject.
    accusations: Arc<Vec<Accusation<A>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Accusation<A> {
    pub(crate) subject: MemberId<A>,
    /// Another process has taken the subject's address, so this is never withdrawn.
    pub(crate) terminated: bool,
}

impl<A> Default for Reachability<A> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<A: Address> Reachability<A> {
    /// Every observer and subject.
    pub(crate) fn accusations(&self) -> impl Iterator<Item = (MemberId<A>, MemberId<A>)> {
        self.0.iter().flat_map(|row| row.accusations.iter().map(|accusation| (row.observer, accusation.subject)))
    }

    pub(crate) fn by(&self, observer: MemberId<A>) -> &[Accusation<A>] {
        self.find(observer).map_or(&[], |index| &self.0[index].accusations)
    }

    /// Adds an accusation, or makes one final.
    pub(crate) fn accuse(&mut self, observer: MemberId<A>, accusation: Accusation<A>) {
        let row = self.edit(observer);
        match row.binary_search_by_key(&accusation.subject, |listed| listed.subject) {
            Ok(index) => row[index].terminated |= accusation.terminated,
            Err(index) => row.insert(index, accusation),
        }
    }

    pub(crate) fn withdraw(&mut self, observer: MemberId<A>, subject: MemberId<A>) {
        self.edit(observer).retain(|accusation| accusation.subject != subject || accusation.terminated);
    }

    /// Takes each row whole from the side that has its later version.
    pub(super) fn merge(&self, other: &Self) -> Self {
        if self == other {
            return self.clone();
        }
        let later = |pair: Pair<&Row<A>>| pair.max_by_key(|row| row.version).clone();
        Self(Arc::new(pair_up(&self.0, &other.0, |row| row.observer).map(later).collect()))
    }

    pub(super) fn retain(&mut self, listed: impl Fn(MemberId<A>) -> bool) {
        let subjects_listed = |row: &Row<A>| row.accusations.iter().all(|accusation| listed(accusation.subject));
        if self.0.iter().all(|row| listed(row.observer) && subjects_listed(row)) {
            return;
        }
        let rows = Arc::make_mut(&mut self.0);
        rows.retain(|row| listed(row.observer));
        for row in rows.iter_mut().filter(|row| !subjects_listed(row)) {
            Arc::make_mut(&mut row.accusations).retain(|accusation| listed(accusation.subject));
        }
    }

    pub(super) fn is_well_formed(&self) -> bool {
        ascends(&self.0, |row| row.observer)
            && self.0.iter().all(|row| ascends(&row.accusations, |accusation| accusation.subject))
    }

    fn find(&self, observer: MemberId<A>) -> Result<usize, usize> {
        self.0.binary_search_by_key(&observer, |row| row.observer)
    }

    fn edit(&mut self, observer: MemberId<A>) -> &mut Vec<Accusation<A>> {
        let found = self.find(observer);
        let rows = Arc::make_mut(&mut self.0);
        let index = found.unwrap_or_else(|index| {
            rows.insert(index, Row { observer, version: 0, accusations: Arc::default() });
            index
        });
        rows[index].version = rows[index].version.saturating_add(1);
        Arc::make_mut(&mut rows[index].accusations)
    }
}
