//! The arithmetic of the downing strategies. Whom to count, when to ask and how to break a tie is up to each design.

use std::cmp::Ordering;

/// One side of a split, as the deciding node sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Reachable,
    Unreachable,
}

/// Whom a strategy downs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::enum_variant_names, reason = "`Reachable` alone would not say whether that side stays or goes")]
pub(crate) enum Verdict {
    DownUnreachable,
    DownReachable,
    DownAll,
}

/// How many counted members each side has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sides {
    pub(crate) reachable: usize,
    pub(crate) unreachable: usize,
}

impl Side {
    pub(crate) fn of(reachable: bool) -> Self {
        if reachable { Self::Reachable } else { Self::Unreachable }
    }
}

impl Verdict {
    /// Downs the other side.
    pub(crate) fn keep(side: Side) -> Self {
        match side {
            Side::Reachable => Self::DownUnreachable,
            Side::Unreachable => Self::DownReachable,
        }
    }

    pub(crate) fn downs(self, side: Side) -> bool {
        self != Self::keep(side)
    }
}

impl FromIterator<Side> for Sides {
    fn from_iter<I: IntoIterator<Item = Side>>(members: I) -> Self {
        members.into_iter().fold(Self::default(), |sides, side| match side {
            Side::Reachable => Self { reachable: sides.reachable + 1, ..sides },
            Side::Unreachable => Self { unreachable: sides.unreachable + 1, ..sides },
        })
    }
}

impl Sides {
    /// `None` on a tie.
    pub(crate) fn keep_majority(self) -> Option<Verdict> {
        match self.reachable.cmp(&self.unreachable) {
            Ordering::Greater => Some(Verdict::DownUnreachable),
            Ordering::Less => Some(Verdict::DownReachable),
            Ordering::Equal => None,
        }
    }

    pub(crate) fn static_quorum(self, size: u32) -> Verdict {
        Verdict::keep(Side::of(self.reachable >= size as usize))
    }

    /// With `down_if_alone`, an oldest member that is alone loses to two or more.
    pub(crate) fn keep_oldest(self, oldest: Side, down_if_alone: bool) -> Verdict {
        match (oldest, self.reachable, self.unreachable) {
            (Side::Reachable, 1, 2..) if down_if_alone => Verdict::DownReachable,
            (Side::Unreachable, 2.., 1) if down_if_alone => Verdict::DownUnreachable,
            _ => Verdict::keep(oldest),
        }
    }

    pub(crate) fn keep_referee(self, referee: Side, minimum: u32) -> Verdict {
        match referee {
            Side::Reachable if self.reachable < minimum as usize => Verdict::DownAll,
            _ => Verdict::keep(referee),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_lone_oldest_gives_way_only_to_two_or_more() {
        let against = |unreachable| Sides { reachable: 1, unreachable };
        assert_eq!(against(2).keep_oldest(Side::Reachable, true), Verdict::DownReachable);
        assert_eq!(against(1).keep_oldest(Side::Reachable, true), Verdict::DownUnreachable);
        assert_eq!(against(2).keep_oldest(Side::Reachable, false), Verdict::DownUnreachable);
    }

    #[test]
    fn a_referee_with_too_few_downs_everyone() {
        assert_eq!(Sides { reachable: 2, unreachable: 3 }.keep_referee(Side::Reachable, 3), Verdict::DownAll);
    }

    proptest! {
        #[test]
        fn two_sides_that_count_alike_never_both_survive(here in 1usize..9, there in 1usize..9, alone: bool) {
            let ours = Sides { reachable: here, unreachable: there };
            let theirs = Sides { reachable: there, unreachable: here };
            let quorum = (here + there) as u32 / 2 + 1;
            for verdicts in [
                [ours.keep_majority(), theirs.keep_majority()],
                [ours.static_quorum(quorum), theirs.static_quorum(quorum)].map(Some),
                [ours.keep_oldest(Side::Reachable, alone), theirs.keep_oldest(Side::Unreachable, alone)].map(Some),
                [ours.keep_referee(Side::Reachable, 2), theirs.keep_referee(Side::Unreachable, 2)].map(Some),
            ] {
                prop_assert_ne!(verdicts, [Some(Verdict::DownUnreachable); 2]);
            }
        }
    }
}
