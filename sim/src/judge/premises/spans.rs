use std::time::Duration;

use crate::Time;

/// From its first moment until just before its second.
pub(in crate::judge) type Span = (Time, Time);

/// A set of moments, as stretches in order that do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::judge) struct Spans(Vec<Span>);

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans: Vec<Span> = spans.into_iter().filter(|(from, until)| from < until).collect();
        spans.sort_unstable();
        spans.dedup_by(|later, earlier| {
            let touches = later.0 <= earlier.1;
            if touches {
                earlier.1 = earlier.1.max(later.1);
            }
            touches
        });
        Self(spans)
    }
}

impl Spans {
    pub(in crate::judge) fn iter(&self) -> impl Iterator<Item = Span> + '_ {
        self.0.iter().copied()
    }

    pub(in crate::judge) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(in crate::judge) fn contains(&self, at: Time) -> bool {
        self.within(instant(at)).next().is_some()
    }

    /// The parts that lie in `span`.
    pub(in crate::judge) fn within(&self, (from, until): Span) -> impl Iterator<Item = Span> + '_ {
        let first = self.0.partition_point(|&(_, end)| end <= from);
        let clipped = self.0[first..].iter().map(move |&(start, end)| (start.max(from), end.min(until)));
        clipped.take_while(|(start, end)| start < end)
    }

    pub(super) fn length_within(&self, span: Span) -> Duration {
        self.within(span).map(|(from, until)| until.since(from)).sum()
    }

    pub(in crate::judge) fn and(&self, other: &Self) -> Self {
        self.iter().flat_map(|span| other.within(span)).collect()
    }

    pub(in crate::judge) fn not(&self) -> Self {
        let starts = std::iter::once(Time::MIN).chain(self.iter().map(|(_, until)| until));
        starts.zip(self.iter().map(|(from, _)| from).chain([Time::MAX])).collect()
    }

    /// The moments that end an unbroken stretch of at least `length`.
    pub(super) fn lasted(&self, length: Duration) -> Self {
        self.iter().map(|(from, until)| (from + length, until)).collect()
    }

    /// These moments, and `length` after each.
    pub(in crate::judge) fn prolonged(&self, length: Duration) -> Self {
        self.iter().map(|(from, until)| (from, until + length)).collect()
    }
}

pub(super) fn instant(at: Time) -> Span {
    (at, at + Duration::from_micros(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(ends: &[(i64, i64)]) -> Spans {
        ends.iter().map(|&(from, until)| (Time::from_micros(from), Time::from_micros(until))).collect()
    }

    #[test]
    fn they_behave_as_sets_of_moments() {
        let some = spans(&[(8, 9), (1, 3), (3, 5), (7, 7)]);
        assert_eq!(some, spans(&[(1, 5), (8, 9)]));
        assert_eq!([0, 1, 4, 5].map(|at| some.contains(Time::from_micros(at))), [false, true, true, false]);
        assert_eq!(some.not().and(&spans(&[(0, 10)])), spans(&[(0, 1), (5, 8), (9, 10)]));
        assert_eq!(some.lasted(Duration::from_micros(2)), spans(&[(3, 5)]));
        assert_eq!(some.prolonged(Duration::from_micros(3)), spans(&[(1, 12)]));
    }
}
