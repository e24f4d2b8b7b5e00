//! The one place where `seen-set` differs from `lww`.

use super::record::Record;
use super::table::Table;

/// Decides which records a node may act on: by promoting, by removing a leaver, or by taking work.
pub(crate) trait Gate<A> {
    /// The record for `address` was written or deleted.
    fn changed(&mut self, address: A);

    /// `from` has shown the records that it holds, and they have been merged into `table`.
    fn shown(&mut self, from: A, records: &[Record<A>], table: &Table<A>);

    /// Brings [`doubts`](Self::doubts) up to date. True if it has fewer now.
    fn recount(&mut self, table: &Table<A>) -> bool;

    /// The addresses whose records may not be acted on yet.
    fn doubts(&self) -> impl Iterator<Item = A>;
}

/// Acts on whatever the local view says.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Open;

impl<A> Gate<A> for Open {
    fn changed(&mut self, _: A) {}

    fn shown(&mut self, _: A, _: &[Record<A>], _: &Table<A>) {}

    fn recount(&mut self, _: &Table<A>) -> bool {
        false
    }

    fn doubts(&self) -> impl Iterator<Item = A> {
        std::iter::empty()
    }
}
