//! Failure detection for one peer: a fixed deadline, or phi accrual in integers, so that it is the same everywhere.

use std::collections::VecDeque;
use std::time::Duration;

use crate::{Detector, Instant, Timing};

const WINDOW: usize = 1000;
const LEAST_DEVIATION_MICROS: u128 = 100_000;
/// Keeps the sums of squares far from overflow.
const LONGEST_GAP_MICROS: u64 = 1 << 46;

/// What one process knows about one peer's silences.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Watch {
    last_heard: Instant,
    suspect_at: Instant,
    gaps: Option<Box<Gaps>>,
}

impl Watch {
    /// Counts as a first reply, or a peer that never answers would never be suspected.
    pub(crate) fn start(now: Instant, timing: &Timing) -> Self {
        let gaps = (timing.detector == Detector::Phi).then(|| Box::new(Gaps::guess(timing)));
        let mut watch = Self { last_heard: now, suspect_at: now, gaps };
        watch.excuse(now, timing);
        watch
    }

    /// For a design that counts on a suspicion by `down-after`, however patient `phi` is.
    pub(crate) fn start_bounded(now: Instant, timing: &Timing) -> Self {
        let mut watch = Self::start(now, timing);
        watch.gaps.iter_mut().for_each(|gaps| gaps.longest_silence = timing.down_after);
        watch.excuse(now, timing);
        watch
    }

    /// The peer was heard.
    #[inline]
    pub(crate) fn heard(&mut self, now: Instant, timing: &Timing) {
        // An outage says nothing about the usual gaps, and nor does a burst between two heartbeats.
        if let Some(gaps) = &mut self.gaps
            && now < self.suspect_at
            && now >= self.last_heard + timing.heartbeat / 2
        {
            gaps.record(now.as_micros() - self.last_heard.as_micros());
        }
        self.excuse(now, timing);
    }

    /// Counts silence afresh from `now`, as when the watcher itself was paused.
    #[inline]
    pub(crate) fn excuse(&mut self, now: Instant, timing: &Timing) {
        self.last_heard = now;
        self.suspect_at = match &self.gaps {
            Some(gaps) => now + (timing.phi_pause + gaps.longest_likely()).min(gaps.longest_silence),
            None => now + timing.unreachable_after,
        };
    }

    /// Leaves `lost` out of the silence, because the watcher was paused for that long.
    pub(crate) fn postpone(&mut self, lost: Duration) {
        (self.last_heard, self.suspect_at) = (self.last_heard + lost, self.suspect_at + lost);
    }

    /// Adds a `silence` that another watcher has witnessed.
    pub(crate) fn backdate(&mut self, silence: Duration) {
        (self.last_heard, self.suspect_at) = (self.last_heard - silence, self.suspect_at - silence);
    }

    #[inline]
    pub(crate) fn last_heard(&self) -> Instant {
        self.last_heard
    }

    /// When the peer becomes unreachable unless it is heard first.
    #[inline]
    pub(crate) fn suspect_at(&self) -> Instant {
        self.suspect_at
    }

    #[inline]
    pub(crate) fn is_suspect(&self, now: Instant) -> bool {
        now >= self.suspect_at
    }
}

/// The latest gaps between replies, in microseconds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Gaps {
    window: VecDeque<u64>,
    sum: u128,
    sum_of_squares: u128,
    threshold_thousandths: u128,
    longest_silence: Duration,
}

impl Gaps {
    fn guess(timing: &Timing) -> Self {
        let threshold_thousandths = deviations_in_thousandths(timing.phi_threshold);
        let (window, longest_silence) = (VecDeque::new(), Duration::MAX);
        let mut gaps = Self { window, sum: 0, sum_of_squares: 0, threshold_thousandths, longest_silence };
        let heartbeat = timing.heartbeat.as_micros() as u64;
        gaps.record(heartbeat - heartbeat / 4);
        gaps.record(heartbeat + heartbeat / 4);
        gaps
    }

    fn record(&mut self, gap: u64) {
        if self.window.len() == WINDOW
            && let Some(oldest) = self.window.pop_front().map(u128::from)
        {
            self.sum -= oldest;
            self.sum_of_squares -= oldest * oldest;
        }
        let gap = gap.min(LONGEST_GAP_MICROS);
        self.window.push_back(gap);
        self.sum += u128::from(gap);
        self.sum_of_squares += u128::from(gap) * u128::from(gap);
    }

    fn longest_likely(&self) -> Duration {
        let count = self.window.len() as u128;
        let deviation = (self.sum_of_squares * count - self.sum * self.sum).isqrt() / count;
        let margin = deviation.max(LEAST_DEVIATION_MICROS) * self.threshold_thousandths / 1000;
        Duration::from_micros((self.sum / count + margin) as u64)
    }
}

/// How many standard deviations past the mean phi reaches `threshold`.
///
/// Phi is log10(1 + exp(y (1.5976 + 0.070566 y²))), so this solves y (1.5976 + 0.070566 y²) = threshold × ln 10.
fn deviations_in_thousandths(threshold: u32) -> u128 {
    let target = u128::from(threshold) * 2_302_585_093_000_000;
    let exponent = |y: u128| y * (1_597_600_000_000 + 70_566 * y * y);
    (0..15).rev().fold(0, |y, bit| if exponent(y | 1 << bit) < target { y | 1 << bit } else { y }) + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(millis: u64) -> Instant {
        Instant::from_micros(millis * 1000)
    }

    fn pekko() -> Timing {
        let (heartbeat, phi_pause) = (Duration::from_secs(1), Duration::from_secs(3));
        Timing { heartbeat, phi_pause, detector: Detector::Phi, ..Timing::default() }
    }

    #[test]
    fn the_deadline_detector_suspects_at_exactly_the_threshold() {
        let watch = Watch::start(at(100), &Timing::default());
        assert!(!watch.is_suspect(at(2099)));
        assert!(watch.is_suspect(at(2100)));
    }

    #[test]
    fn phi_suspects_when_pekko_does_on_fresh_and_steady_links() {
        let mut watch = Watch::start(at(0), &pekko());
        assert_eq!(watch.suspect_at().as_micros(), 5_306_500);
        for second in 1..=2000 {
            watch.heard(at(second * 1000), &pekko());
        }
        assert_eq!(watch.suspect_at().since(watch.last_heard()).as_micros(), 4_522_600);
    }

    #[test]
    fn phi_learns_from_jitter_but_not_from_an_outage() {
        let (mut jittery, mut cut_off) = (Watch::start(at(0), &pekko()), Watch::start(at(0), &pekko()));
        jittery.heard(at(4000), &pekko());
        cut_off.heard(at(60_000), &pekko());
        assert!(jittery.suspect_at().since(at(4000)) > Duration::from_secs(10));
        assert_eq!(cut_off.suspect_at().since(at(60_000)).as_micros(), 5_306_500);
    }
}
