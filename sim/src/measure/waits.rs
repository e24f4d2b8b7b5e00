use std::collections::BTreeMap;
use std::time::Duration;

/// How long something took, each time that it began. Durations keep three digits, so that memory stays bounded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Waits {
    /// By microseconds.
    counts: BTreeMap<u64, u64>,
    unfinished: u64,
}

impl Waits {
    pub(super) fn add(&mut self, wait: Duration) {
        let micros = u64::try_from(wait.as_micros()).unwrap_or(u64::MAX);
        let unit = 10_u64.pow(micros.checked_ilog10().unwrap_or(0).saturating_sub(2));
        *self.counts.entry(micros.saturating_add(unit / 2) / unit * unit).or_default() += 1;
    }

    pub(super) fn with_unfinished(self, unfinished: usize) -> Self {
        Self { unfinished: unfinished as u64, ..self }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for (&micros, count) in &other.counts {
            *self.counts.entry(micros).or_default() += count;
        }
        self.unfinished += other.unfinished;
    }

    /// The cases that came to their end.
    pub fn finished(&self) -> u64 {
        self.counts.values().sum()
    }

    /// The cases that did not, which no percentile includes.
    pub fn unfinished(&self) -> u64 {
        self.unfinished
    }

    /// The shortest wait that `percent` of the finished cases did not exceed.
    pub fn percentile(&self, percent: u8) -> Option<Duration> {
        let rank = (self.finished() * u64::from(percent.min(100))).div_ceil(100);
        let mut seen = 0;
        self.counts.iter().find_map(|(&micros, count)| {
            seen += count;
            (seen >= rank).then(|| Duration::from_micros(micros))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let mut waits = Waits::default();
        assert_eq!(waits.percentile(50), None);
        (1..=200).for_each(|seconds| waits.add(Duration::from_secs(seconds)));
        assert_eq!([50, 99, 100].map(|percent| waits.percentile(percent).unwrap().as_secs()), [100, 198, 200]);
    }

    #[test]
    fn memory_does_not_grow_with_the_cases() {
        let mut waits = Waits::default();
        (1_000_000..2_000_000).step_by(7).for_each(|micros| waits.add(Duration::from_micros(micros)));
        assert_eq!(waits.counts.len(), 101);
    }
}
