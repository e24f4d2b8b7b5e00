//! Walking two sorted lists side by side.

use std::cmp::Ordering;

/// The entries that two lists have for one key.
#[derive(Clone, Copy)]
pub(crate) enum Pair<T> {
    Left(T),
    Right(T),
    Both(T, T),
}

impl<T> Pair<T> {
    /// The only entry, or the one with the greater `rank`.
    pub(crate) fn max_by_key<K: Ord>(self, rank: impl FnMut(&T) -> K) -> T {
        match self {
            Self::Left(only) | Self::Right(only) => only,
            Self::Both(left, right) => std::cmp::max_by_key(left, right, rank),
        }
    }
}

pub(crate) fn pair_up<'a, T, K: Ord>(
    left: &'a [T],
    right: &'a [T],
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = Pair<&'a T>> {
    let (mut left, mut right) = (left.iter().peekable(), right.iter().peekable());
    std::iter::from_fn(move || {
        let order = match (left.peek(), right.peek()) {
            (Some(ours), Some(theirs)) => key(ours).cmp(&key(theirs)),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        Some(match order {
            Ordering::Less => Pair::Left(left.next()?),
            Ordering::Greater => Pair::Right(right.next()?),
            Ordering::Equal => Pair::Both(left.next()?, right.next()?),
        })
    })
}

pub(super) fn ascends<T, K: Ord>(list: &[T], key: impl Fn(&T) -> K) -> bool {
    list.windows(2).all(|pair| key(&pair[0]) < key(&pair[1]))
}
