use crate::Time;

/// Stretches of time, ends included, joined where they touch.
#[derive(Clone, Default)]
pub(super) struct Spans(Vec<(Time, Time)>);

impl FromIterator<(Time, Time)> for Spans {
    fn from_iter<I: IntoIterator<Item = (Time, Time)>>(spans: I) -> Self {
        let mut spans: Vec<(Time, Time)> = spans.into_iter().filter(|(from, to)| from <= to).collect();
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
    pub(super) fn iter(&self) -> impl Iterator<Item = (Time, Time)> + '_ {
        self.0.iter().copied()
    }

    /// The last stretch that touches `from..=to`.
    pub(super) fn last_touching(&self, from: Time, to: Time) -> Option<(Time, Time)> {
        let begun = self.0.partition_point(|&(start, _)| start <= to);
        self.0[..begun].last().copied().filter(|&(_, end)| end >= from)
    }
}
