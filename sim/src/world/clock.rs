use quorate_core::{Instant, Now, Ratio, WallTime};

use super::{Micros, NEVER};

/// The world begins at 2026-01-01T00:00:00Z.
const UNIX_START_MICROS: i64 = 1_767_225_600_000_000;
const MILLION: u128 = 1_000_000;

/// One machine's monotonic and wall clocks.
#[derive(Clone, Debug)]
pub(super) struct Clock {
    /// When the rate last changed, and what the monotonic clock read then.
    anchor: Micros,
    anchor_reading: u64,
    rate: Ratio,
    wall_ahead: i64,
}

impl Clock {
    /// Monotonic clocks start at an `origin` of their own, so a protocol that compares two of them is caught out.
    pub(super) fn new(origin: u64) -> Self {
        Self { anchor: 0, anchor_reading: origin, rate: Ratio::ONE, wall_ahead: UNIX_START_MICROS - origin as i64 }
    }

    #[inline]
    pub(super) fn read(&self, at: Micros) -> Now {
        let mut elapsed = at - self.anchor;
        if self.rate != Ratio::ONE {
            elapsed = (u128::from(elapsed) * u128::from(self.rate.millionths()) / MILLION) as u64;
        }
        let reading = self.anchor_reading + elapsed;
        Now {
            monotonic: Instant::from_micros(reading),
            wall: WallTime::from_micros((reading as i64).saturating_add(self.wall_ahead)),
        }
    }

    /// The first true time at which the monotonic clock has reached `reading`.
    #[inline]
    pub(super) fn when(&self, reading: Instant) -> Micros {
        let mut elapsed = reading.as_micros().saturating_sub(self.anchor_reading);
        if self.rate != Ratio::ONE {
            let scaled = (u128::from(elapsed) * MILLION).div_ceil(u128::from(self.rate.millionths().max(1)));
            elapsed = u64::try_from(scaled).unwrap_or(NEVER);
        }
        self.anchor.saturating_add(elapsed)
    }

    pub(super) fn set_rate(&mut self, at: Micros, rate: Ratio) {
        self.anchor_reading = self.read(at).monotonic.as_micros();
        (self.anchor, self.rate) = (at, rate);
    }

    pub(super) fn skew(&mut self, by_micros: i64) {
        self.wall_ahead = self.wall_ahead.saturating_add(by_micros);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn skew_moves_only_the_wall_clock_and_drift_moves_both() {
        let mut clock = Clock::new(500);
        clock.skew(-30);
        clock.set_rate(1000, Ratio::from_percent(110));
        let now = clock.read(2000);
        assert_eq!(now.monotonic.as_micros(), 2600);
        assert_eq!(now.wall.as_micros(), UNIX_START_MICROS + 2070);
    }

    proptest! {
        #[test]
        fn a_deadline_is_met_at_the_first_moment_that_reaches_it(rate in 1_000u32..5_000_000, ahead in 1u64..1 << 40) {
            let mut clock = Clock::new(7);
            clock.set_rate(100, Ratio::from_millionths(rate));
            let deadline = Instant::from_micros(107 + ahead);
            let at = clock.when(deadline);
            prop_assert!(clock.read(at).monotonic >= deadline);
            prop_assert!(clock.read(at - 1).monotonic < deadline);
        }
    }
}
