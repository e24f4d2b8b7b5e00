//! Members that some can reach and others cannot. They belong to neither side, so all of them are downed.

use super::Decision;
use super::split::Split;
use crate::Address;
use crate::parts::downing::{Side, Verdict};
use crate::vector_clock::bits::Bits;
use crate::vector_clock::marks;

impl<A: Address> Split<'_, A> {
    /// Those that both accuse and are accused, and both ends of an accusation whose subject has seen this version.
    pub(super) fn indirectly_connected(&self) -> Bits {
        let subjects: Bits = self.accusations.iter().map(|&(_, subject)| subject).collect();
        let mut indirect = Bits::default();
        for &(observer, subject) in &self.accusations {
            if subjects.contains(observer) || self.seen.contains(subject) {
                indirect.insert(observer);
            }
            if self.seen.contains(subject) {
                indirect.insert(subject);
            }
        }
        indirect
    }

    /// The clean split, if any, that is left without the accusations among the `indirect`.
    pub(super) fn apart_from(&self, indirect: &Bits) -> Self {
        let clean = |&(observer, subject): &(usize, usize)| !indirect.contains(observer) || !indirect.contains(subject);
        self.with(self.accusations.iter().copied().filter(clean))
    }

    /// Downs the `indirect`, and lets the strategy judge whatever clean split there is besides.
    pub(super) fn decide_around(&self, indirect: &Bits) -> Decision<A> {
        let others_unreachable =
            (0..self.members.len()).any(|index| self.side(index) == Side::Unreachable && !indirect.contains(index));
        if !others_unreachable {
            return self.down(marks::INDIRECTLY_CONNECTED, |index| indirect.contains(index));
        }
        // Whoever still looks indirect has not seen this version, and nor has the one it accused. Both count as
        // unreachable, which is what they are after two crashes in a row.
        let rest = self.apart_from(indirect);
        let verdict = match rest.verdict() {
            _ if self.config.down_all_when_accuser_dies && !rest.indirectly_connected().is_empty() => Verdict::DownAll,
            Verdict::DownUnreachable if !rest.wins_at_worst() => Verdict::DownAll,
            verdict => verdict,
        };
        // Losers leave the other side alone: its members may look indirect only because their rows are out of date.
        let doomed = |index| {
            verdict.downs(rest.side(index)) || (verdict == Verdict::DownUnreachable && indirect.contains(index))
        };
        self.down(marks::INDIRECTLY_CONNECTED, doomed)
    }
}
