//! Merging concurrent versions. The merge is commutative, associative and idempotent.

use std::sync::Arc;

use super::{Document, Pair, Record, Token, pair_up};
use crate::Address;

impl<A: Address> Document<A> {
    pub(crate) fn merge(&self, other: &Self) -> Self {
        let mut merged = Self {
            clock: self.clock.merge(&other.clock),
            members: self.merge_members(other),
            reachability: self.reachability.merge(&other.reachability),
            tombstones: self.tombstones.merge(&other.tombstones),
            tokens: self.merge_tokens(other),
        };
        merged.forget_non_members();
        merged
    }

    /// Whether this merge of `left` and `right` may hold an edit that its clock does not count.
    ///
    /// A removed member's clock entry is deleted, but an edit of its that the remover never saw lives on. Two versions
    /// could then differ under equal clocks, and never be reconciled, unless whoever merges signs for it.
    pub(crate) fn hides_edits(&self, left: &Self, right: &Self) -> bool {
        let lost_an_editor = |side: &Self| side.clock.editors().any(|editor| self.index_of(editor).is_none());
        (lost_an_editor(left) && !self.says_the_same(right)) || (lost_an_editor(right) && !self.says_the_same(left))
    }

    fn says_the_same(&self, other: &Self) -> bool {
        (&self.members, &self.reachability, &self.tombstones, &self.tokens)
            == (&other.members, &other.reachability, &other.tombstones, &other.tokens)
    }

    /// Only a removal drops a member. Dropping one that is down or exiting on one side and unknown on the other would
    /// let a third version bring it back.
    fn merge_members(&self, other: &Self) -> Arc<Vec<Record<A>>> {
        if self.members == other.members {
            return Arc::clone(&self.members);
        }
        let survivors = pair_up(&self.members, &other.members, |record| record.id).filter(|pair| match pair {
            Pair::Left(record) => !other.has_removed(record),
            Pair::Right(record) => !self.has_removed(record),
            Pair::Both(..) => true,
        });
        Arc::new(survivors.map(|pair| pair.max_by_key(|record| record.precedence()).clone()).collect())
    }

    fn merge_tokens(&self, other: &Self) -> Arc<Vec<Token<A>>> {
        if self.tokens == other.tokens {
            return Arc::clone(&self.tokens);
        }
        Arc::new(self.tokens.iter().zip(other.tokens.iter()).map(|(ours, theirs)| *ours.max(theirs)).collect())
    }
}
